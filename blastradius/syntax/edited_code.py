"""The nodes and the text of edited statements, without those of the statements inside them."""

import ast
from collections.abc import Iterable

from blastradius.syntax.ancestry import module_of
from blastradius.syntax.structure import head_nodes


def head_text(clause: ast.AST) -> str:
    """For the cheap test that tells whether an analysis can apply at all."""
    first = getattr(clause, "lineno", 0)
    body = getattr(clause, "body", None)
    last = max(first, body[0].lineno - 1) if body else getattr(clause, "end_lineno", 0)
    return "\n".join(module_of(clause).lines[first - 1 : last]) if first else ""


def nodes_among(clauses: Iterable[ast.AST]) -> list[ast.AST]:
    """The nodes of these statements, without the blocks below them."""
    return [node for clause in clauses for node in head_nodes(clause)]


def calls_among(clauses: Iterable[ast.AST]) -> list[ast.Call]:
    """The calls of these statements, without those in the blocks below them."""
    return [node for node in nodes_among(clauses) if isinstance(node, ast.Call)]
