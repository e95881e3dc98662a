"""A report as diagnostics: each finding at its place, and at each cause the places that it breaks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from lsprotocol import types

from blastradius.frontends.lsp.places import Places
from blastradius.frontends.render.faults import changes_by_id
from blastradius.frontends.render.remarks import located_message
from blastradius.frontends.render.safe_text import plain
from blastradius.frontends.render.wording import name_of, what_changed
from blastradius.model.report import Change, Finding, Report
from blastradius.model.text import count

SOURCE = "blastradius"

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "note": types.DiagnosticSeverity.Hint,
}
_MOST_LINKS = 50


def diagnostics_of(
    findings: Sequence[Finding], report: Report, places: Places
) -> dict[str, list[types.Diagnostic]]:
    """By path."""
    changes = changes_by_id(report)
    found: dict[str, list[types.Diagnostic]] = defaultdict(list)
    for finding in findings:
        found[finding.path].append(_at_place(finding, changes.get(finding.cause), places))
    for path, diagnostic in _at_causes(findings, changes, places):
        found[path].append(diagnostic)
    for skipped in report.skipped:
        message = f"This file was not analyzed: {skipped.reason}"
        found[skipped.path].append(_remark(places.line(skipped.path, 1), "file-skipped", message))
    return dict(found)


def _at_place(finding: Finding, cause: Change | None, places: Places) -> types.Diagnostic:
    links = []
    if cause and cause.id != finding.symbol:
        links.append(_link(_location(cause, places), f"{name_of(cause.id)}: {what_changed(cause)}"))
    return types.Diagnostic(
        places.range(finding),
        plain(located_message(finding)),
        _SEVERITIES[finding.level],
        code=finding.pattern,
        source=SOURCE,
        related_information=links or None,
    )


def _at_causes(
    findings: Sequence[Finding], changes: dict[str, Change], places: Places
) -> Iterator[tuple[str, types.Diagnostic]]:
    """Editors show little of files that are not open, so the line that is being edited tells of them."""
    broken: dict[Change, list[Finding]] = defaultdict(list)
    for finding in findings:
        cause = changes.get(finding.cause)
        if cause and finding.level != "note" and cause.id != finding.symbol and places.exists(cause.path):
            broken[cause].append(finding)
    for cause, effects in broken.items():
        verb = "breaks" if all(effect.level == "error" for effect in effects) else "may break"
        extent = (
            f"{count(len(effects), 'place')} in {count(len({effect.path for effect in effects}), 'file')}"
        )
        message = f"The change to {name_of(cause.id)} {verb} {extent}"
        remark = _remark(_location(cause, places), "breaks-callers", message)
        remark.related_information = [
            _link(types.Location(places.uri(effect.path), places.range(effect)), effect.message)
            for effect in effects[:_MOST_LINKS]
        ]
        yield cause.path, remark


def _location(change: Change, places: Places) -> types.Location:
    return places.line(change.path, 1 if change.kind == "removed" else change.line)


def _remark(location: types.Location, code: str, message: str) -> types.Diagnostic:
    severity = types.DiagnosticSeverity.Information
    return types.Diagnostic(location.range, plain(message), severity, code=code, source=SOURCE)


def _link(location: types.Location, message: str) -> types.DiagnosticRelatedInformation:
    return types.DiagnosticRelatedInformation(location, plain(message))
