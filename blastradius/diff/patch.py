"""Both revisions and what differs between them: the one thing that a detector is given."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from blastradius.diff.bodies import Alignment
from blastradius.diff.pairing import Pairing
from blastradius.diff.replay import Replay
from blastradius.diff.symbol_change import SymbolChange
from blastradius.model.report import Notice, Silencer
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import ancestors, chunks_of, holder_of, module_of
from blastradius.syntax.nodes import start
from blastradius.syntax.structure import head_key, head_nodes, structure_key
from blastradius.syntax.symbols import Module, Symbol

if TYPE_CHECKING:
    from blastradius.storage.packages.fetcher import Fetcher

N = TypeVar("N", bound=ast.AST)


class Patch:
    """A file that did not change is one `Module` in both programs, with the same symbols and nodes."""

    def __init__(self, base: Program, head: Program, changed_paths: list[str], walks: bool = True) -> None:
        # Whether to look for the change's callers' callers and tests, which an editor does later.
        self.walks = walks
        self.base = base
        self.head = head
        self.settings = head.settings
        # Every file that differs, Python or not.
        self.changed_paths = changed_paths
        # What an analysis could not see, or left out, for the report.
        self.notices: list[Notice] = []
        # What the patch adds that made an analysis lower or drop a finding, for the report.
        self.silencers: list[Silencer] = []
        self.replay: Replay | None = None
        # Set where the user allows downloads.
        self.fetcher: Fetcher | None = None
        self.memo: dict[object, tuple[object, list[str]]] = {}
        self.cuts = head.cuts
        for program in (base, head):
            program.files.read_ahead(path for path in changed_paths if path in program.files)
        pairs = [(base.module(path), head.module(path)) for path in changed_paths]
        # Each changed Python file on both sides. One that cannot be read on either side is left out.
        self.changed_modules: list[tuple[Module | None, Module | None]] = [
            pair
            for pair in pairs
            if any(pair) and not any(module and module.outline.problem for module in pair)
        ]
        self._pairing = Pairing(self.changed_modules, self.cuts)
        self.changes: list[SymbolChange] = self._pairing.changes
        self._by_symbol = {
            symbol: change for change in self.changes for symbol in (change.base, change.head) if symbol
        }
        self._alignments: dict[Symbol, Alignment] = {}

    @cached_property
    def source_changes(self) -> list[SymbolChange]:
        return [change for change in self.changes if not self.head.is_test(change.symbol)]

    @cached_property
    def test_changes(self) -> list[SymbolChange]:
        return [change for change in self.changes if self.head.is_test(change.symbol)]

    def change_of(self, symbol: Symbol) -> SymbolChange | None:
        """For a symbol of either revision."""
        return self._by_symbol.get(symbol)

    def is_in_head(self, module: Module) -> bool:
        return self.head.module(module.path) is module

    def counterpart(self, symbol: Symbol) -> Symbol | None:
        """The same symbol in the other revision, across a move or a rename."""
        if symbol in self._pairing.relocated:
            return self._pairing.relocated[symbol]
        found = (self.base if self.is_in_head(symbol.module) else self.head).symbol(symbol.id)
        return found if found and (found.kind == "import") == (symbol.kind == "import") else None

    def import_in_place_of(self, change: SymbolChange) -> Symbol | None:
        """The head's import under the name of a definition that went, or of the class that held it."""
        if change.head or not change.symbol.main:
            return None
        found = self.head.symbol(f"{change.symbol.path}::{change.symbol.qualname.partition('.')[0]}")
        return found if found and found.kind == "import" else None

    def counterpart_node(self, node: N) -> N | None:
        """The same code in the other revision of the same symbol: the node itself in an unchanged file."""
        module = module_of(node)
        if self.base.module(module.path) is self.head.module(module.path):
            return node
        symbol = holder_of(node)
        other = self.counterpart(symbol)
        if other is None:
            return None
        upward: list[ast.AST] = [node, *(above for _, above in ancestors(node))]
        clause = next(filter(_is_clause, upward))
        if twin := self._alignment(symbol, other).twins.get(clause):
            mine, theirs = head_nodes(clause), head_nodes(twin)
            found = theirs[mine.index(node)] if node in mine and len(mine) == len(theirs) else None
            if isinstance(found, type(node)):
                return found
        if isinstance(node, ast.Name | ast.Constant) or node is clause:
            return None
        wanted = _key(node)
        for candidate in (candidate for chunk in chunks_of(other) for candidate in chunk.nodes):
            if (
                isinstance(candidate, type(node))
                and _key(candidate) == wanted
                and holder_of(candidate) is other
            ):
                return candidate
        return None

    def origins(self, node: N) -> list[N]:
        """A head node's twin or, if it has none, the same code wherever the patch dropped it from."""
        if twin := self.counterpart_node(node):
            return [twin]
        return [old for old in self._dropped_nodes.get(_key(node), ()) if isinstance(old, type(node))]

    def new_nodes(self, *kinds: type[N]) -> Iterator[tuple[SymbolChange, N]]:
        """The nodes of these kinds in the statements that the patch adds or edits, tests included.

        A node may still have `origins`. A new definition's decorators and defaults count; imports at the
        top of a file do not.
        """
        for change in self.changes:
            heads = self._pairing.body(change.head).heads if change.head and change.heads_changed else []
            clauses = [*heads, *(node for node in change.added if holder_of(node) is change.head)]
            found = [node for clause in clauses for node in head_nodes(clause) if isinstance(node, kinds)]
            yield from ((change, node) for node in sorted(found, key=start))

    def _alignment(self, symbol: Symbol, other: Symbol) -> Alignment:
        old, new = (other, symbol) if self.is_in_head(symbol.module) else (symbol, other)
        if new not in self._alignments:
            change = self.change_of(new)
            known = change.alignment if change else None
            self._alignments[new] = known or Alignment(self._pairing.body(old), self._pairing.body(new))
        return self._alignments[new]

    @cached_property
    def _dropped_nodes(self) -> dict[Hashable, list[ast.AST]]:
        found: dict[Hashable, list[ast.AST]] = {}
        for clause in (clause for change in self.changes for clause in change.dropped):
            for node in head_nodes(clause):
                if node is clause or isinstance(node, ast.Call | ast.Attribute | ast.Subscript | ast.Compare):
                    found.setdefault(_key(node), []).append(node)
        return found


def _is_clause(node: ast.AST) -> bool:
    return isinstance(node, ast.stmt | ast.ExceptHandler | ast.match_case)


def _key(node: ast.AST) -> Hashable:
    if isinstance(node, ast.alias):
        statement = next(above for _, above in ancestors(node))
        return node.name, getattr(statement, "module", None), getattr(statement, "level", 0)
    return head_key(node) if _is_clause(node) else structure_key(node)
