"""Where a symbol can be named: the files and pieces worth parsing, nearest first, within a budget."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from blastradius.semantic.files import Files
from blastradius.semantic.inference.attributes import NEAREST_SUBCLASS_FILES
from blastradius.semantic.layout import Layout, shared_depth, stem_of
from blastradius.semantic.references.uses import UNBOUNDED, Budget
from blastradius.syntax.chunks import Piece
from blastradius.syntax.facts.words import Spelled
from blastradius.syntax.symbols import Module, Symbol

_FEW_FILES = 24  # below this, narrowing the list costs more than reading it
_BATCH = 12
_IN_ATTRIBUTE_OR_STRING = ".\"'"


class Candidates:
    """One search's view of the files. It keeps count of what the search has spent."""

    def __init__(self, files: Files, layout: Layout, target: Symbol, budget: Budget) -> None:
        self._files = files
        self._layout = layout
        self._target = target
        self._budget = budget
        self._opened: tuple[set[str], set[str]] = set(), set()
        self._pieces: tuple[set[Piece], set[Piece]] = set(), set()
        self._left_out: set[str] = set()

    @property
    def cost(self) -> int:
        return sum(map(len, self._pieces))

    @property
    def unsearched(self) -> int:
        return len(self._left_out)

    @property
    def subclass_files(self) -> int | None:
        """How many files may be opened to find subclasses; None for all."""
        files = self._budget.source_files
        return max(1, min(NEAREST_SUBCLASS_FILES, files // 3)) if files < UNBOUNDED.source_files else None

    def for_member(self, name: str) -> list[Piece]:
        """Pieces that can name a method, field or instance attribute."""
        home = self._target.path
        paths = self._files.holding(name, Spelled.AFTER_DOT, Spelled.AFTER_QUOTE) | {home}
        return self.pieces(
            paths, lambda it: it.pieces_with(name, "" if it.path == home else _IN_ATTRIBUTE_OR_STRING)
        )

    def for_global(self, name: str, home: str) -> list[Piece]:
        """Pieces that can name what the file `home` binds at its top level."""
        holding = self._files.holding
        importers = holding(name, Spelled.IMPORTED)
        starred = holding(name, Spelled.BARE) & holding("*", Spelled.IMPORTED)
        through_module = holding(name, Spelled.AFTER_DOT, Spelled.AFTER_QUOTE)
        if len(through_module) > _FEW_FILES:
            # Such a file must also name a module that has the name: its home, or one that imports it.
            stems = {stem_of(path) for path in (home, *importers, *holding("*", Spelled.IMPORTED))}
            if len(stems) < len(through_module):
                through_module &= frozenset().union(*map(holding, stems))
        return self.pieces(importers | starred | through_module | {home}, lambda it: it.pieces_with(name))

    def pieces(self, paths: Iterable[str], numbers_in: Callable[[Module], list[int]]) -> list[Piece]:
        wanted = frozenset(paths)
        found = [
            it
            for it in self._budget.always
            if it.module.path in wanted and it.number in numbers_in(it.module)
        ]
        ordered = self._nearest_first(wanted)
        for is_test in (False, True):
            found += self._within_budget(
                [it for it in ordered if self._is_test(it) == is_test], is_test, numbers_in
            )
        return list(dict.fromkeys(found))

    def _is_test(self, path: str) -> bool:
        return path != self._target.path and self._layout.is_test(path)

    def _within_budget(
        self, paths: list[str], is_test: bool, numbers_in: Callable[[Module], list[int]]
    ) -> list[Piece]:
        budget, opened, spent = self._budget, self._opened[is_test], self._pieces[is_test]
        most_files = budget.test_files if is_test else budget.source_files
        most_pieces = budget.test_pieces if is_test else budget.source_pieces
        found = []
        for position, path in enumerate(paths):
            if len(spent) >= most_pieces or (len(opened) >= most_files and path not in opened):
                self._left_out.add(path)
                continue
            if position % _BATCH == 0:  # so that a cold cache extracts them side by side
                room = min(most_files - len(opened), most_pieces - len(spent))
                self._files.read_ahead(
                    paths[position : position + (room if room > 1000 else min(room, _BATCH))]
                )
            opened.add(path)
            module = self._files.module(path)
            numbers, room = numbers_in(module), most_pieces - len(spent)
            if len(numbers) > room:
                self._left_out.add(path)
            found += (pieces := [module.piece(number) for number in numbers[:room]])
            spent.update(pieces)
        return found

    def _nearest_first(self, paths: frozenset[str]) -> list[str]:
        target = self._target
        if len(paths) < 3:
            return sorted(paths, key=lambda path: (path != target.path, path))
        related = self._files.holding(target.owner.name if target.owner else stem_of(target.path))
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
