"""One revision, ready for questions. Nothing is parsed or resolved until a question needs it."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple, Protocol

from blastradius.model.grades import Confidence
from blastradius.model.limits import NO_LIMIT, Limits, Tier
from blastradius.model.settings import Settings
from blastradius.semantic.cuts import Cuts, Kept
from blastradius.semantic.files import Files
from blastradius.semantic.fixtures import Fixtures
from blastradius.semantic.inference.arguments import ArgumentFlow
from blastradius.semantic.inference.calls import held_arguments
from blastradius.semantic.inference.dead_ends import flow_in
from blastradius.semantic.inference.decorators import keeps_signature
from blastradius.semantic.inference.evaluator import FULL_DEPTH, Inference
from blastradius.semantic.inference.values import (
    NONE,
    ClassValue,
    External,
    Function,
    Instance,
    ModuleValue,
    Partial,
    Super,
    Value,
    Values,
)
from blastradius.semantic.layout import Layout, python_files
from blastradius.semantic.library_roots import LibraryRoots
from blastradius.semantic.loader import Loader
from blastradius.semantic.names import Names, symbols_among
from blastradius.semantic.references.links import CONSTRUCTORS
from blastradius.semantic.references.receiver_guessing import is_rare
from blastradius.semantic.references.search import NodeFilter, Search
from blastradius.semantic.references.uses import UNBOUNDED, Budget, Found, Use
from blastradius.storage.cache.word_index import WordIndex
from blastradius.storage.snapshot.environment import Environment
from blastradius.storage.snapshot.tree import Snapshot
from blastradius.syntax.flow import is_for_type_checkers
from blastradius.syntax.flow_graph import FlowGraph
from blastradius.syntax.signatures import RECEIVER, Arguments
from blastradius.syntax.symbols import Module, Symbol

# Enough to follow imports, `self` and local assignments.
SHALLOW = 2


class Callee(NamedTuple):
    """A function that a call runs or, for a class without a written constructor, that class."""

    symbol: Symbol
    confidence: Confidence
    arguments: Arguments
    # What the function was looked up on, or the class that is being built.
    receiver: Instance | ClassValue | None = None


class SecondOpinion(Protocol):
    """A slower analysis that `--deep` asks about `possible` edges."""

    @property
    def unanswered(self) -> int: ...

    def definitions(self, node: ast.Attribute) -> list[Symbol] | None:
        """What the attribute is; None where this analysis cannot tell either."""


class Program:
    def __init__(
        self,
        snapshot: Snapshot,
        blobs: Mapping[str, str],
        settings: Settings,
        loader: Loader,
        index: Callable[[], WordIndex],
        cuts: Cuts,
        libraries: LibraryRoots,
    ) -> None:
        self.cuts = cuts
        self.snapshot = snapshot
        self.settings = settings
        self.files = Files(snapshot, blobs, loader, index, libraries)
        self.layout = Layout(snapshot.files, settings, snapshot, libraries)
        self.pytest = self.layout.pytest
        self.names = Names(self.files, self.layout)
        self.fixtures = Fixtures(self.files, self.layout, self.names, lambda: self.classes)
        flow = ArgumentFlow(self.layout)
        self.inference: Inference = Inference(
            self.files,
            self.names,
            self.fixtures,
            lambda node, depth: flow.passed(self.inference, node, depth),
        )
        self.classes = self.inference.classes
        self.memo: dict[object, tuple[object, list[str]]] = {}
        # The YAML and SQL files that a question needed and that do not parse.
        self.unparsed: set[str] = set()
        self.second_opinion: SecondOpinion | None = None
        # Only `with_libraries` reads its packages: to this program they stay `External`.
        self.environment: Environment | None = None
        self._loader, self._index = loader, index
        self._found: dict[tuple[Symbol, Budget], Found] = {}

    @classmethod
    def of(
        cls,
        snapshots: Sequence[Snapshot],
        settings: Settings,
        loader: Loader,
        limits: Limits = Limits(),
        libraries: Sequence[Snapshot] = (),
    ) -> list[Program]:
        """A program for each snapshot. They share one index, and every file that they have in common.

        Imports go on into the `libraries`, in their order. Users are searched for in the project alone.
        """
        listings = [(snapshot, python_files(snapshot.files, settings)) for snapshot in snapshots]
        index = cache(lambda: loader.word_index(listings))
        cuts, roots = Cuts(limits), LibraryRoots(libraries)
        programs = [
            cls(snapshot, blobs, settings, loader, index, cuts, roots) for snapshot, blobs in listings
        ]
        for earlier, later in pairwise(programs):
            later.layout.earlier = earlier.layout
        return programs

    def with_libraries(self, libraries: Sequence[Snapshot]) -> Program:
        """The same revision, with the same symbols and nodes, whose imports go on into these trees."""
        roots = LibraryRoots(libraries)
        return Program(
            self.snapshot, self.files.blobs, self.settings, self._loader, self._index, self.cuts, roots
        )

    def module(self, path: str) -> Module | None:
        return self.files.module(path) if path in self.files else None

    def symbol(self, symbol_id: str) -> Symbol | None:
        path, _, qualname = symbol_id.rpartition("::")
        module = self.module(path)
        return module.symbol(qualname) if module else None

    def is_test(self, symbol: Symbol) -> bool:
        """Whether the symbol is test code of any kind."""
        return self.layout.is_test(symbol.path)

    def dotted_name(self, symbol: Symbol) -> str:
        module = self.layout.module_name(symbol.path)
        return f"{module}.{symbol.qualname}" if symbol.main else module

    def search(self, symbol: Symbol, budget: Budget = UNBOUNDED) -> Found:
        if (symbol, budget) not in self._found:
            self._found[symbol, budget] = self._search(symbol, budget)
        return self._found[symbol, budget]

    def uses_within(self, symbol: Symbol, tier: Tier, in_tests: bool = False) -> Kept[Use]:
        """The nearest uses, in as many files as the tier allows. A cut is recorded."""
        files = self.cuts.limits.of(tier)
        test_files = max(2, files // 4) if in_tests else 0
        budget = (
            UNBOUNDED
            if files == NO_LIMIT and in_tests
            else Budget(files, 2 * files, test_files, 3 * test_files)
        )
        found = self.search(symbol, budget)
        if found.unsearched:
            self.cuts.record(f"users of {symbol.qualname}")
        return Kept(found.uses, bool(found.unsearched))

    def uses(self, symbol: Symbol, wanted: NodeFilter | None = None) -> list[Use]:
        """Every use in the repository. `wanted` skips places by their syntax, before the costly part."""
        found = self.search(symbol) if wanted is None else self._search(symbol, UNBOUNDED, wanted)
        if found.unsearched:
            self.cuts.record(f"places that get {symbol.qualname} as a value")
        return found.uses

    def subclasses_within(self, cls: Symbol, tier: Tier) -> Kept[Symbol]:
        """The nearest subclasses, in as many files as the tier allows. A cut is recorded."""
        found = self.classes.subclasses(cls, self.cuts.limits.of(tier))
        if found.is_cut:
            self.cuts.record(f"subclasses of {cls.qualname}")
        return found

    def values(self, node: ast.expr, depth: int = FULL_DEPTH) -> Values:
        """What the expression may be. An unannotated parameter is unknown: only `uses` asks callers."""
        return self.inference.plain.values(node, depth)

    def flow(self, node: ast.AST) -> FlowGraph:
        """The control flow around the node, for `syntax.flow`, with the project's dead ends."""
        return flow_in(self.inference.plain, node)

    def outside_names(self, node: ast.expr, depth: int = SHALLOW) -> list[str]:
        """How the expression is reached from outside the repository, as in `flask.Flask().route`."""
        return [value.name for value in self.values(node, depth) if isinstance(value, External)]

    def named(self, node: ast.expr, depth: int = SHALLOW) -> list[Symbol]:
        """The functions, classes, constants or fields that a name or an attribute stands for."""
        if isinstance(node, ast.Name):
            return symbols_among(self.inference.referents(node))
        if not isinstance(node, ast.Attribute):
            return []
        found: list[Symbol | None] = []
        for receiver in self.values(node.value, depth):
            if isinstance(receiver, ModuleValue):
                found += symbols_among(self.names.member(receiver, node.attr))
            elif isinstance(receiver, Instance | ClassValue):
                found.append(self.classes.lookup(receiver.symbol, node.attr))
            elif isinstance(receiver, Super):
                found.append(self.classes.lookup(receiver.receiver.symbol, node.attr, receiver.after))
        return list(dict.fromkeys(filter(None, found)))

    def callees(self, call: ast.Call, depth: int = FULL_DEPTH) -> list[Callee]:
        """What the call resolves to, overrides aside. `certain` means that it can be nothing but these."""
        values = [value for value in self.values(call.func, depth) if value is not NONE]
        found = [self.callees_of(value, Arguments.of(call)) for value in values]
        confidence: Confidence = "certain" if all(found) else "likely"
        callees = {callee.symbol: callee for several in found for callee in several}
        return [
            callee if callee.confidence != "certain" else callee._replace(confidence=confidence)
            for callee in callees.values()
        ]

    def keeps_signature(self, symbol: Symbol) -> bool:
        """Whether it is called as it is written: no stub for type checkers, and no decorator in the way."""
        if symbol.main and symbol.main.conditional and symbol.node and is_for_type_checkers(symbol.node):
            return False
        return not symbol.decorators or keeps_signature(self.inference, symbol)

    def is_rare_name(self, name: str) -> bool:
        return is_rare(self.files, name)

    def is_unique_name(self, name: str) -> bool:
        return self.is_rare_name(name) and len(self.files.definitions(name)) <= 1

    def _search(self, symbol: Symbol, budget: Budget, wanted: NodeFilter | None = None) -> Found:
        inference = self.inference if budget.asks_callers else self.inference.plain
        found = Search(inference, self.layout, symbol, budget, FULL_DEPTH, wanted, self.cuts.limits).run()
        if self.second_opinion:
            return found._replace(uses=[*filter(None, map(self._reconsidered, found.uses))])
        return found

    def _reconsidered(self, use: Use) -> Use | None:
        if use.confidence != "possible" or not isinstance(use.node, ast.Attribute) or not self.second_opinion:
            return use
        named = self.second_opinion.definitions(use.node)
        if named is None:
            return use
        fits = any(
            definition is use.target or definition in self.classes.overridden(use.target)
            for definition in named
        )
        if fits:
            return use._replace(confidence="likely")
        return use if any(use.target in self.classes.overridden(definition) for definition in named) else None

    def callees_of(self, value: Value, arguments: Arguments) -> list[Callee]:
        """What calling one value with these arguments runs."""
        if isinstance(value, Partial):
            return self.callees_of(value.target, arguments.after(Arguments.of(value.call, skip=1)))
        if isinstance(value, Function):
            return [Callee(value.symbol, "certain", arguments.after(held_arguments(value)), value.receiver)]
        if not isinstance(value, ClassValue | Instance):
            return []
        names = CONSTRUCTORS if isinstance(value, ClassValue) else ("__call__",)
        methods = [definition for name in names if (definition := self.classes.lookup(value.symbol, name))]
        if not methods and isinstance(value, ClassValue):
            return [Callee(value.symbol, "certain", arguments.after(RECEIVER), value)]
        return [
            Callee(
                method,
                "likely" if self.classes.may_be_shadowed(value.symbol, method) else "certain",
                arguments.after(RECEIVER),
                value,
            )
            for method in methods
        ]
