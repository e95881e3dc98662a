"""New code, or code that lost its check, relies on a value that may be None."""

import ast
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.model.report import Notice
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.rules.values.changed_results import left_behind
from blastradius.semantic.references.uses import Budget
from blastradius.syntax.ancestry import call_of, in_annotation, nodes_in
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.nodes import last_name
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol

_MOST_VALUES = 120
_MANY_CALLERS = 4
_PEERS = Budget(source_files=12, source_chunks=40, test_files=0, test_chunks=0, asks_callers=False)


@detector("none-unguarded")
def none_unguarded(patch: Patch) -> Iterator[Evidence]:
    from blastradius.rules.values.broken_uses import action, place_of
    from blastradius.rules.values.nullability import first_unguarded, source_of_none

    told = {caller.misfit.use.node for caller in left_behind(patch)}
    left = _MOST_VALUES
    values = ((change, operand) for change in patch.source_changes for operand in _values(change))
    for change, value in values:
        use = first_unguarded(patch.head, value)
        if use is None or use.node in told:
            continue
        if any(
            first_unguarded(patch.base, node) for node in (*patch.origins(value), *_dropped(change, value))
        ):
            continue
        if (left := left - 1) < 0:
            patch.notices.append(
                Notice("cut", f"only the first {_MOST_VALUES} new values were checked for None")
            )
            return
        if found := source_of_none(patch.head, value):
            source, confidence = found
            told.add(use.node)
            subject = f"{source.name}() may return" if isinstance(value, ast.Call) else f"{value.attr} may be"
            message = f"{subject} None; this code {action(use)} without a check"
            is_usual = isinstance(value, ast.Call) and _is_relied_on(patch, source)
            yield Evidence(place_of(use), message, source, confidence, "note" if is_usual else "warning")


def _is_relied_on(patch: Patch, function: Symbol) -> bool:
    """Whether several callers already use the result unchecked, so that None is hardly met in practice."""
    from blastradius.rules.values.nullability import first_unguarded

    earlier = patch.counterpart(function)
    if earlier is None or patch.change_of(function):
        return False
    calls = [use for use in patch.base.search(earlier, _PEERS).uses if use.confidence != "possible"]
    return (
        len({call.user for call in calls if call.call and first_unguarded(patch.base, call.call)})
        >= _MANY_CALLERS
    )


def _dropped(change: SymbolChange, value: ast.expr) -> list[ast.expr]:
    """The same expression in the statements that the patch replaced."""
    nodes = [node for node in nodes_among(change.dropped) if isinstance(node, type(value))]
    return [node for node in nodes if structure_key(node) == structure_key(value)]


def _values(change: SymbolChange) -> Iterator[ast.Call | ast.Attribute]:
    """The calls and attributes of a changed function."""
    if change.head and change.head.kind == "function" and change.body_changed:
        nodes: list[ast.Call | ast.Attribute] = [*nodes_in(change.head, ast.Call)]
        nodes += [
            attribute
            for attribute in nodes_in(change.head, ast.Attribute)
            if isinstance(attribute.ctx, ast.Load) and not call_of(attribute)
        ]
        yield from (node for node in nodes if last_name(node) and not in_annotation(node))
