"""A chunk of a file, parsed on demand: one function, one class head, or one statement outside functions.

Every node learns its parent and its chunk, so a node alone is enough to ask about. That also means that
these trees must not be changed or deep-copied.
"""

from __future__ import annotations

import ast
from functools import cached_property
from typing import TYPE_CHECKING, Any

from blastradius.syntax.facts.source import UnreadableError, parse, parse_from
from blastradius.syntax.nodes import first_line, start
from blastradius.syntax.operators import implicit_calls

if TYPE_CHECKING:
    from blastradius.syntax.flow_graph import FlowGraph
    from blastradius.syntax.symbols import Module

_NOT_NODES = {"ctx", "op", "ops", "id", "attr", "arg", "asname", "module", "level", "kind", "type_comment"}
_NOT_NODES |= {"simple", "is_async", "conversion", "kwd_attrs", "rest", "tag", "lineno", "str", "is_lazy"}
_NAME_FIELDS: dict[type, str] = {
    ast.Attribute: "attr",
    ast.arg: "arg",
    ast.FunctionDef: "name",
    ast.AsyncFunctionDef: "name",
    ast.ClassDef: "name",
    ast.ExceptHandler: "name",
    ast.MatchAs: "name",
    ast.MatchStar: "name",
    ast.MatchMapping: "rest",
}
_child_fields: dict[type, tuple[str, ...]] = {ast.Global: (), ast.Nonlocal: (), ast.MatchSingleton: ()}


def _fields_of(kind: type[ast.AST]) -> tuple[str, ...]:
    skipped = _NOT_NODES if kind.__name__ == "TypeAlias" else _NOT_NODES | {"name"}
    _child_fields[kind] = tuple(field for field in kind._fields if field not in skipped)
    return _child_fields[kind]


class Chunk:
    def __init__(self, module: Module, number: int) -> None:
        outline = module.outline
        self.module = module
        self.number = number
        self.first_line = outline.chunk_ends[number - 1] + 1 if number else 1
        self.last_line = outline.chunk_ends[number]
        self.scope = module.existing(outline.chunk_scopes[number] or module.scope.qualname)
        self.is_class_head = number in outline.class_heads
        self.statements = self._parse()
        # Names, attributes, parameters, definitions, imports and `global` statements, by the name they spell.
        self.named: dict[str, list[ast.AST]] = {}
        self.strings: list[ast.Constant] = []
        # What `scopes.local_bindings` has worked out, by name and scope.
        self.bindings: dict[tuple[str, ast.AST | None], list[ast.AST]] = {}
        # What `flow.flow_around` has built.
        self.flows: dict[tuple[ast.AST | None, frozenset[ast.Call]], FlowGraph] = {}
        self.nodes = self._link(list(self.statements))

    @cached_property
    def has_match(self) -> bool:
        return ast.Match in map(type, self.nodes)

    @cached_property
    def operands(self) -> dict[str, list[ast.expr]]:
        """By special method (`len` for `__len__`): the expressions that it may be called on, unnamed."""
        found: dict[str, list[ast.expr]] = {}
        for node in self.nodes:
            for operand, called in implicit_calls(node) if type(node) is not ast.Name else ():
                for name in called if type(operand) is not ast.Constant else ():
                    found.setdefault(name, []).append(operand)
        return found

    def strings_ending(self, name: str) -> list[ast.Constant]:
        strings: list[Any] = self.strings
        return [string for string in strings if string.value.endswith(name)]

    def adopt(self, node: ast.AST, parent: ast.AST) -> None:
        """Let a tree that is not in the text, such as a quoted annotation, be asked about as if it were."""
        for above in ast.walk(node):
            ast.copy_location(above, parent)
            vars(above)["_chunk"] = self
            for child in ast.iter_child_nodes(above):
                if child._fields:
                    vars(child)["_parent"] = above
        vars(node)["_parent"] = parent

    def _parse(self) -> list[ast.stmt]:
        text = "\n".join(self.module.parsable_lines[self.first_line - 1 : self.last_line])
        if self.is_class_head:
            text += "\n" + "\t" * 40 + " " * 200 + "pass"
        indented = self.scope is not self.module.scope
        lead = "if 1:\n" if indented else ""  # it keeps the columns
        try:
            body = parse_from(self.first_line - indented, lead + text + "\n").body
        except UnreadableError:
            return self._from_whole_file()
        return body[0].body if indented and isinstance(body[0], ast.If) else body

    def _from_whole_file(self) -> list[ast.stmt]:
        """For the rare chunk that does not parse alone, as after a backslash at the end of a statement."""
        body = parse("\n".join(self.module.parsable_lines)).body
        while around := [
            statement
            for statement in body
            if first_line(statement) < self.first_line <= (statement.end_lineno or 0)
        ]:
            body = getattr(around[0], "body", [])
        statements = [
            statement for statement in body if self.first_line <= first_line(statement) <= self.last_line
        ]
        if self.is_class_head and isinstance(statements[0], ast.ClassDef):
            statements[0].body = []
        return statements

    def _link(self, nodes: list[Any]) -> list[ast.AST]:
        named, add = self.named, nodes.append
        for node in nodes:
            node._parent = None
        for node in nodes:
            node._chunk = self
            kind = type(node)
            if kind is ast.Name:
                named.setdefault(node.id, []).append(node)
                continue
            if kind is ast.Constant:
                if type(node.value) is str:
                    self.strings.append(node)
                continue
            if kind in _NAME_FIELDS:
                if name := getattr(node, _NAME_FIELDS[kind]):
                    named.setdefault(name, []).append(node)
            elif kind is ast.alias:
                for name in dict.fromkeys(filter(None, [*node.name.split("."), node.asname])):
                    named.setdefault(name, []).append(node)
            elif kind is ast.Global or kind is ast.Nonlocal:
                for name in node.names:
                    named.setdefault(name, []).append(node)
            for field in _child_fields[kind] if kind in _child_fields else _fields_of(kind):
                child = getattr(node, field)
                if type(child) is list:
                    for item in child:
                        if item is not None:
                            item._parent = node
                            add(item)
                elif child is not None:
                    child._parent = node
                    add(child)
        for same_name in named.values():
            if len(same_name) > 1:
                same_name.sort(key=start)
        return nodes
