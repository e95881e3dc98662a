"""A fixture is a request to a route with all that prepares it, borrowed from a test if possible."""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace

from blastradius.execution.synth.borrowing import SuiteFile
from blastradius.execution.synth.placement import Placement
from blastradius.execution.synth.surroundings import Surroundings, surroundings_of
from blastradius.syntax.nodes import last_name

_BODY_KEYWORDS = ("json", "data", "content", "content_type", "format", "files", "params")


@dataclass(frozen=True)
class RequestFixture:
    """`request` is a call such as `client.post(...)`; `statement` is the test's line that held it."""

    request: ast.Call
    setup: tuple[str, ...]
    around: Surroundings
    statement: str = ""

    @property
    def client(self) -> str:
        assert isinstance(self.request.func, ast.Attribute)
        return ast.unparse(self.request.func.value)

    @property
    def code(self) -> str:
        return "\n".join([self.around.owner, self.around.header, *self.setup, ast.unparse(self.request)])

    def sent_by(self, client: str) -> str:
        """The same request from another client, with nothing but its address and body."""
        kept = [
            keyword for keyword in self.request.keywords if keyword.arg in (*_BODY_KEYWORDS, "url", "path")
        ]
        return (
            f"{client}.{last_name(self.request)}({', '.join(map(ast.unparse, [*self.request.args, *kept]))})"
        )

    def redirected(self, method: str, arguments: str) -> RequestFixture:
        """Another request with the same client and credentials, after this one, which may create a record."""
        kept = [
            ast.unparse(keyword)
            for keyword in self.request.keywords
            if keyword.arg not in (*_BODY_KEYWORDS, "url", "path")
        ]
        request = request_in(f"{self.client}.{method}({', '.join([arguments, *kept])})")
        return replace(self, request=request, setup=(*self.setup, self.statement))


def request_in(source: str) -> ast.Call:
    request = ast.parse(source, mode="eval").body
    assert isinstance(request, ast.Call)
    return request


def request_fixture_of(request: ast.Call, path: str, placement: Placement) -> RequestFixture | None:
    """None unless a plain test function sends it, outside any loop or branch."""
    file = placement.suite_file(path)
    owner, test = file.function_at(request.lineno) or (None, None)
    if not isinstance(test, ast.FunctionDef) or not file.is_test(test):
        return None
    setup, statement = _lead_up(file, test.body, request.lineno)
    if statement is None:
        return None
    around = surroundings_of(file, owner, test, placement)
    return RequestFixture(request, tuple(setup), around, file.text_of(statement))


def _lead_up(file: SuiteFile, block: list[ast.stmt], line: int) -> tuple[list[str], ast.stmt | None]:
    """The statements before the line, and the one on it. A `with` around it is entered and left open."""
    for index, statement in enumerate(block):
        if statement.lineno <= line <= (statement.end_lineno or 0):
            before = [file.text_of(step) for step in block[:index] if not _only_checks(step)]
            if isinstance(statement, ast.With) and line >= statement.body[0].lineno:
                inner, found = _lead_up(file, statement.body, line)
                return [*before, f"with {', '.join(map(ast.unparse, statement.items))}:", *inner], found
            return before, None if hasattr(statement, "body") else statement
    return [], None


def _only_checks(statement: ast.stmt) -> bool:
    """A docstring, or an assertion that calls nothing and so prepares nothing."""
    is_inert = not any(isinstance(node, ast.Call | ast.NamedExpr) for node in ast.walk(statement))
    return is_inert and isinstance(statement, ast.Assert | ast.Expr)
