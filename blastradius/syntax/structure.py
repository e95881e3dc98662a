"""Code as it behaves: without positions, comments, docstrings or formatting."""

import ast
import operator
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from blastradius.syntax.nodes import DefinitionNode, is_prose

_IGNORED_FIELDS = {"ctx", "kind", "type_comment", "simple"}
_BLOCK_FIELDS = {"body", "orelse", "finalbody", "handlers", "cases"}
_ANNOTATION_FIELDS = {"annotation", "returns"}
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Pow: operator.pow,
}
_CLAUSES = (ast.stmt, ast.ExceptHandler, ast.match_case)


def structure_key(node: ast.AST | None) -> Hashable:
    """Equal for two nodes that are the same code. `60 * 60` and `3600` are."""
    if node is None:
        return None
    known = vars(node)
    if "_shape" not in known:
        known["_shape"] = _flattened(node, _IGNORED_FIELDS)
    found: Hashable = known["_shape"]
    return found


def head_key(clause: ast.AST, annotated: bool = True) -> Hashable:
    """The shape of a statement or an `except` clause without the statements inside it."""
    if annotated and not hasattr(clause, "body") and not isinstance(clause, ast.Match):
        return structure_key(clause)
    return _flattened(
        clause, _IGNORED_FIELDS if annotated else _IGNORED_FIELDS | _ANNOTATION_FIELDS, _BLOCK_FIELDS
    )


def head_nodes(clause: ast.AST) -> list[ast.AST]:
    """The clause and every node in it, except those of the statements inside it."""
    known = vars(clause)
    if "_head_nodes" not in known:
        found = known["_head_nodes"] = [clause]
        for node in found:
            found += [
                inner
                for inner in ast.iter_child_nodes(node)
                if inner._fields and not isinstance(inner, _CLAUSES)
            ]
    return list(known["_head_nodes"])


def clauses(body: list[ast.stmt]) -> Iterator[tuple[ast.AST, tuple[int, str]]]:
    """Each statement and clause in the order of the text, with its depth and the block that holds it.

    Docstrings are left out, and nested definitions are not entered: they are symbols of their own.
    """
    pending: list[tuple[ast.AST, tuple[int, str]]] = [(statement, (0, "")) for statement in reversed(body)]
    while pending:
        clause, place = pending.pop()
        if not is_prose(clause):
            yield clause, place
        if not isinstance(clause, DefinitionNode):
            for field in ("finalbody", "orelse", "handlers", "cases", "body"):
                pending += [(child, (place[0] + 1, field)) for child in reversed(getattr(clause, field, ()))]


def _flattened(root: ast.AST, ignored: set[str], ignored_at_top: set[str] | None = None) -> Hashable:
    # Flat and without recursion, since expressions can nest more deeply than Python can recurse.
    parts: list[object] = []
    pending: list[object] = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            parts.append(len(node))
            pending += node
        elif not isinstance(node, ast.AST):
            parts.append(node)
        elif isinstance(node, ast.Constant):
            parts.append(repr(node.value))
        elif isinstance(node, ast.BinOp) and (number := _number(node, 6)) is not None:
            parts.append(repr(number))
        else:
            parts.append(type(node).__name__)
            skipped = ignored | ignored_at_top if ignored_at_top and node is root else ignored
            pending += [getattr(node, field, None) for field in node._fields if field not in skipped]
    return tuple(parts)


def _number(node: ast.expr, depth: int) -> int | None:
    if isinstance(node, ast.Constant):
        return node.value if type(node.value) is int and abs(node.value) < 2**64 else None
    if not depth or not isinstance(node, ast.BinOp) or type(node.op) not in _ARITHMETIC:
        return None
    left, right = _number(node.left, depth - 1), _number(node.right, depth - 1)
    if left is None or right is None or (isinstance(node.op, ast.Pow) and not 0 <= right <= 64):
        return None
    number: int = _ARITHMETIC[type(node.op)](left, right)
    return number if abs(number) < 2**128 else None
