"""A symbol's own statements, and how they line up with those of its other revision."""

import ast
from collections.abc import Hashable, Set
from difflib import SequenceMatcher
from functools import cached_property

from blastradius.syntax.ancestry import chunks_of, holder_of, statement_of
from blastradius.syntax.nodes import DefinitionNode, FunctionNode
from blastradius.syntax.structure import clauses, head_key
from blastradius.syntax.symbols import Symbol


class Body:
    """For a module or class: what is neither a definition nor a constant. Imports are kept apart."""

    def __init__(self, symbol: Symbol) -> None:
        self.symbol = symbol
        # The `def` or `class` statements themselves.
        self.heads: list[ast.AST] = []
        self.imports: list[ast.AST] = []
        self.statements: list[ast.AST] = []
        self._places: list[tuple[int, str]] = []
        for clause, place in self._clauses():
            if symbol.kind == "module" and isinstance(clause, ast.Import | ast.ImportFrom):
                self.imports.append(clause)
            else:
                self.statements.append(clause)
                self._places.append(place)

    @cached_property
    def keys(self) -> list[Hashable]:
        return [
            statement.name if isinstance(statement, DefinitionNode) else head_key(statement)
            for statement in self.statements
        ]

    @cached_property
    def shape(self) -> Hashable:
        return tuple(self.keys), tuple(self._places)

    def _clauses(self) -> list[tuple[ast.AST, tuple[int, str]]]:
        symbol = self.symbol
        nodes = [node for binding in symbol.bindings if (node := binding.node)]
        self.heads = [node for node in nodes if isinstance(node, DefinitionNode)]
        if symbol.kind in ("function", "variable"):
            own = [node.body if isinstance(node, FunctionNode) else [statement_of(node)] for node in nodes]
            return list(clauses([statement for block in own for statement in block]))
        blocks = [head.body for head in self.heads if isinstance(head, ast.ClassDef)]
        blocks += [chunk.statements for chunk in chunks_of(symbol) if chunk.scope is symbol]
        return [
            (clause, place)
            for block in blocks
            for clause, place in clauses(block)
            if not isinstance(clause, DefinitionNode) and holder_of(clause) is symbol
        ]


class Alignment:
    """Which statements stayed, which are new and which were dropped."""

    def __init__(self, base: Body, head: Body) -> None:
        self.twins: dict[ast.AST, ast.AST] = {}
        is_long = len(base.keys) * len(head.keys) > 4_000_000
        for match in SequenceMatcher(None, base.keys, head.keys, autojunk=is_long).get_matching_blocks():
            for offset in range(match.size):
                self._pair(base.statements[match.a + offset], head.statements[match.b + offset])
        self.added = [statement for statement in head.statements if statement not in self.twins]
        self.dropped = [statement for statement in base.statements if statement not in self.twins]
        # A statement that only changed its place has a twin too, but still counts as an edit.
        loose: dict[Hashable, list[ast.AST]] = {}
        for old in (*base.heads, *base.imports, *self.dropped):
            loose.setdefault(head_key(old), []).append(old)
        for new in (*head.heads, *head.imports, *self.added):
            if same := loose.get(head_key(new)):
                self._pair(same.pop(0), new)

    def _pair(self, old: ast.AST, new: ast.AST) -> None:
        self.twins[old], self.twins[new] = new, old


def overlap(first: Set[Hashable], second: Set[Hashable]) -> float:
    """The share of their members that two sets have in common."""
    return 2 * len(first & second) / (len(first) + len(second)) if first or second else 1.0
