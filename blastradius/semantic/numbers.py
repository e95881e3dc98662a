"""The value of an expression that is a fixed number."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable

from blastradius.semantic.definitions import declared_value
from blastradius.semantic.program import Program
from blastradius.syntax.flow import assigned_expressions
from blastradius.syntax.nodes import dotted, last_name, passed_values, string_of
from blastradius.syntax.scopes import local_bindings

_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Pow: operator.pow,
    ast.Div: operator.truediv,
}


def number_of(program: Program | None, node: ast.AST | None, depth: int = 5) -> float | None:
    """Literals, arithmetic, `Decimal("1.5")` and `timedelta(days=3)`; with a program, its constants too."""
    try:
        found = _value(program, node, depth - 1) if depth else None
    except (ArithmeticError, ValueError):
        return None
    return found if isinstance(found, float) and abs(found) < 1e300 else None


def _value(program: Program | None, node: ast.AST | None, depth: int) -> float | None:
    if isinstance(node, ast.Constant):
        return (
            float(node.value)
            if isinstance(node.value, int | float) and type(node.value) is not bool
            else None
        )
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        inner = number_of(program, node.operand, depth)
        return None if inner is None else -inner
    if isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
        left, right = number_of(program, node.left, depth), number_of(program, node.right, depth)
        return None if left is None or right is None else _ARITHMETIC[type(node.op)](left, right)
    if isinstance(node, ast.Call) and last_name(node) in ("Decimal", "timedelta"):
        passed = passed_values(node)
        if len(passed) == 1:
            return float(text) if (text := string_of(passed[0])) else number_of(program, passed[0], depth)
    if program and isinstance(node, ast.Name) and local_bindings(node):
        sources = assigned_expressions(node)
        return (
            number_of(program, sources[0], depth) if len(sources) == len(local_bindings(node)) == 1 else None
        )
    is_own = isinstance(node, ast.Attribute) and dotted(node.value) in ("self", "cls")
    if program and isinstance(node, ast.Name | ast.Attribute) and (is_own or last_name(node).isupper()):
        for constant in program.named(node)[:1]:
            if not constant.owner or constant.name not in constant.owner.stores:
                return number_of(program, declared_value(constant), depth)
    return None
