"""The report as SARIF 2.1.0, shaped for GitHub code scanning: one result for each pattern and cause."""

import re
from dataclasses import replace
from typing import Any

from blastradius.frontends.render import wording
from blastradius.frontends.render.faults import Fault, faults_of
from blastradius.frontends.render.remarks import cause_lines, digest, head_line, located_message
from blastradius.frontends.render.safe_text import inert_json, url_path
from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Finding, Report
from blastradius.model.text import clipped, visible
from blastradius.model.version import VERSION
from blastradius.rules.catalog.entries import entry

Json = dict[str, Any]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# What code scanning keeps.
_MAX_RESULTS = 5000
_MAX_LOCATIONS = 100
_MAX_DESCRIPTION = 1024


def render(report: Report) -> str:
    all_faults = _one_per_pattern_and_cause(report)
    faults = all_faults[:_MAX_RESULTS]
    rules = {fault.pattern: _rule(fault) for fault in faults}
    said = wording.caveats(report)
    said += [("silencer", f"{one.path}: {wording.silencer_sentence(one)}") for one in report.silencers]
    if len(faults) < len(all_faults):
        said.append(("cut", f"{len(all_faults) - len(faults):,} more results are only in the JSON report"))
    levels = {"failure": "error", "cut": "note", "info": "note"}
    notifications = [
        {"level": levels.get(label, "warning"), "message": {"text": _literal(f"{label}: {text}")}}
        for label, text in said
    ]
    run = {
        "tool": {"driver": {"name": "blastradius", "semanticVersion": VERSION, "rules": [*rules.values()]}},
        "columnKind": "unicodeCodePoints",
        "invocations": [
            {"executionSuccessful": report.is_complete, "toolExecutionNotifications": notifications}
        ],
        "results": [_result(fault, list(rules).index(fault.pattern)) for fault in faults],
    }
    return inert_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n"


def _one_per_pattern_and_cause(report: Report) -> list[Fault]:
    merged: dict[tuple[str, str], Fault] = {}
    for fault in faults_of(report):
        graver = merged.get(key := (fault.pattern, fault.cause))
        merged[key] = replace(graver, places=graver.places + fault.places) if graver else fault
    return list(merged.values())


def _rule(fault: Fault) -> Json:
    try:
        known = entry(fault.pattern)
        title, why, remedy, level = known.title, known.why, known.remedy, known.level
    except BlastradiusError:  # a saved report may come from a later release, or from a plug-in
        title = why = _literal(fault.pattern)
        remedy, level = _literal(fault.remedy), fault.level
    return {
        "id": fault.pattern,
        "shortDescription": {"text": clipped(title, _MAX_DESCRIPTION)},
        "fullDescription": {"text": clipped(why, _MAX_DESCRIPTION)},
        "help": {"text": f"{why} {remedy}".strip()},
        "defaultConfiguration": {"level": level},
        "properties": {"tags": [fault.places[0].change_type]},
    }


def _result(fault: Fault, rule_index: int) -> Json:
    places = fault.places[:_MAX_LOCATIONS]
    links = [f"[{_literal(wording.place_of(place))}]({id})" for id, place in enumerate(places, 1)]
    unlisted = len(fault.places) - len(places)
    where = wording.listed([*links, f"{unlisted:,} more"] if unlisted else links)
    lines = [f"{_literal(fault.message).rstrip('.')}.", f"At {where}.", *map(_literal, cause_lines(fault))]
    return {
        "ruleId": fault.pattern,
        "ruleIndex": rule_index,
        "level": fault.level,
        "message": {"text": "\n".join(lines)},
        "locations": [_anchor(fault)],
        "relatedLocations": [
            {"id": id, **_place(place), "message": {"text": _literal(located_message(place))}}
            for id, place in enumerate(places, 1)
        ],
        "partialFingerprints": {"blastradius/v1": digest(fault.pattern, fault.cause)},
    }


def _anchor(fault: Fault) -> Json:
    """A pull request shows an alert only on lines that it changed, so the cause goes before the caller."""
    change = fault.change
    in_head = [place for place in fault.places if place.side == "head"]
    if change is None or change.kind == "removed" or not change.changed_lines:
        return _place((in_head or fault.places)[0])
    own = [
        place.line for place in in_head if place.path == change.path and place.line in change.changed_lines
    ]
    return _location(change.path, {"startLine": max((own or change.changed_lines)[0], 1)})


def _place(place: Finding) -> Json:
    region = {"startLine": head_line(place)}
    if place.side == "head" and min(place.column, place.end_line, place.end_column) > 0:
        region |= {"startColumn": place.column, "endLine": place.end_line, "endColumn": place.end_column}
    return _location(place.path, region)


def _location(path: str, region: dict[str, int]) -> Json:
    artifact = {"uri": url_path(path), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _literal(text: str) -> str:
    """In a SARIF message, brackets make links and braces make placeholders."""
    return re.sub(r"[\\\[\]]", r"\\\g<0>", visible(text)).replace("{", "{{").replace("}", "}}")
