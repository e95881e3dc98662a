"""Flat remarks on lines of the head, for the formats that have no room for sections."""

import hashlib
from dataclasses import dataclass

from blastradius.frontends.render import wording
from blastradius.frontends.render.faults import Fault, signature_diff
from blastradius.model.grades import Level
from blastradius.model.report import Finding, Report


@dataclass(frozen=True)
class Remark:
    """Something about the review itself, which is no finding but must not go unsaid."""

    name: str
    level: Level
    path: str
    line: int
    message: str


def review_remarks(report: Report) -> list[Remark]:
    """Failures, silencers that the patch adds, and changed files that could not be read."""
    anywhere = report.changed_files[0] if report.changed_files else "."
    failures = [
        Remark("analysis-incomplete", "error", anywhere, 1, f"The analysis is incomplete: {notice.message}")
        for notice in report.notices
        if notice.kind == "failure"
    ]
    silencers = [
        Remark(
            "review-silenced",
            "warning",
            silencer.path,
            max(silencer.line, 1),
            f"This patch adds {wording.silencer_sentence(silencer)}",
        )
        for silencer in report.silencers
    ]
    unread = [
        Remark("file-skipped", "warning", skipped.path, 1, f"This file was not analyzed: {skipped.reason}")
        for skipped in report.skipped
        if skipped.path in report.changed_files
    ]
    return list(dict.fromkeys([*failures, *silencers, *unread]))


def head_line(finding: Finding) -> int:
    """Deleted code has no line in the head, so a finding on it goes to the top of its file."""
    return max(finding.line, 1) if finding.side == "head" else 1


def located_message(finding: Finding) -> str:
    return finding.message + (f" (line {finding.line} of the base)" if finding.side == "base" else "")


def cause_lines(fault: Fault) -> list[str]:
    if (change := fault.telling_change) is None:
        return []
    cause = (
        f"Cause: {wording.name_of(change.id)} at {change.path}:{change.line}: {wording.what_changed(change)}"
    )
    return [cause, *(f"{sign} {signature}" for sign, signature in signature_diff(change))]


def digest(*parts: str) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
