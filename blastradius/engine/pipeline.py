"""From a patch to its report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from blastradius.diff.dependencies.gate import bumps_in
from blastradius.diff.impact.patch_impact import Impact, impact_of
from blastradius.diff.patch import Patch
from blastradius.engine import blind_spots
from blastradius.engine.findings import detect
from blastradius.engine.policy.files import Trust
from blastradius.engine.policy.review import Review
from blastradius.engine.records import change_records, edge_records, impacted_record
from blastradius.engine.targets.ranking import ranked_targets
from blastradius.frameworks.entries import entry_points
from blastradius.model.grades import LEVELS
from blastradius.model.limits import UNLIMITED, Limits
from blastradius.model.report import Dependency, EntryPoint, Finding, Notice, Report, Revision
from blastradius.storage.snapshot.tree import Comparison

_MOST_IMPACTED = 100
_MOST_TARGETS = 25


class Options(NamedTuple):
    trust: Trust = "head"
    # Ask jedi about `possible` edges.
    deep: bool = False
    # Lift every search limit, walk much further, and cut no list.
    unbounded: bool = False
    # The editor's first answer does without these two, which take longest.
    walks: bool = True
    hears_witness: bool = True

    @property
    def limits(self) -> Limits:
        return UNLIMITED if self.unbounded else Limits()


def report_on(
    patch: Patch,
    comparison: Comparison,
    options: Options,
    review: Callable[[Sequence[Finding]], Review],
    elsewhere: Sequence[Finding] = (),
) -> Report:
    """`elsewhere` are the findings in downstream checkouts."""
    reviewed = review([*detect(patch, options.hears_witness), *elsewhere] if patch.changed_paths else [])
    dependencies = _dependencies(patch, options)
    impact = impact_of(patch)
    ways_in = _entry_points(patch, impact)
    most_targets = None if options.unbounded else _MOST_TARGETS
    targets, target_count = ranked_targets(patch, impact, reviewed.findings, ways_in, most_targets)
    impacted = impact.impacted[: None if options.unbounded else _MOST_IMPACTED]
    cuts = [
        Notice("cut", f"the report keeps the first {shown} of {whole} {what}; --all keeps all")
        for what, whole, shown in (
            ("impacted symbols", len(impact.impacted), len(impacted)),
            ("targets", target_count, len(targets)),
        )
        if whole > shown
    ]
    report = Report(
        base=Revision(comparison.base.label, comparison.base.commit),
        head=Revision(comparison.head.label, comparison.head.commit),
        change_types=_change_types(reviewed.findings),
        changed_files=tuple(patch.changed_paths),
        changes=change_records(patch, impact, reviewed.findings, options.unbounded),
        impacted=tuple(impacted_record(patch.head, reached, impact) for reached in impacted),
        findings=reviewed.findings,
        targets=tuple(targets),
        tests=tuple(impact.ids_of(impact.tests)),
        patch_tests=tuple(impact.ids_of(impact.patch_tests)),
        entry_points=tuple(ways_in),
        suppressed=reviewed.suppressed,
        silencers=tuple(dict.fromkeys([*reviewed.silencers, *patch.silencers])),
        skipped=(*comparison.skipped, *blind_spots.skipped_files(patch)),
        notices=tuple(
            dict.fromkeys([*comparison.notices, *patch.notices, *blind_spots.notices(patch, impact), *cuts])
        ),
        environment=patch.head.environment.record() if patch.head.environment else None,
        edges=edge_records(patch, impact, impacted),
        dependencies=dependencies,
    )
    return _with_merged_lines(report, comparison)


def _with_merged_lines(report: Report, comparison: Comparison) -> Report:
    if not (origins := comparison.origins):
        return report
    placed = (report.findings, report.changes, report.impacted, report.targets, report.entry_points)
    paths = {
        record.path for records in (*placed, report.silencers, report.dependencies) for record in records
    }
    return replace(report, merged_lines=tuple(lines for path in sorted(paths) for lines in origins(path)))


def _dependencies(patch: Patch, options: Options) -> tuple[Dependency, ...]:
    if not (bumps := bumps_in(patch)):
        return ()
    from blastradius.engine.dependencies import dependency_records, unchecked_notices

    records = dependency_records(patch, bumps, options.unbounded)
    patch.notices += unchecked_notices(records)
    return tuple(records)


def _change_types(findings: Sequence[Finding]) -> tuple[str, ...]:
    """The type with the gravest finding first, and among equals the one with the most.

    Notes about edited tests come last, since an honest fix edits its tests too.
    """
    counts = Counter(finding.change_type for finding in findings)
    gravest = {finding.change_type: LEVELS.index(finding.level) for finding in reversed(findings)}
    if gravest.get("test-tampering") == LEVELS.index("note"):
        gravest["test-tampering"] += 1
    return tuple(sorted(counts, key=lambda name: (gravest[name], -counts[name], name)))


def _entry_points(patch: Patch, impact: Impact) -> list[EntryPoint]:
    changed = [change.head for change in patch.source_changes if change.head]
    firm = [reached.symbol for reached in impact.impacted if reached.confidence != "possible"]
    return list(
        dict.fromkeys(point for symbol in (*changed, *firm) for point in entry_points(patch.head, symbol))
    )
