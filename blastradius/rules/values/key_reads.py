"""Where dicts are read by a literal key, and which keys a piece of code writes."""

import ast
from collections.abc import Iterable
from typing import NamedTuple

from blastradius.semantic.shapes.results import is_read
from blastradius.syntax.ancestry import chunk_of, parent, symbol_of
from blastradius.syntax.nodes import argument, string_of
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.structure import structure_key


class KeyRead(NamedTuple):
    # The subscript, or the call of `get` or `pop`.
    node: ast.Subscript | ast.Call
    receiver: ast.expr
    key: str

    @property
    def raises(self) -> bool:
        node = self.node
        return isinstance(node, ast.Subscript) or (refers_to(node, ".pop") and len(node.args) == 1)

    @property
    def has_default(self) -> bool:
        return isinstance(self.node, ast.Call) and argument(self.node, "default", 1) is not None

    def companions(self) -> set[str]:
        """The other keys that the same function reads from the same dict."""
        reads = reads_among(chunk_of(self.node).strings)
        alike = [read for read in reads if structure_key(read.receiver) == structure_key(self.receiver)]
        return {read.key for read in alike if symbol_of(read.node) is symbol_of(self.node)} - {self.key}


def reads_among(nodes: Iterable[ast.AST]) -> list[KeyRead]:
    """The reads whose keys are among the nodes."""
    found = []
    for node in nodes:
        key = string_of(node)
        above = parent(node) if key else None
        if key and isinstance(above, ast.Subscript) and above.slice is node:
            if is_read(above):
                found.append(KeyRead(above, above.value, key))
        elif key and isinstance(above, ast.Call) and above.args[:1] == [node]:
            if isinstance(above.func, ast.Attribute) and above.func.attr in ("get", "pop"):
                found.append(KeyRead(above, above.func.value, key))
    return found


def written_keys(nodes: Iterable[ast.AST]) -> list[str]:
    found: list[str | None] = []
    for node in nodes:
        if isinstance(node, ast.Dict):
            found += map(string_of, node.keys)
        elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            found.append(string_of(node.slice))
        elif isinstance(node, ast.Call) and refers_to(node, "builtins.dict", ".update"):
            found += [keyword.arg for keyword in node.keywords]
        elif isinstance(node, ast.Call) and refers_to(node, ".setdefault"):
            found += map(string_of, node.args[:1])
    return list(filter(None, found))
