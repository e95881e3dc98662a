"""What stands ready to catch an exception where a node runs."""

import ast
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from blastradius.syntax.ancestry import ancestors
from blastradius.syntax.nodes import FunctionNode, argument, dotted
from blastradius.syntax.qualified import real_name, refers_to

CATCH_ALL = ("Exception", "BaseException")
# The library names behind an expression, through the project's other files: `Program.outside_names`.
Resolver = Callable[[ast.expr], list[str]]


class Handler(NamedTuple):
    """An `except` clause, a `suppress`, or a test's `raises` or `assertRaises`."""

    node: ast.ExceptHandler | ast.Call
    # The classes as written. None stands for everything.
    caught: list[ast.expr] | None
    # Whether it belongs to a test, which fails unless the exception comes.
    is_expectation: bool = False

    @property
    def names(self) -> set[str]:
        """The undotted name of each class."""
        return {real_name(cls) for cls in self.caught} if self.caught is not None else {"BaseException"}


def handler_of(node: ast.AST, resolve: Resolver | None = None) -> Handler | None:
    """The handler that a clause or call is, if any."""
    if isinstance(node, ast.ExceptHandler):
        return Handler(node, _classes([node.type]))
    if not isinstance(node, ast.Call):
        return None
    resolved = resolve(node.func) if resolve and dotted(node.func) else []
    if refers_to(node, "contextlib.suppress") or "contextlib.suppress" in resolved:
        return Handler(node, _classes(node.args))
    if is_expectation(node) or "pytest.raises" in resolved:
        return Handler(node, _classes([argument(node, "expected_exception", 0)]), True)
    return None


def is_expectation(call: ast.Call) -> bool:
    """`pytest.raises`, `assertRaises` and their kin. Projects wrap these, and keep the name's start."""
    return real_name(call).lower().replace("_", "").startswith(("raises", "assertraises"))


def _classes(written: Sequence[ast.expr | None]) -> list[ast.expr] | None:
    classes = [cls for part in written for cls in getattr(part, "elts", [part])]
    return None if None in classes else classes


def handlers_around(node: ast.AST, resolve: Resolver | None = None) -> Iterator[Handler]:
    """Innermost first, within the node's function."""
    for child, above in ancestors(node):
        clauses: list[ast.AST] = []
        if isinstance(above, ast.Try | ast.TryStar) and child in above.body:
            clauses = [*above.handlers]
        elif isinstance(above, ast.With | ast.AsyncWith) and child in above.body:
            clauses = [item.context_expr for item in above.items]
        elif isinstance(above, ast.Call) and child in above.args[1:]:
            clauses = [above]
        elif isinstance(above, FunctionNode) and child in above.body:
            return
        yield from filter(None, (handler_of(clause, resolve) for clause in clauses))
