"""New code, or code that lost its check, relies on a value that may be None."""

import ast
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.rules.values.changed_results import stale_callers
from blastradius.semantic.program import SHALLOW
from blastradius.semantic.shapes.results import ResultUse
from blastradius.syntax.ancestry import call_of, holder_of, in_annotation, nodes_in, statement_of
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.nodes import dotted, last_name, passed_values, uncalled
from blastradius.syntax.qualified import real_name
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol

# So many functions that use the value unchecked show that None is hardly met in practice.
_MANY_USERS = 2


@detector("none-unguarded")
def none_unguarded(patch: Patch) -> Iterator[Evidence]:
    from blastradius.rules.values.broken_uses import action, is_caught, place_of
    from blastradius.rules.values.nullability import first_unguarded, source_of_none

    told = {caller.misfit.use.node for caller in stale_callers(patch)}
    for change in patch.source_changes:
        doubted = _newly_doubted(patch, change)
        for value in _values(change):
            use = first_unguarded(patch.head, value)
            if not use or use.node in told or not (found := source_of_none(patch.head, value)):
                continue
            same, alike = _dropped(change, value)
            earlier = [
                *patch.origins(value),
                *same,
                *(old for old in alike if source_of_none(patch.base, old)),
            ]
            if any(first_unguarded(patch.base, old) for old in earlier):
                continue
            source, confidence = found
            told.add(use.node)
            subject = f"{source.name}() may return" if isinstance(value, ast.Call) else f"{value.attr} may be"
            message = f"{subject} None; this code {action(use)} without a check"
            is_expected = any(other.node is use.node for other in doubted)
            is_usual = is_caught(use) or (
                not is_expected and (_follows_a_key(patch, value) or _is_relied_on(patch, source))
            )
            yield Evidence(place_of(use), message, source, confidence, often_unwanted=is_usual)
        for use in doubted:
            if use.node not in told:
                message = f"{dotted(use.node)} may be None, as its own test shows; this code {action(use)}"
                yield Evidence(place_of(use), message, change.symbol, at_most="warning", gives_way=True)


def _newly_doubted(patch: Patch, change: SymbolChange) -> list[ResultUse]:
    from blastradius.rules.values.doubted_values import doubted_uses

    if not (change.head and change.head.function and change.body_changed):
        return []
    uses = [*doubted_uses(patch.head, change.head)]
    # Also the functions that this code was moved from.
    homes = [holder_of(old) for use in uses for old in patch.origins(statement_of(use.node))]
    homes += [change.base] if uses and change.base else []
    known = {dotted(use.node) for home in dict.fromkeys(homes) for use in doubted_uses(patch.base, home)}
    return [use for use in uses if dotted(use.node) not in known]


def _follows_a_key(patch: Patch, value: ast.expr) -> bool:
    """Whether a row is looked up by another row's foreign key, for which the database vouches."""
    passed = passed_values(value) if isinstance(value, ast.Call) else []
    keys = [key for key in passed if isinstance(key, ast.Attribute) and key.attr.endswith("_id")]
    columns = [column for key in keys for column in patch.head.named(key, SHALLOW + 2)]
    return any(real_name(call) == "ForeignKey" for column in columns for call in nodes_in(column, ast.Call))


def _is_relied_on(patch: Patch, source: Symbol) -> bool:
    from blastradius.rules.values.nullability import first_unguarded, source_of_none

    base, earlier = patch.base, patch.counterpart(source)
    if earlier is None or earlier.kind == "class":
        return False
    cuts_before, relying = len(patch.cuts.made), set()
    for use in base.uses_within(earlier, "some"):
        value = use.call or use.node
        if use.confidence != "possible" and isinstance(value, ast.Call | ast.Attribute):
            if first_unguarded(base, value) and (not patch.change_of(source) or source_of_none(base, value)):
                relying.add(use.user)
    if is_usual := len(relying) >= _MANY_USERS:
        del patch.cuts.made[cuts_before:]  # further users could not change the answer
    return is_usual


def _dropped(change: SymbolChange, value: ast.expr) -> tuple[list[ast.expr], list[ast.Call]]:
    """In the statements that the patch replaced: the same expression, and calls with other arguments."""
    nodes = [node for node in nodes_among(change.dropped) if isinstance(node, type(value))]
    alike = [node for node in nodes if structure_key(uncalled(node)) == structure_key(uncalled(value))]
    same = [node for node in alike if structure_key(node) == structure_key(value)]
    return same, [node for node in alike if isinstance(node, ast.Call)]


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
