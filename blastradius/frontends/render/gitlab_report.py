"""The report as a GitLab Code Quality artifact."""

from dataclasses import astuple

from blastradius.frontends.render.remarks import digest, head_line, located_message, review_remarks
from blastradius.frontends.render.safe_text import inert_json
from blastradius.model.grades import Level
from blastradius.model.report import Report
from blastradius.model.text import visible

_SEVERITIES = {"error": "major", "warning": "minor", "note": "info"}


def render(report: Report) -> str:
    findings = [
        _entry(one.pattern, one.level, one.path, head_line(one), located_message(one), one.fingerprint)
        for one in report.findings
    ]
    remarks = [
        _entry(one.name, one.level, one.path, one.line, one.message, digest(*map(str, astuple(one))))
        for one in review_remarks(report)
    ]
    return inert_json(findings + remarks) + "\n"


def _entry(
    name: str, level: Level, path: str, line: int, message: str, fingerprint: str
) -> dict[str, object]:
    return {
        "description": visible(message),
        "check_name": name,
        "fingerprint": fingerprint,
        "severity": _SEVERITIES[level],
        "location": {"path": path, "lines": {"begin": line}},
    }
