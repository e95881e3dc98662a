"""Whether code has looked at a value before it relies on it."""

import ast
from collections.abc import Iterator

from blastradius.semantic.inference.narrowing import mentions, unchecked_bindings
from blastradius.semantic.program import Program
from blastradius.semantic.shapes.results import ResultUse
from blastradius.syntax.ancestry import statement_of
from blastradius.syntax.flow import UNBOUND, conditions_at, tests_behind
from blastradius.syntax.nodes import passed_values
from blastradius.syntax.qualified import keys_in, qualified_name
from blastradius.syntax.scopes import local_bindings
from blastradius.syntax.structure import structure_key

_ASK_FOR_SHAPE = keys_in("builtins", "isinstance hasattr len type callable")


def is_checked(program: Program, node: ast.expr, source: ast.expr | None = None) -> bool:
    """Whether every way to the node passes a check for None. `source` is the assigned value in question."""
    unchecked = unchecked_bindings(program.inference.plain, node)
    if source and isinstance(node, ast.Name) and local_bindings(node):
        return not any(
            binding is not UNBOUND and statement_of(binding) is statement_of(source) for binding in unchecked
        )
    # An attribute or item that the function itself has assigned holds another value than the one in question.
    return all(
        type(binding) is type(node) and not isinstance(node, ast.Name) and mentions(binding, node)
        for binding in unchecked
    )


def is_guarded(program: Program, use: ResultUse) -> bool:
    """Whether the value was checked in any of the variables that it went through."""
    holders = (*use.copied_from, use.node)
    return any(is_checked(program, *step) for step in zip(holders, (None, *use.copied_from), strict=True))


def is_shape_checked(node: ast.expr) -> bool:
    """Whether the node runs only after a question about the value's type, length or keys."""
    return any(
        mentions(inner, node)
        for test, _ in conditions(node)
        for inner in ast.walk(test)
        if (isinstance(inner, ast.Call) and qualified_name(inner) in _ASK_FOR_SHAPE) or _is_membership(inner)
    )


def is_looked_up_first(call: ast.expr) -> bool:
    """Whether a condition asked about the same argument, as in `if key in table` or `if exists(key)`."""
    passed = passed_values(call) if isinstance(call, ast.Call) else []
    asked = [
        part
        for test, _ in conditions(call)
        for node in ast.walk(test)
        if _is_membership(node) or (isinstance(node, ast.Call) and qualified_name(node) not in _ASK_FOR_SHAPE)
        for part in ([node.left] if isinstance(node, ast.Compare) else getattr(node, "args", ()))
    ]
    return not {*map(structure_key, passed)}.isdisjoint(map(structure_key, asked))


def conditions(node: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
    """The known conditions, and the tests that flags among them were set from."""
    for test, outcome in conditions_at(node):
        yield from ((part, outcome) for part in (test, *tests_behind(test)))


def _is_membership(node: ast.AST) -> bool:
    return isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.In | ast.NotIn)
