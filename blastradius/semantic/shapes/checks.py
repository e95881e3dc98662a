"""Whether code has looked at a value before it relies on it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from blastradius.semantic.inference.narrowing import known_conditions
from blastradius.semantic.program import SHALLOW, Program
from blastradius.semantic.reachability import can_finish
from blastradius.semantic.shapes.results import ResultUse
from blastradius.syntax.ancestry import ancestors, chunk_of, nodes_in, parent, statement_of
from blastradius.syntax.nodes import dotted, end, is_none, last_name, passed_values, start
from blastradius.syntax.scopes import assigned_expressions
from blastradius.syntax.structure import structure_key

_CHECKING_WORDS = ("assert", "ensure", "require", "check", "verify", "validate")
_ASK_FOR_SHAPE = ("isinstance", "hasattr", "len", "type", "callable")


def is_checked(program: Program, node: ast.expr, source: ast.expr | None = None) -> bool:
    """Whether a test of this variable, attribute or repeated call stands between its source and the node.

    Any test counts, unless it shows that the value is None here. `source` is the assigned value in question.
    """
    same = _same_before(node)
    assigned = [
        inner for inner in same if _is_assigned(inner) and not isinstance(parent(inner), ast.NamedExpr)
    ]
    renewed = [inner for inner in assigned if source is None or statement_of(inner) is statement_of(source)]
    # A comparison comes first: what is known not to be None may still be empty.
    for test, outcome in sorted(
        conditions(node), key=lambda condition: not _compares_with_none(condition[0], node)
    ):
        if _mentions(test, node):
            if _shows_none(test, outcome, node):
                return False
            if not any(
                start(test) < start(inner) and end(statement_of(inner)) < start(node) for inner in renewed
            ):
                return True
    for _, above in ancestors(node):
        if (
            isinstance(above, ast.Match)
            and structure_key(above.subject) == structure_key(node)
            and above.subject is not node
        ):
            return True
    if source and start(node) < end(statement_of(source)) and _is_checked_in_its_turn(program, node, source):
        return True
    fresh = [inner for inner in same if not any(end(statement_of(inner)) < start(later) for later in renewed)]
    return any(_settles(program, inner, node, assigned) for inner in fresh)


def is_guarded(program: Program, use: ResultUse) -> bool:
    holders = (*use.copied_from, use.node)
    return any(map(is_checked, [program] * len(holders), holders, (None, *use.copied_from)))


def is_shape_checked(node: ast.expr) -> bool:
    """Whether the node runs only after a question about the value's type, length or keys."""
    return any(
        _mentions(inner, node)
        for test, _ in conditions(node)
        for inner in ast.walk(test)
        if (isinstance(inner, ast.Call) and dotted(inner.func) in _ASK_FOR_SHAPE) or _is_membership(inner)
    )


def is_looked_up_first(call: ast.expr) -> bool:
    """Whether a condition asked about the same argument, as in `if key in table` or `if exists(key)`."""
    passed = passed_values(call) if isinstance(call, ast.Call) else []
    asked = [
        part
        for test, _ in conditions(call)
        for node in ast.walk(test)
        if _is_membership(node) or (isinstance(node, ast.Call) and dotted(node.func) not in _ASK_FOR_SHAPE)
        for part in ([node.left] if isinstance(node, ast.Compare) else getattr(node, "args", ()))
    ]
    return not {*map(structure_key, passed)}.isdisjoint(map(structure_key, asked))


def conditions(node: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
    """The known conditions, and the tests that flags among them were set from."""
    for test, outcome in known_conditions(node):
        yield test, outcome
        for source in assigned_expressions(test) if isinstance(test, ast.Name) else ():
            if isinstance(source, ast.Compare | ast.BoolOp | ast.UnaryOp) or last_name(source) in (
                "bool",
                *_ASK_FOR_SHAPE,
            ):
                yield source, outcome


def _is_checked_in_its_turn(program: Program, node: ast.expr, source: ast.expr) -> bool:
    """For a value that reaches the node in a loop's next turn: whether a test of it can end the loop."""
    assignment = statement_of(source)
    return any(
        isinstance(statement, ast.If)
        and start(statement) > start(assignment)
        and _mentions(statement.test, node)
        and not isinstance(statement.body[-1], ast.Continue)
        and not all(can_finish(program, branch) for branch in (statement.body, statement.orelse))
        for statement in getattr(parent(assignment), "body", ())
    )


def _same_before(node: ast.expr) -> list[ast.AST]:
    """The earlier places that spell the same thing."""
    spelled = chunk_of(node).named.get(last_name(node), [])
    places = [parent(inner) or inner for inner in spelled] if isinstance(node, ast.Call) else spelled
    return [
        place
        for place in places
        if start(place) < start(node) and structure_key(place) == structure_key(node)
    ]


def _settles(program: Program, earlier: ast.AST, node: ast.expr, assigned: list[ast.AST]) -> bool:
    """Whether the earlier place is in a statement that lets no None past."""
    statement = statement_of(earlier)
    if end(statement) > start(node):
        return False
    if isinstance(statement, ast.If | ast.While) and _holds(statement.test, earlier):
        is_replaced = any(_holds(statement, inner) for inner in assigned)
        return is_replaced or not all(can_finish(program, it) for it in (statement.body, statement.orelse))
    if isinstance(statement, ast.Match | ast.Assert):
        return True
    call = parent(earlier)
    if not (isinstance(statement, ast.Expr) and isinstance(call, ast.Call) and earlier in call.args):
        return False
    return any(word in last_name(call).lower() for word in _CHECKING_WORDS) or any(
        nodes_in(callee.symbol, ast.Raise) for callee in program.callees(call, SHALLOW)
    )


def _compares_with_none(test: ast.expr, node: ast.expr) -> bool:
    return (
        isinstance(test, ast.Compare)
        and is_none(test.comparators[0])
        and structure_key(test.left) == structure_key(node)
    )


def _shows_none(test: ast.expr, outcome: bool, node: ast.expr) -> bool:
    if isinstance(test, ast.Compare) and _compares_with_none(test, node):
        return outcome == isinstance(test.ops[0], ast.Is | ast.Eq)
    return not outcome and structure_key(test) == structure_key(node)


def _is_assigned(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)


def _is_membership(node: ast.AST) -> bool:
    return isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.In | ast.NotIn)


def _holds(outer: ast.AST, node: ast.AST) -> bool:
    return start(outer) <= start(node) and end(node) <= end(outer)


def _mentions(test: ast.AST, node: ast.expr) -> bool:
    return any(
        type(inner) is type(node) and structure_key(inner) == structure_key(node) for inner in ast.walk(test)
    )
