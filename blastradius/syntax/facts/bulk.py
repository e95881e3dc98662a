"""The limits on how much syntax one file may hold. They depend on the text alone, never on the machine."""

import ast

from blastradius.model.limits import MAX_FILE_MARKS, MAX_NESTING
from blastradius.syntax.facts.outline import UnreadableError
from blastradius.syntax.facts.source import TOO_DEEP

_NESTING_MARKS = [*"+-*/%@&|^<>~.([", "if", "not", "lambda"]
_MARKS = b"\n,;+-*%@&|^<~.([{"


def check_density(content: bytes) -> None:
    """The parser's memory grows with the number of tokens, which the size in bytes does not tell."""
    if len(content) > MAX_FILE_MARKS and len(content) - len(content.translate(None, _MARKS)) > MAX_FILE_MARKS:
        raise UnreadableError(
            f"more than the limit of {MAX_FILE_MARKS:,} lines, commas, brackets and operators"
        )


def check_nesting(statement: ast.stmt, lines: list[str]) -> None:
    """Only a statement whose lines have enough operators to be too deep is walked."""
    text = "".join(lines)
    if len(text) < MAX_NESTING or sum(map(text.count, _NESTING_MARKS)) < MAX_NESTING // 2:
        return
    level: list[ast.AST] = [statement]
    for _ in range(MAX_NESTING):
        level = [child for node in level for child in ast.iter_child_nodes(node) if child._fields]
        if not level:
            return
    raise UnreadableError(TOO_DEEP)
