"""New code, or code that lost its check, relies on a value that may be None."""

import ast
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.rules.values.changed_results import stale_callers
from blastradius.syntax.ancestry import call_of, in_annotation, nodes_in
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.nodes import last_name
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol

# So many callers that use a result unchecked show that None is hardly met in practice.
_MANY_CALLERS = 4


@detector("none-unguarded")
def none_unguarded(patch: Patch) -> Iterator[Evidence]:
    from blastradius.rules.values.broken_uses import action, place_of
    from blastradius.rules.values.nullability import first_unguarded, source_of_none

    told = {caller.misfit.use.node for caller in stale_callers(patch)}
    for change in patch.source_changes:
        for value in _values(change):
            use = first_unguarded(patch.head, value)
            if not use or use.node in told or not (found := source_of_none(patch.head, value)):
                continue
            if any(
                first_unguarded(patch.base, old) for old in (*patch.origins(value), *_dropped(change, value))
            ):
                continue
            source, confidence = found
            told.add(use.node)
            subject = f"{source.name}() may return" if isinstance(value, ast.Call) else f"{value.attr} may be"
            message = f"{subject} None; this code {action(use)} without a check"
            is_usual = isinstance(value, ast.Call) and _is_relied_on(patch, source)
            yield Evidence(place_of(use), message, source, confidence, "note" if is_usual else "warning")


def _is_relied_on(patch: Patch, function: Symbol) -> bool:
    from blastradius.rules.values.nullability import first_unguarded

    earlier = patch.counterpart(function)
    if earlier is None or patch.change_of(function):
        return False
    cuts_before = len(patch.cuts.made)
    uses = [use for use in patch.base.uses_within(earlier, "some") if use.confidence != "possible"]
    relying = {use.user for use in uses if use.call and first_unguarded(patch.base, use.call)}
    if is_usual := len(relying) >= _MANY_CALLERS:
        del patch.cuts.made[cuts_before:]  # further callers could not change the answer
    return is_usual


def _dropped(change: SymbolChange, value: ast.expr) -> list[ast.expr]:
    """The same expression in the statements that the patch replaced."""
    nodes = [node for node in nodes_among(change.dropped) if isinstance(node, type(value))]
    return [node for node in nodes if structure_key(node) == structure_key(value)]


def _values(change: SymbolChange) -> list[ast.Call | ast.Attribute]:
    """The calls and attributes of a changed function."""
    if not (change.head and change.head.kind == "function" and change.body_changed):
        return []
    nodes: list[ast.Call | ast.Attribute] = [*nodes_in(change.head, ast.Call)]
    nodes += [
        node
        for node in nodes_in(change.head, ast.Attribute)
        if isinstance(node.ctx, ast.Load) and not call_of(node)
    ]
    return [node for node in nodes if last_name(node) and not in_annotation(node)]
