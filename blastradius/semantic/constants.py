"""The value of an expression that is fixed, whole or in part, before the code runs."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from blastradius.semantic.definitions import functions_named, results
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.flow import is_parameter
from blastradius.syntax.nodes import dotted, outcome_of, passed_values, string_of
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.scopes import local_bindings

NOT_CONSTANT: Any = object()
# Stands in a text for a part that is computed.
HOLE = "…"
# What each parameter is in one call: the argument, or else the default.
Given = Mapping[str, ast.expr]

_DEPTH = 6
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: lambda left, right: left * right if {type(left), type(right)} <= {int, float} else NOT_CONSTANT,
    ast.Pow: lambda base, power: float(base) ** power,  # which overflows where an integer would fill memory
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}


def constant(
    program: Program | None, node: ast.AST | None, given: Given | None = None, depth: int = _DEPTH
) -> Any:
    """The value of literals and of arithmetic and comparisons on them, or `NOT_CONSTANT`.

    With a program, variables and constants that have one value are followed.
    """
    if isinstance(node, ast.Constant):
        return node.value
    if not isinstance(node, ast.expr) or not depth:
        return NOT_CONSTANT
    if given and isinstance(node, ast.Name) and is_parameter(node):
        return constant(program, given.get(node.id), None, depth - 1)
    if isinstance(node, ast.Name | ast.Attribute):
        sources = sources_of(program, node, depth=1) if program and _may_be_fixed(program, node) else []
        return (
            constant(program, sources[0], given, depth - 1)
            if len(sources) == 1 and sources != [node]
            else NOT_CONSTANT
        )
    try:
        if not isinstance(node, ast.BinOp | ast.UnaryOp | ast.Compare):
            return ast.literal_eval(node)
        (operation,) = node.ops if isinstance(node, ast.Compare) else [node.op]
        operands = [
            constant(program, part, given, depth - 1) for part in ast.iter_child_nodes(node) if part._fields
        ]
        return NOT_CONSTANT if NOT_CONSTANT in operands else _OPERATORS[type(operation)](*operands)
    except (ArithmeticError, KeyError, MemoryError, RecursionError, TypeError, ValueError):
        return NOT_CONSTANT


def string_value(program: Program, node: ast.AST | None) -> str:
    """The constant string, or else the empty one."""
    value = constant(program, node)
    return value if isinstance(value, str) else ""


def truth(
    test: ast.expr, given: Given | None = None, otherwise: Callable[[ast.expr], bool | None] = lambda _: None
) -> bool | None:
    """The outcome of a test, if literals decide it. `otherwise` is asked about each other operand."""

    def of_operand(operand: ast.expr) -> bool | None:
        value = constant(None, operand, given)
        return otherwise(operand) if value is NOT_CONSTANT else bool(value)

    return outcome_of(test, of_operand)


def number_of(program: Program | None, node: ast.AST | None) -> float | None:
    """A constant number, also inside `Decimal("1.5")` or `timedelta(days=3)`."""
    is_named = program and isinstance(node, ast.Name | ast.Attribute) and _may_be_fixed(program, node)
    sources = sources_of(program, node) if program and is_named and isinstance(node, ast.expr) else [node]
    node = sources[0] if len(sources) == 1 else None
    if isinstance(node, ast.Call) and refers_to(node, "decimal.Decimal", "datetime.timedelta"):
        passed = passed_values(node)
        node = passed[0] if len(passed) == 1 else None
        if re.fullmatch(r"[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?", written := string_of(node) or ""):
            node = ast.Constant(float(written))
    value = constant(program, node)
    return float(value) if type(value) in (int, float) and abs(value) < 1e300 else None


def _may_be_fixed(program: Program, node: ast.Name | ast.Attribute) -> bool:
    """A variable that is bound once, or what is named as a constant and that no method assigns."""
    if isinstance(node, ast.Name) and (bindings := local_bindings(node)):
        return len(bindings) == 1
    is_own = isinstance(node, ast.Attribute) and dotted(node.value) in ("self", "cls")
    symbols = program.named(node) if is_own or isinstance(node, ast.Name) or real_name(node).isupper() else []
    return any(not symbol.owner or symbol.name not in symbol.owner.stores for symbol in symbols)


def text(program: Program, node: ast.expr | None, depth: int = _DEPTH) -> str:
    """The string that the expression builds, with `HOLE` for each part that is not known."""
    if node is None:
        return ""
    texts = {_built(program, origin, depth - 1) for origin in sources_of(program, node)} if depth else set()
    return texts.pop() if len(texts) == 1 else HOLE


@memoized
def _built(program: Program, node: ast.expr, depth: int) -> str:
    if isinstance(node, ast.Constant):
        return "" if node.value is None else str(node.value)
    if isinstance(node, ast.FormattedValue):
        return text(program, node.value, depth + 1)
    if isinstance(node, ast.JoinedStr):
        return "".join(text(program, value, depth) for value in node.values)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return text(program, node.left, depth) + text(program, node.right, depth)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod):
        given = iter(node.right.elts if isinstance(node.right, ast.Tuple) else [node.right])
        return re.sub(
            r"%(\(\w+\))?[sdr]",
            lambda slot: _filled(program, slot[0], next(given, None), depth),
            text(program, node.left, depth),
        )
    if not isinstance(node, ast.Call):
        return HOLE
    if isinstance(node.func, ast.Attribute) and node.func.attr == "format":
        return re.sub(r"\{[^{}]*\}", HOLE, text(program, node.func.value, depth))
    if refers_to(node, "urllib.parse.urljoin") and len(node.args) == 2:
        first, second = (text(program, arg, depth) for arg in node.args)
        return f"{first.rstrip('/')}/{second.lstrip('/')}"
    helpers = functions_named(program, node.func)
    returned = results(helpers[0]) if len(helpers) == 1 else []
    return text(program, returned[0], depth) if len(returned) == 1 else HOLE


def _filled(program: Program, slot: str, given: ast.expr | None, depth: int) -> str:
    """What `%` puts into a slot, if it is a module's constant, such as the prefix of some URL patterns."""
    is_shared = isinstance(given, ast.Name) and not local_bindings(given)
    return (text(program, given, depth) or HOLE) if slot == "%s" and is_shared else HOLE
