"""The habits of the project's own tests that new ones follow."""

from __future__ import annotations

import ast
import io
import tokenize
from collections.abc import Iterator

from blastradius.execution.verify.revisions import Revisions

_SAMPLED_FILES = 5


class Style:
    def __init__(self, revisions: Revisions) -> None:
        head, folder = revisions.snapshots["head"], revisions.test_folder
        tests = [path for path in head.files if path.startswith(folder) and path.endswith(".py")]
        text = b"".join(
            head.read_many([test for test in tests if revisions.layout.is_test(test)][:_SAMPLED_FILES])
        )
        self._quote = "'" if text.count(b"('") > text.count(b'("') else '"'
        self._layout = revisions.layout
        self._importer = f"{folder}/test.py".lstrip("/")

    def is_first_party(self, module: str) -> bool:
        return self._layout.is_first_party(module, self._importer)

    def quoted(self, source: str) -> str:
        """With the project's quotes around each simple string."""
        lines = source.split("\n")
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            if token.type != tokenize.STRING or token.start[0] != token.end[0]:
                continue
            prefix = "b" if token.string[0] == "b" else ""
            text = token.string[len(prefix) + 1 : -1]
            (row, start), end = token.start, token.end[1]
            is_nested = "{" in lines[row - 1][:start] and any(
                opening in lines[row - 1] for opening in ('f"', "f'")
            )
            if token.string[len(prefix)] in "'\"" and not {*text} & {*"'\""} and not is_nested:
                written = f"{prefix}{self._quote}{text}{self._quote}"
                lines[row - 1] = lines[row - 1][:start] + written + lines[row - 1][end:]
        return "\n".join(lines)

    def wrapped(self, statement: str, width: int) -> str:
        """A statement that is too long gets the arguments of its largest call on lines of their own."""
        if len(statement) <= width or "\n" in statement or not _is_simple(statement):
            return statement
        calls = [node for node in ast.walk(ast.parse(statement)) if isinstance(node, ast.Call | ast.List)]
        calls = [call for call in calls if len(list(_items(call))) > 1]
        if not calls or "f'" in statement or 'f"' in statement:
            return statement
        items = list(_items(max(calls, key=lambda call: (call.end_col_offset or 0) - call.col_offset)))
        lines = "".join(f"    {ast.unparse(node)},\n" for node in items)
        broken = f"{statement[: items[0].col_offset]}\n{lines}{statement[items[-1].end_col_offset :]}"
        return broken if _means_the_same(broken, statement) else statement


def _is_simple(statement: str) -> bool:
    """Whole, not indented, and with columns that count characters."""
    return statement.isascii() and statement == statement.strip(" :")


def _items(node: ast.Call | ast.List) -> Iterator[ast.expr | ast.keyword]:
    yield from node.args if isinstance(node, ast.Call) else node.elts
    yield from node.keywords if isinstance(node, ast.Call) else ()


def _means_the_same(one: str, other: str) -> bool:
    try:
        return ast.dump(ast.parse(one)) == ast.dump(ast.parse(other))
    except SyntaxError:  # an argument had brackets of its own
        return False
