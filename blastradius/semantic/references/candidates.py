"""Where a symbol can be named: the files and chunks worth parsing, nearest first, within a budget."""

import ast
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

from blastradius.model.limits import EVERYWHERE, NEAREST_SUBCLASS_FILES, NO_LIMIT, Limits
from blastradius.semantic.classes import Classes
from blastradius.semantic.inference.evaluator import Inference
from blastradius.semantic.layout import Layout, shared_depth, stem_of
from blastradius.semantic.references.uses import Budget
from blastradius.syntax.chunks import Chunk
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.scopes import binds
from blastradius.syntax.symbols import Module, Symbol

_FEW_FILES = 24  # below this, narrowing the list costs more than reading it
_BATCH = 12
_IN_ATTRIBUTE_OR_STRING = ".\"'"


T = TypeVar("T")
Numbers = Callable[[Module], Sequence[int]]


class _Gathered(dict[tuple[Hashable, str], tuple[int, list[Any]]]):
    """By question and file: how many chunks were read, and what was found in them."""

    def __init__(self, _: Inference) -> None:
        super().__init__()


class Candidates:
    """One search's view of the files. It keeps count of what the search has spent."""

    def __init__(
        self, inference: Inference, layout: Layout, target: Symbol, budget: Budget, limits: Limits
    ) -> None:
        self._files = inference.files
        self._layout = layout
        self._target = target
        self._budget = budget
        self._opened: tuple[set[str], set[str]] = set(), set()
        self._chunks: tuple[set[Chunk], set[Chunk]] = set(), set()
        self._gathered, self._gathered_cost = inference.shared(_Gathered), 0
        # Whether no limit can cut the search, so that the order of its candidates does not matter.
        self.takes_all = limits.many == NO_LIMIT and budget[:4] == EVERYWHERE
        self.left_out: set[str] = set()

    @property
    def cost(self) -> int:
        return self._gathered_cost + sum(map(len, self._chunks))

    def family(self, classes: Classes, cls: Symbol) -> list[Symbol]:
        """The class, and as many of its subclasses as go with the budget."""
        files = self._budget.source_files
        found = classes.subclasses(
            cls, max(1, min(NEAREST_SUBCLASS_FILES, files // 3)) if files < NO_LIMIT else None
        )
        if found.is_cut:
            self.left_out.add(cls.path)
        return [cls, *found]

    def for_member(self, name: str) -> list[ast.AST]:
        """The places that can name a method, field or instance attribute."""
        home = self._target.path
        return self.gather(
            ("member", name),
            self._files.containing(name, WordContext.AFTER_DOT, WordContext.AFTER_QUOTE) | {home},
            lambda module: module.chunks_with(name, "" if module.path == home else _IN_ATTRIBUTE_OR_STRING),
            lambda chunk: places_in([chunk], name),
        )

    def for_global(self, name: str, home: str) -> list[Chunk]:
        """Chunks that can name what the file `home` binds at its top level."""
        containing = self._files.containing
        importers = containing(name, WordContext.IMPORTED)
        starred = containing(name, WordContext.BARE) & containing("*", WordContext.IMPORTED)
        through_module = containing(name, WordContext.AFTER_DOT, WordContext.AFTER_QUOTE)
        if len(through_module) > _FEW_FILES:
            # Such a file must also name a module that has the name: its home, or one that imports it.
            stems = {stem_of(path) for path in (home, *importers, *containing("*", WordContext.IMPORTED))}
            if len(stems) < len(through_module):
                through_module &= frozenset().union(*map(containing, stems))
        return self.chunks(
            importers | starred | through_module | {home}, lambda module: module.chunks_with(name)
        )

    def gather(
        self,
        question: Hashable,
        paths: frozenset[str],
        numbers_in: Numbers,
        find: Callable[[Chunk], Iterable[T]],
    ) -> list[T]:
        """What `find` gives for the `chunks`. Searches that take all share it, but for the target's file."""
        if not self.takes_all:
            return [item for chunk in self.chunks(paths, numbers_in) for item in find(chunk)]
        home, known = self._target.path, self._gathered
        found = [item for chunk in self.chunks(paths & {home}, numbers_in) for item in find(chunk)]
        others = sorted(paths - {home})
        for module in self._files.read_ahead([path for path in others if (question, path) not in known]):
            chunks = list(map(module.chunk, numbers_in(module)))
            known[question, module.path] = len(chunks), [item for chunk in chunks for item in find(chunk)]
        for path in others:
            cost, items = known.get((question, path), (0, []))
            self._gathered_cost += cost
            found += items
        return found

    def chunks(self, paths: Iterable[str], numbers_in: Numbers) -> list[Chunk]:
        wanted = frozenset(path for path in paths if path in self._files.blobs)
        if self.takes_all:
            modules = self._files.read_ahead(sorted(wanted))
            taken = [module.chunk(number) for module in modules for number in numbers_in(module)]
            self._chunks[0].update(taken)
            return taken
        found = [
            chunk
            for chunk in self._budget.always
            if chunk.module.path in wanted and chunk.number in numbers_in(chunk.module)
        ]
        ordered = self._nearest_first(wanted)
        for is_test in (False, True) if self._budget.test_files else (False,):
            found += self._within_budget(
                [path for path in ordered if self._is_test(path) == is_test], is_test, numbers_in
            )
        return list(dict.fromkeys(found))

    def _is_test(self, path: str) -> bool:
        return path != self._target.path and self._layout.is_test(path)

    def _within_budget(self, paths: list[str], is_test: bool, numbers_in: Numbers) -> list[Chunk]:
        budget, opened, spent = self._budget, self._opened[is_test], self._chunks[is_test]
        most_files = budget.test_files if is_test else budget.source_files
        most_chunks = budget.test_chunks if is_test else budget.source_chunks
        found = []
        for position, path in enumerate(paths):
            if len(spent) >= most_chunks or (len(opened) >= most_files and path not in opened):
                self.left_out.add(path)
                continue
            if position % _BATCH == 0:  # so that a cold cache extracts them side by side
                room = min(most_files - len(opened), most_chunks - len(spent))
                self._files.read_ahead(
                    paths[position : position + (room if room > 1000 else min(room, _BATCH))]
                )
            opened.add(path)
            module = self._files.module(path)
            numbers, room = numbers_in(module), most_chunks - len(spent)
            if len(numbers) > room:
                self.left_out.add(path)
            found += (chunks := [module.chunk(number) for number in numbers[:room]])
            spent.update(chunks)
        return found

    def _nearest_first(self, paths: frozenset[str]) -> list[str]:
        target = self._target
        if len(paths) < 3:
            return sorted(paths, key=lambda path: (path != target.path, path))
        related = self._files.containing(target.owner.name if target.owner else stem_of(target.path))
        stem = stem_of(target.path)
        return sorted(
            paths,
            key=lambda path: (
                path != target.path,
                path not in related,
                -shared_depth(path, target.path),
                stem not in path,
                path,
            ),
        )


def places_in(chunks: Iterable[Chunk], name: str) -> list[ast.AST]:
    """The attributes, imports and reads that spell the name, and the strings that end with it."""
    found: list[ast.AST] = []
    for chunk in chunks:
        for node in chunk.named.get(name, ()):
            kind = type(node)
            if kind is ast.Attribute or kind is ast.alias or (kind is ast.Name and not binds(node, name)):
                found.append(node)
        found += chunk.strings_ending(name)
    return found
