"""The symbols for which `synth` tries to write a test."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

from blastradius.execution.synth.probes import Place
from blastradius.execution.verify.revisions import Revisions
from blastradius.frameworks.web.routes import routes_of
from blastradius.model.grades import at_least
from blastradius.model.report import Change, Finding, Report
from blastradius.semantic.program import Program
from blastradius.syntax.symbols import Symbol

_FARTHEST_CALLER = 2


@dataclass(frozen=True)
class SynthTarget:
    """`change` is None for a caller. `faults` are the errors and warnings that point into the symbol.

    `distance` is 0 unless the change reaches it. `is_new_route` says that base does not serve its URL.
    """

    symbol: Symbol
    module: str
    change: Change | None
    faults: tuple[Finding, ...]
    patterns: frozenset[str]
    existing_tests: tuple[str, ...]
    distance: int
    is_new_route: bool

    @property
    def id(self) -> str:
        return self.symbol.id

    @property
    def is_central(self) -> bool:
        return bool(self.change or self.faults)

    @property
    def weight(self) -> float:
        """Its share of the time, beside the others'."""
        if self.is_central:
            return 1 if self.symbol.function else 0.2
        return 0.5 / max(self.distance, 1) ** 2

    @cached_property
    def places(self) -> frozenset[Place]:
        return frozenset(
            (self.symbol.path, line) for line in range(self.symbol.line, self.symbol.end_line + 1)
        )

    @cached_property
    def changed_places(self) -> frozenset[Place]:
        return frozenset(
            (self.symbol.path, line) for line in (self.change.changed_lines if self.change else ())
        )

    def test_name(self, ending: str) -> str:
        subject = self.symbol.qualname if self.symbol.main else f"import_{self.module}"
        return "_".join(["test", *map(str.lower, re.findall(r"[A-Z]*[^\W_A-Z]+|[A-Z]+", subject)), ending])


def targets_for(report: Report, program: Program, revisions: Revisions) -> list[SynthTarget]:
    """Best first: what holds a fault, what changed, the other targets, near callers, changed data."""
    faults = [
        finding
        for finding in report.findings
        if at_least(finding.level, "warning") and finding.side == "head"
    ]
    changes = {change.id: change for change in report.changes if not change.is_test}
    near = [it for it in report.impacted if it.distance <= _FARTHEST_CALLER and not it.is_route_table]
    tests = {impacted.id: impacted.existing_tests for impacted in near} | {
        target.id: target.existing_tests for target in report.targets
    }
    distances = {impacted.id: impacted.distance for impacted in report.impacted}
    ranked = [target.id for target in report.targets]
    ids = [
        *(fault.symbol for fault in faults),
        *(target for target in ranked if target in changes),
        *(change.id for change in changes.values() if change.symbol_kind in ("function", "method")),
        *ranked,
        *(impacted.id for impacted in near),
        *(change.id for change in changes.values() if change.symbol_kind != "module"),
    ]
    # Where something was removed, a new handler may have taken over its URL.
    only_adds = all(change.kind != "removed" for change in changes.values())
    new = {change.id for change in changes.values() if change.kind == "added" and only_adds}
    symbols = filter(None, map(program.symbol, dict.fromkeys(ids)))
    return [
        SynthTarget(
            symbol,
            revisions.module_name(symbol.path),
            changes.get(symbol.id),
            tuple(fault for fault in faults if fault.symbol == symbol.id),
            frozenset(
                finding.pattern for finding in report.findings if symbol.id in (finding.symbol, finding.cause)
            ),
            tests.get(symbol.id, ()),
            distances.get(symbol.id, 0),
            symbol.id in new and any(routes_of(program, symbol)),
        )
        for symbol in symbols
        if not program.is_test(symbol) and symbol.kind != "import"
    ]
