"""The report as workflow commands, which GitHub Actions shows as annotations."""

from itertools import zip_longest

from blastradius.frontends.render import wording
from blastradius.frontends.render.faults import Fault, faults_of
from blastradius.frontends.render.remarks import cause_lines, located_message, review_remarks
from blastradius.frontends.render.safe_text import plain, without_log_commands
from blastradius.model.grades import LEVELS, Level
from blastradius.model.report import Finding, Report
from blastradius.model.text import clipped, visible

_KEPT_PER_LEVEL = 10
_MAX_MESSAGE = 4096
_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}


def render(report: Report) -> str:
    annotations: dict[Level, list[str]] = {level: [] for level in LEVELS}
    for remark in review_remarks(report):
        properties = {"file": remark.path, "line": remark.line, "title": f"blastradius: {remark.name}"}
        annotations[remark.level].append(_command(remark.level, properties, [remark.message]))
    # One place of each fault in turn, so that forty calls do not crowd out another cause.
    for turn in zip_longest(*([(fault, place) for place in fault.places] for fault in faults_of(report))):
        for fault, place in filter(None, turn):
            annotations[place.level].append(_annotation(fault, place))
    kept = [line for lines in annotations.values() for line in lines[:_KEPT_PER_LEVEL]]
    said = [wording.verdict(report), *(f"{label}: {text}" for label, text in wording.caveats(report, 5))]
    if cut := sum(map(len, annotations.values())) - len(kept):
        said.append(
            f"{cut:,} more not annotated: GitHub keeps ten of each level. The other formats have all."
        )
    return "\n".join([*kept, *(plain(f"blastradius: {sentence}") for sentence in said)]) + "\n"


def _annotation(fault: Fault, place: Finding) -> str:
    properties: dict[str, object] = {"file": place.path}
    if place.side == "head":
        properties |= {"line": place.line, "endLine": place.end_line}
        if place.end_line == place.line:
            properties |= {"col": place.column, "endColumn": place.end_column}
    properties["title"] = f"blastradius: {place.pattern}"
    remedy = [f"Fix: {place.remedy}"] if place.remedy else []
    return _command(place.level, properties, [located_message(place), *cause_lines(fault), *remedy])


def _command(level: Level, properties: dict[str, object], lines: list[str]) -> str:
    written = ",".join(f"{name}={_property(str(value))}" for name, value in properties.items())
    message = clipped("\n".join(map(plain, lines)), _MAX_MESSAGE)
    return f"::{_COMMANDS[level]} {written}::{_data(message)}"


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\n", "%0A")


def _property(text: str) -> str:
    return without_log_commands(_data(visible(text)).replace(":", "%3A").replace(",", "%2C"))
