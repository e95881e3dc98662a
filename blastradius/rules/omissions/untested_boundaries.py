"""A limit was added or moved, and the tests stay away from its edge."""

import ast
from collections.abc import Iterator

from blastradius.diff.impact.patch_impact import impact_of
from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.rules.omissions.covering_tests import nodes_of_test, tests_of
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.constants import number_of
from blastradius.semantic.definitions import declared_value
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import parent, symbol_of
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.nodes import ORDERINGS, dotted, last_name
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.structure import structure_key


@detector("boundary-untested")
def boundary_untested(patch: Patch) -> Iterator[Evidence]:
    found = {
        node: (change, sides)
        for change in patch.source_changes
        for node, sides in _moved_edges(patch, change)
    }
    for node, (change, sides) in patch.cuts.first(found.items(), "some", "new limits"):
        covering = tests_of(patch, symbol_of(node))
        if covering.is_cut:
            continue
        tests = [nodes_of_test(patch, test) for test in covering]
        limits = {side: number for side in sides if (number := number_of(patch.head, side)) is not None}
        if len(limits) > 1:  # a field's default is no limit beside a written one
            limits = {side: it for side, it in limits.items() if not last_name(side).islower()} or limits
        missed = [
            number
            for side, number in limits.items()
            if not any(_touches(test, node, side, number) for test in tests)
        ]
        if missed:
            yield Evidence(
                node, f"no test was found that uses a value at the limit {missed[0]:g}", change.symbol
            )
        elif not limits and not any(_has_equal_values(test) for test in tests):
            yield Evidence(
                node, "no test was found in which both sides of this comparison are equal", change.symbol
            )


def _moved_edges(patch: Patch, change: SymbolChange) -> Iterator[tuple[ast.expr, list[ast.expr]]]:
    """Each comparison or clamp, with those of its operands that are new."""
    head = change.head
    if head and head.kind == "variable" and change.base and change.body_changed:
        if number_of(patch.head, declared_value(head)) is not None:
            for use in patch.head.uses_within(head, "some"):
                above = parent(use.node)
                if (
                    isinstance(above, ast.expr)
                    and isinstance(use.node, ast.expr)
                    and use.node in _operands(above)
                ):
                    if use.confidence != "possible" and not patch.head.is_test(use.user):
                        yield above, [use.node]
    if not (head and head.function):
        return
    old = [inner for inner in nodes_among(change.dropped) if _operands(inner)]
    for node in (inner for inner in nodes_among(change.added) if isinstance(inner, ast.expr)):
        sides = _operands(node)
        if not sides or patch.origins(node) or any("version" in real_name(side).lower() for side in sides):
            continue
        known = {edge for inner in old for edge in _edges(patch.base, inner).values()}
        fresh = [side for side, edge in _edges(patch.head, node).items() if edge not in known]
        is_retuned = any(
            [*map(structure_key, _operands(inner))] == [*map(structure_key, sides)] for inner in old
        )
        is_open = not any(number_of(patch.head, side) is not None for side in sides)
        # A new comparison of two variables is of interest where it decides something in tested code.
        is_deciding = (
            isinstance(node, ast.Compare) and isinstance(parent(node), ast.If | ast.Return) and not old
        )
        if fresh or (
            is_open and (is_retuned or (is_deciding and impact_of(patch).patch_tests_reaching(head)))
        ):
            yield node, fresh


def _operands(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.Compare) and any(isinstance(operator, ORDERINGS) for operator in node.ops):
        return [node.left, *node.comparators]
    is_clamp = (
        isinstance(node, ast.Call) and len(node.args) == 2 and refers_to(node, "builtins.min", "builtins.max")
    )
    return node.args if isinstance(node, ast.Call) and is_clamp else []


def _has_length(node: ast.AST) -> bool:
    return any(refers_to(side, "builtins.len") for side in _operands(node))


def _edges(program: Program, node: ast.AST) -> dict[ast.expr, tuple[float, bool]]:
    """For each operand that is a limit: its value, and whether it counts with the values above it."""
    sides, found = _operands(node), {}
    for position, side in enumerate(sides):
        limit = number_of(program, side)
        is_emptiness = limit == 0 and (not isinstance(node, ast.Compare) or _has_length(node))
        if limit is not None and not is_emptiness:
            operator = node.ops[max(0, position - 1)] if isinstance(node, ast.Compare) else None
            found[side] = limit, isinstance(operator, ast.GtE | ast.Lt) == (position > 0)
    return found


def _touches(test: list[ast.AST], node: ast.expr, side: ast.expr, limit: float) -> bool:
    if dotted(side) and any(real_name(inner) == real_name(side) for inner in test):
        return True
    step = 1 if limit == int(limit) and abs(limit) > 1 else 0.011
    is_length = _has_length(node)
    for expression in (
        inner for inner in test if isinstance(inner, ast.expr) and not _is_expected_value(inner)
    ):
        size = getattr(expression, "elts", None) or getattr(expression, "value", None)
        value = (
            len(size) if is_length and isinstance(size, str | bytes | list) else number_of(None, expression)
        )
        if value is not None and abs(value - limit) <= step:
            return True
    return False


def _has_equal_values(test: list[ast.AST]) -> bool:
    inputs = [
        node for node in test if isinstance(node, ast.Constant | ast.Name) and not _is_expected_value(node)
    ]
    numbers = [number for node in inputs if (number := number_of(None, node)) is not None]
    calls = [[*map(structure_key, node.args)] for node in test if isinstance(node, ast.Call)]
    return len({*numbers}) < len(numbers) or any(len({*call}) < len(call) for call in calls)


def _is_expected_value(node: ast.expr) -> bool:
    above = parent(node)
    if isinstance(above, ast.Call) and real_name(above).startswith("assert"):
        return True
    return isinstance(above, ast.Compare | ast.Subscript | ast.UnaryOp)
