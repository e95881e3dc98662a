"""The report's records of changes and impact."""

from dataclasses import replace

from blastradius.diff.contracts import signature_text
from blastradius.diff.impact.patch_impact import Impact
from blastradius.diff.impact.walk import Reached
from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.model.report import Change, Impacted, SymbolKind
from blastradius.syntax.symbols import Symbol

_NEAREST_TESTS = 5
_LONGEST_SOURCE = 200


def change_record(patch: Patch, change: SymbolChange) -> Change:
    symbol, base, head = change.symbol, change.base, change.head
    record = Change(
        symbol.id,
        change.kind,
        symbol.path,
        symbol.line,
        symbol.end_line,
        _symbol_kind(symbol),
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


def impacted_record(reached: Reached, impact: Impact | None = None) -> Impacted:
    symbol, link = reached.symbol, reached.link
    assert link is not None
    line = link.use.span.line
    return Impacted(
        symbol.id,
        symbol.path,
        symbol.line if symbol.main else line,
        reached.distance,
        reached.confidence,
        tuple(step.id for step in reached.via),
        link.relation,
        line,
        symbol.module.lines[line - 1][:_LONGEST_SOURCE],
        tuple(impact.ids_of(impact.tests_reaching(symbol)[:_NEAREST_TESTS])) if impact else (),
        tuple(impact.ids_of(impact.patch_tests_reaching(symbol)[:_NEAREST_TESTS])) if impact else (),
        # No test is followed into a file that is not Python.
        not impact.reaching.gap(symbol) if impact and link.use.node else False,
    )


def _symbol_kind(symbol: Symbol) -> SymbolKind:
    if symbol.kind == "function":
        return "method" if symbol.owner else "function"
    if symbol.kind == "variable":
        return "field" if symbol.owner else "constant"
    return "class" if symbol.kind == "class" else "module"
