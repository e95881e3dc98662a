"""What `analyze` says of each commit of a range, and a summary of it."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from blastradius.engine.workspace import Workspace
from blastradius.model.errors import BlastradiusError
from blastradius.model.progress import Progress, silent
from blastradius.model.report import Finding, Report
from blastradius.storage.snapshot.selection import ChangeSpec


@dataclass(frozen=True)
class Surveyed:
    """One commit. `findings` holds its errors and warnings; notes show only in `patterns`."""

    commit: str
    subject: str
    change_types: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    skipped_files: int = 0
    # Why the commit could not be analyzed, or not in full.
    failure: str | None = None


@dataclass(frozen=True)
class Summary:
    """Each figure counts commits. A commit's first change type counts for `change_types`, or else `none`."""

    commits: int
    with_errors: int
    with_warnings: int
    failed: int
    change_types: dict[str, int]
    patterns: dict[str, int]


@dataclass(frozen=True)
class Survey:
    summary: Summary
    commits: tuple[Surveyed, ...]


def survey(workspace: Workspace, revisions: str, limit: int | None, progress: Progress = silent) -> Survey:
    commits = workspace.repository.commits(revisions, limit)
    if not commits:
        raise BlastradiusError(
            f"{revisions} holds no commit. Give a range such as v1.0..HEAD, older end first."
        )
    rows: list[Surveyed] = []
    for commit in commits:
        progress("Analyzing commits", len(rows), len(commits))
        rows.append(surveyed(workspace, f"{commit.id}^!", commit.id, commit.subject))
    return Survey(summarized(rows), tuple(rows))


def surveyed(workspace: Workspace, change: str, commit: str, subject: str) -> Surveyed:
    """One commit that cannot be analyzed does not end the survey."""
    try:
        report: Report = workspace.analyze(workspace.compare(ChangeSpec(change)))
    except BlastradiusError as error:
        return Surveyed(commit, subject, failure=str(error))
    except Exception as error:
        if os.environ.get("BLASTRADIUS_DEBUG"):
            raise
        return Surveyed(commit, subject, failure=f"internal error: {type(error).__name__}: {error}")
    return Surveyed(
        commit,
        subject,
        report.change_types,
        tuple(dict.fromkeys(finding.pattern for finding in report.findings)),
        tuple(finding for finding in report.findings if finding.level != "note"),
        len(report.skipped),
        next((notice.message for notice in report.notices if notice.kind == "failure"), None),
    )


def summarized(rows: Sequence[Surveyed]) -> Summary:
    return Summary(
        len(rows),
        sum(any(finding.level == "error" for finding in row.findings) for row in rows),
        sum(any(finding.level == "warning" for finding in row.findings) for row in rows),
        sum(row.failure is not None for row in rows),
        _counted((*row.change_types, "none")[0] for row in rows if row.failure is None),
        _counted(pattern for row in rows for pattern in row.patterns),
    )


def _counted(names: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(names).items(), key=lambda entry: (-entry[1], entry[0])))
