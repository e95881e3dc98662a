"""What stands ready to catch an exception where a node runs."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.syntax.ancestry import ancestors
from blastradius.syntax.nodes import FunctionNode, argument
from blastradius.syntax.qualified import real_name, refers_to

CATCH_ALL = ("Exception", "BaseException")


class Handler(NamedTuple):
    """An `except` clause, a `suppress`, or a test's `raises` or `assertRaises`."""

    node: ast.ExceptHandler | ast.Call
    # The classes as written. None stands for everything.
    caught: list[ast.expr] | None

    @property
    def names(self) -> set[str]:
        """The undotted name of each class."""
        return {real_name(cls) for cls in self.caught} if self.caught is not None else {"BaseException"}

    @property
    def is_expectation(self) -> bool:
        """Whether it belongs to a test, which fails unless the exception comes."""
        return isinstance(self.node, ast.Call) and is_expectation(self.node)


def handler_of(node: ast.AST) -> Handler | None:
    """The handler that a clause or call is, if any."""
    written: list[ast.expr | None]
    if isinstance(node, ast.ExceptHandler):
        written = [node.type]
    elif isinstance(node, ast.Call) and refers_to(node, "contextlib.suppress"):
        written = [*node.args]
    elif isinstance(node, ast.Call) and is_expectation(node):
        written = [argument(node, "expected_exception", 0)]
    else:
        return None
    classes = [cls for part in written for cls in getattr(part, "elts", [part])]
    return Handler(node, None if None in classes else classes)


def handlers_around(node: ast.AST) -> Iterator[Handler]:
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
        yield from filter(None, map(handler_of, clauses))


def is_expectation(call: ast.Call) -> bool:
    """`pytest.raises`, `assertRaises` and their kin. Projects wrap these, and keep the name's start."""
    return real_name(call).lower().replace("_", "").startswith(("raises", "assertraises"))
