"""A None that only answers a malformed argument does not reach a caller that makes the argument itself."""

import ast

from blastradius.semantic.definitions import returned_values
from blastradius.semantic.program import SHALLOW, Callee, Program
from blastradius.semantic.reachability import given_by
from blastradius.semantic.shapes.shape import Shape
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import ancestors, symbol_of
from blastradius.syntax.flow import assigned_expressions, conditions_at, is_parameter
from blastradius.syntax.nodes import FunctionNode, passed_values
from blastradius.syntax.qualified import qualified_name
from blastradius.syntax.scopes import local_bindings

_STEPS = 6
# What these give has a fixed form, whatever they are given.
_GENERATORS = ("uuid.", "secrets.", "hashlib.", "hmac.", "random.", "datetime.", "time.", "os.urandom")
# These look at a value alone, and at nothing that is stored.
_PURE = tuple(f"{name}." for name in "builtins re uuid string json datetime decimal base64 ipaddress".split())
_READ_INPUT = ("builtins.input", "builtins.open", "builtins.getattr", "builtins.next")


def passes_validation(program: Program, callee: Callee, shapes: list[Shape]) -> bool:
    """Whether each None among the shapes only refuses the form of arguments that this caller generates."""
    given = given_by(callee.symbol, callee.arguments)
    for none in (shape.node for shape in shapes if shape.kind == "none"):
        asked = (
            _parameters_behind(program, _deciding(none), _STEPS) if symbol_of(none) is callee.symbol else None
        )
        passed = [given.get(name) for name in asked or ()]
        if not passed or not all(value and _is_made(program, value, _STEPS) for value in passed):
            return False
        if all(isinstance(value, ast.Constant) for value in passed):
            return False  # which may be the very one that is refused
    return True


def _deciding(none: ast.AST) -> list[ast.AST]:
    """The tests, or the attempt, on whose failure the function gives this None."""
    if isinstance(none, FunctionNode):
        return [none.body[-1].test] if isinstance(none.body[-1], ast.If) else []
    for child, above in ancestors(none):
        if isinstance(above, ast.Try) and child in above.handlers:
            return [*above.body]
    return [test for test, _ in conditions_at(none)]


def _parameters_behind(program: Program, code: list[ast.AST], steps: int) -> set[str] | None:
    """The parameters that the code looks at; None if it looks at anything else that can vary."""
    found: set[str] = set()
    for name in (node for part in code for node in ast.walk(part) if isinstance(node, ast.Name)):
        if not isinstance(name.ctx, ast.Load) or _is_pure(name):
            continue
        if is_parameter(name):
            found.add(name.id)
            continue
        sources = assigned_expressions(name) if local_bindings(name) else sources_of(program, name)
        is_stored = any(isinstance(source, ast.Dict | ast.List | ast.Set | ast.Name) for source in sources)
        inner = (
            _parameters_behind(program, [*sources], steps - 1)
            if steps and sources and not is_stored
            else None
        )
        if inner is None:
            return None
        found |= inner
    return found


def _is_pure(name: ast.expr) -> bool:
    qualified = qualified_name(name)
    return f"{qualified}.".startswith(_PURE) and qualified not in _READ_INPUT


def _is_made(program: Program, value: ast.expr, steps: int) -> bool:
    """Whether it is built from constants and generated values alone."""
    parts: list[ast.expr]
    match value:
        case ast.Constant():
            return True
        case ast.Call() if qualified_name(value).startswith(_GENERATORS):
            return True
        case ast.Call() if callees := program.callees(value, SHALLOW):
            parts = [returned for callee in callees for returned in returned_values(callee.symbol)]
        case ast.Call(func):
            parts = [*passed_values(value), *([] if _is_pure(func) else [func])]
        case ast.Name():
            parts = [source for source in sources_of(program, value) if source is not value]
        case ast.Attribute(inner) | ast.Subscript(inner) | ast.FormattedValue(inner):
            parts = [inner]
        case ast.JoinedStr(values):
            parts = values
        case ast.BinOp(left, _, right):
            parts = [left, right]
        case _:
            return False
    return bool(steps and parts) and all(_is_made(program, part, steps - 1) for part in parts)
