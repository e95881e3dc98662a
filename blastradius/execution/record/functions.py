"""Which function each line of a file belongs to, and on which lines one keeps a result for later calls."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.syntax.nodes import (
    FunctionNode,
    dotted,
    first_line,
    last_name,
    string_of,
    targets_of,
    uncalled,
)

_REMEMBERS = re.compile(r"cache|memo|lazy|once|singleton|reify", re.IGNORECASE)
_OF_ONE_INSTANCE = re.compile(r"property|reify|attr", re.IGNORECASE)
_STORING_METHODS = ("setdefault", "set", "get_or_set")


class Store(NamedTuple):
    line: int
    # The value lasts as long as one object does, and not as long as the process.
    is_on_instance: bool
    # A decorator keeps the result, so a call that finds it there runs no line of the function.
    is_around: bool = False


class Functions:
    def __init__(self, tree: ast.Module) -> None:
        self.by_line: dict[int, str] = {}
        self.stores: dict[str, list[Store]] = {}
        # Lines that also run when the function is only defined.
        self.shared_lines: set[int] = set()
        for qualname, function in _definitions(tree, ""):
            body = [statement for statement in function.body if not _is_docstring(statement)]
            if not body:  # Python versions differ in whether its call shows at all
                continue
            first = first_line(body[0])
            self.by_line.update(dict.fromkeys(range(first, (function.end_lineno or first) + 1), qualname))
            self.stores.setdefault(qualname, []).extend(_stores(function, first))
            if first == function.lineno:
                self.shared_lines.add(first)


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and string_of(statement.value) is not None


def _definitions(node: ast.AST, prefix: str) -> Iterator[tuple[str, FunctionNode]]:
    """Outer functions first."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, FunctionNode):
            yield prefix + child.name, child
        if isinstance(child, FunctionNode | ast.ClassDef):
            yield from _definitions(child, f"{prefix}{child.name}.")
        elif not isinstance(child, ast.expr):
            yield from _definitions(child, prefix)


def _stores(function: FunctionNode, first: int) -> Iterator[Store]:
    """Writes to a place that outlasts the call, and that the function also reads."""
    for name in (last_name(uncalled(decorator)) for decorator in function.decorator_list):
        if _REMEMBERS.search(name):
            yield Store(first, bool(_OF_ONE_INSTANCE.search(name)), is_around=True)
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    written = [(place, node) for node in nodes for place in _written_by(node)]
    if not written:
        return
    outer = {name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}
    local = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    local |= {node.name for node in nodes if isinstance(node, ast.ExceptHandler) and node.name}
    local |= {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)} - {"self", "cls"}
    places = {place for place, _ in written}
    read = {
        dotted(node)
        for node in nodes
        if isinstance(getattr(node, "ctx", None), ast.Load) and node not in places
    }
    returns = any(isinstance(node, ast.Return) and node.value for node in nodes)
    for place, node in written:
        name = dotted(place)
        root = name.partition(".")[0]
        is_read = name in read or isinstance(node, ast.Call)
        if name and is_read and root not in local - outer and (returns or root != "self"):
            yield Store(getattr(node, "lineno", first), root == "self")


def _written_by(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return [place.value if isinstance(place, ast.Subscript) else place for place in targets_of(node)]
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return [node.func.value] if node.func.attr in _STORING_METHODS and len(node.args) > 1 else []
    return []
