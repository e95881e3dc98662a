"""Fixes a change in memory, analyzing again after each round, so that overlapping edits all land."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from blastradius.engine.fixing.plan import OVERLAPS, ReadFile, plan_edits
from blastradius.engine.fixing.writing import Rewrite
from blastradius.model.report import Edit, Finding, Report
from blastradius.storage.snapshot.tree import Comparison, Snapshot

_MOST_ROUNDS = 50


@dataclass(frozen=True)
class Outcome:
    """`report` is about the fixed code. `reasons` says, by fingerprint, why a suggested edit was left."""

    rewrites: tuple[Rewrite, ...]
    fixed: tuple[Finding, ...]
    report: Report
    reasons: dict[str, str]


def fix_in_memory(
    comparison: Comparison,
    analyze: Callable[[Comparison], Report],
    read_working_file: ReadFile,
    working_tree: Callable[[], Snapshot] | None = None,
) -> Outcome:
    """What the edits make of the working files. Without `working_tree`, the head is the working tree."""
    originals: dict[str, bytes | None] = {}
    contents: dict[str, bytes] = {}

    def read(path: str) -> bytes | None:
        if path not in originals:
            originals[path] = read_working_file(path)
        return contents.get(path, originals[path])

    @cache
    def called_for() -> set[tuple[str, tuple[Edit, ...]]]:
        """The edits that the working tree itself draws, compared with the same base.

        Any file between a use and its cause can make an edit wrong, so no comparison of files would do.
        """
        present = working_tree().overlaid(contents, "working tree") if working_tree else comparison.head
        is_head = present.files == comparison.head.files
        findings = (report if is_head else analyze(Comparison(comparison.base, present))).findings
        return {(finding.cause, finding.edits) for finding in findings}

    def still_holds(finding: Finding) -> bool:
        return (finding.cause, finding.edits) in called_for()

    fixed: list[Finding] = []
    reasons: dict[str, str] = {}
    report = analyze(comparison)
    waiting = list(report.findings)
    for _ in range(_MOST_ROUNDS):
        called_for.cache_clear()
        plan = plan_edits(waiting, comparison.head, read, still_holds)
        reasons.update({finding.fingerprint: reason for finding, reason in plan.left.items()})
        if not plan.fixed:
            break
        fixed += plan.fixed
        contents.update(plan.contents)
        comparison = replace(comparison, head=comparison.head.overlaid(plan.contents, comparison.head.label))
        report = analyze(comparison)
        # Only these are tried again, so that an edit which does not cure its finding is not repeated.
        postponed = {_fault(finding) for finding, reason in plan.left.items() if reason == OVERLAPS}
        waiting = [finding for finding in report.findings if _fault(finding) in postponed]
    rewrites = [Rewrite(path, originals[path], content) for path, content in sorted(contents.items())]
    return Outcome(tuple(rewrites), tuple(fixed), report, reasons)


def _fault(finding: Finding) -> tuple[str, str, str]:
    return finding.pattern, finding.cause, finding.path
