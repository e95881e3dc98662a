"""What checks prove about a value at one place: its class, and that it is not None."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from blastradius.semantic.inference import type_hints
from blastradius.semantic.inference.dead_ends import callees_by_name, flow_in
from blastradius.semantic.inference.values import NONE, UNKNOWN, Values
from blastradius.syntax.ancestry import ancestors, chunk_of, nodes_in, parent, scope_of
from blastradius.syntax.flow import (
    bindings_at,
    conditions_at,
    contradicting,
    is_rebound,
    leads_to,
    tests_behind,
)
from blastradius.syntax.flow_graph import Point
from blastradius.syntax.nodes import (
    FunctionNode,
    dotted,
    is_none,
    last_name,
    passed_values,
    string_of,
)
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.structure import structure_key

if TYPE_CHECKING:
    from blastradius.semantic.inference.evaluator import Inference

_REFUSING = ("assert", "ensure", "require", "validate", "verify", "abort")


def narrowed(inference: Inference, node: ast.Name | ast.Attribute, depth: int) -> Values:
    """The instances that the node must be here; empty if nothing is proved."""
    chunk = chunk_of(node)
    if not ("isinstance" in chunk.named or chunk.has_match) or not (subject := dotted(node)):
        return ()
    for test, outcome in conditions_at(node):
        classes = _checked_classes(test, subject) if outcome else None
        if classes is not None and not is_rebound(node, test):
            found = type_hints.instances_of(inference, classes, depth - 1)
            return () if UNKNOWN in found else found
    for child, above in ancestors(node) if chunk.has_match else ():
        if isinstance(above, ast.match_case) and isinstance(above.pattern, ast.MatchClass):
            matched = getattr(parent(above), "subject", None)
            if child is not above.pattern and dotted(matched) == subject:
                return type_hints.instances_of(inference, above.pattern.cls, depth - 1)
    return ()


def _checked_classes(test: ast.expr, subject: str) -> ast.expr | None:
    if isinstance(test, ast.Call) and refers_to(test, "builtins.isinstance") and len(test.args) == 2:
        return test.args[1] if dotted(test.args[0]) == subject else None
    return None


def unchecked_bindings(inference: Inference, node: ast.expr) -> list[ast.AST]:
    """The bindings whose None can get to the node, because some way from them passes no check of the value.

    For an attribute, an item or a call that is made again, `UNBOUND` stands for its value at the start.
    """
    flow, around = flow_in(inference, node), scope_of(node)
    contradicts = contradicting(node, flow)

    def is_check(point: Point) -> bool:
        if point.kind == "match" and point.node:
            return _is_same(point.node, node)
        if point.kind == "call":
            return isinstance(point.node, ast.Call) and _refuses(inference, point.node, node)
        return point.kind == "condition" and (_rules_out_none(point, node) or contradicts(point))

    is_closure = isinstance(around, FunctionNode) and scope_of(around) is not None
    if around and is_closure and not leads_to(flow_in(inference, around).point_at(around), is_check):
        return []
    return bindings_at(node, is_check, flow)


def without_ruled_out(inference: Inference, node: ast.expr, values: Values) -> Values:
    """The values of a name or an attribute, without None where a check has excluded it."""
    is_narrowed = NONE in values and len(values) > 1 and not unchecked_bindings(inference, node)
    return without_none(values) if is_narrowed else values


def without_none(values: Values) -> Values:
    """The values that remain after a check for None."""
    return tuple(value for value in values if value is not NONE)


def mentions(test: ast.AST, subject: ast.expr) -> bool:
    """Whether the subject is spelled anywhere in the test."""
    return any(_is_same(part, subject) for part in ast.walk(test))


def _is_same(node: ast.AST, subject: ast.expr) -> bool:
    node = node.target if isinstance(node, ast.NamedExpr) else node
    if isinstance(node, ast.Call) and isinstance(subject, ast.Attribute) and last_name(node) == "getattr":
        return [*map(string_of, node.args[1:2])] == [subject.attr] and _is_same(node.args[0], subject.value)
    return type(node) is type(subject) and structure_key(node) == structure_key(subject)


def _rules_out_none(point: Point, subject: ast.expr) -> bool:
    """Any test of the value does, unless this outcome is what None gives: we cannot read every predicate."""
    test = point.node
    assert isinstance(test, ast.expr)
    if isinstance(test, ast.BoolOp):
        return False  # its operands have points of their own
    if _is_same(test, subject):
        return point.outcome
    if isinstance(test, ast.Compare) and is_none(test.comparators[0]) and _is_same(test.left, subject):
        return point.outcome != isinstance(test.ops[0], ast.Is | ast.Eq)
    return any(mentions(part, subject) for part in (test, *tests_behind(test)))


def _refuses(inference: Inference, call: ast.Call, subject: ast.expr) -> bool:
    """Whether the value is handed to a function that raises for what it does not accept."""
    if not any(_is_same(passed, subject) for passed in passed_values(call)):
        is_assertion = "assert" in real_name(call).lower()
        return is_assertion and any(mentions(passed, subject) for passed in call.args)
    if callees := callees_by_name(inference, call.func):
        return any(
            isinstance(inner, ast.Raise | ast.Assert) or real_name(inner).lower().startswith(_REFUSING)
            for callee in callees
            for inner in nodes_in(callee, ast.stmt, ast.Call)
        )
    return real_name(call).lower().lstrip("_").startswith(_REFUSING)
