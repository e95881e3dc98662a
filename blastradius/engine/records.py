"""The report's records of changes and impact."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from blastradius.diff.contracts import signature_text
from blastradius.diff.impact.dependents import Dependent
from blastradius.diff.impact.patch_impact import Impact
from blastradius.diff.impact.walk import Reached
from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.engine.symbol_diff import diff_of
from blastradius.frameworks.entries import is_route_table
from blastradius.model.report import Change, Edge, Finding, Impacted, SymbolKind
from blastradius.semantic.program import Program
from blastradius.syntax.symbols import Symbol

_NEAREST_TESTS = 5
_LONGEST_SOURCE = 200
_MOST_DIFF_ROWS = 80

Tested = TypeVar("Tested", Change, Impacted)


def change_records(
    patch: Patch, impact: Impact, findings: Sequence[Finding], unbounded: bool
) -> tuple[Change, ...]:
    """Test code has a diff only where a finding is about it."""
    named = {id for finding in findings for id in (finding.symbol, finding.cause)}
    records = []
    for change in patch.changes:
        record = _change_record(patch, change)
        if not record.is_test or record.id in named:
            record = replace(record, diff=diff_of(change, None if unbounded else _MOST_DIFF_ROWS))
        if change.head and not record.is_test:
            record = _with_tests(record, change.head, impact)
        records.append(record)
    return tuple(records)


def _change_record(patch: Patch, change: SymbolChange) -> Change:
    symbol, base, head = change.symbol, change.base, change.head
    record = Change(
        symbol.id,
        change.kind,
        symbol.path,
        symbol.line,
        symbol.end_line,
        symbol_kind(symbol),
        is_test=patch.head.is_test(symbol),
        old_id=base.id if base and base.id != symbol.id else None,
        old_signature=signature_text(base) if base else None,
        new_signature=signature_text(head) if head else None,
        differences=tuple(change.differences()),
        changed_lines=tuple(change.changed_lines),
    )
    if (successor := patch.import_in_place_of(change)) and successor.main:
        module, _, name = successor.main.detail.partition(":")
        source = f"{name} from {module}" if name else module
        return replace(
            record,
            kind="modified",
            line=successor.line,
            end_line=successor.end_line,
            differences=(f"replaced by an import of {source}",),
        )
    return record


def impacted_record(program: Program, reached: Reached, impact: Impact | None = None) -> Impacted:
    symbol, link = reached.symbol, reached.link
    assert link is not None
    line = link.use.span.line
    record = Impacted(
        symbol.id,
        symbol.path,
        symbol.line if symbol.main else line,
        reached.distance,
        reached.confidence,
        tuple(step.id for step in reached.via),
        link.relation,
        line,
        _source(link),
        all_tests_seen=False,
        is_route_table=is_route_table(program, symbol, reached.via[1]),
    )
    # No test is followed into a file that is not Python.
    return _with_tests(record, symbol, impact) if impact and link.use.node else record


def edge_records(patch: Patch, impact: Impact, impacted: Sequence[Reached]) -> tuple[Edge, ...]:
    """The uses among the symbols that the report names. A common name links only what nothing else does."""
    named = dict.fromkeys(
        [*(change.symbol for change in patch.source_changes), *(step for one in impacted for step in one.via)]
    )
    ways = {(one.symbol, one.via[1]) for one in impacted}
    edges: dict[tuple[Symbol, Symbol], Edge] = {}
    for callee in named:
        for user in impact.dependents_of(callee):
            if user.symbol not in named or user.symbol is callee:
                continue
            if (user.symbol, callee) in ways or not impact.walk.is_by_common_name(user):
                facts = user.relation, user.confidence, user.use.span.line, _source(user)
                edges.setdefault((user.symbol, callee), Edge(user.symbol.id, callee.id, *facts))
    return tuple(edges.values())


def _source(user: Dependent) -> str:
    return user.symbol.module.lines[user.use.span.line - 1][:_LONGEST_SOURCE]


def _with_tests(record: Tested, symbol: Symbol, impact: Impact) -> Tested:
    tests = impact.tests_reaching(symbol)
    nearest = impact.ids_of(tests[:_NEAREST_TESTS])
    return replace(
        record,
        existing_tests=tuple(nearest),
        patch_tests=tuple(impact.ids_of(impact.patch_tests_reaching(symbol)[:_NEAREST_TESTS])),
        all_tests_seen=not impact.reaching.gap(symbol),
        test_count=len(nearest) + len(tests[_NEAREST_TESTS:]),
    )


def symbol_kind(symbol: Symbol) -> SymbolKind:
    if symbol.kind == "function":
        return "method" if symbol.owner else "function"
    if symbol.kind == "variable":
        return "field" if symbol.owner else "constant"
    return "class" if symbol.kind == "class" else "module"
