"""Where a symbol can be named: the files and chunks worth parsing, nearest first, within a budget."""

from collections.abc import Callable, Iterable

from blastradius.model.limits import EVERYWHERE, NEAREST_SUBCLASS_FILES, NO_LIMIT, Reach
from blastradius.semantic.classes import Classes
from blastradius.semantic.files import Files
from blastradius.semantic.layout import Layout, shared_depth, stem_of
from blastradius.semantic.references.uses import Budget
from blastradius.syntax.chunks import Chunk
from blastradius.syntax.facts.words import WordContext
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
        self._chunks: tuple[set[Chunk], set[Chunk]] = set(), set()
        self.left_out: set[str] = set()

    @property
    def cost(self) -> int:
        return sum(map(len, self._chunks))

    @property
    def is_unbounded(self) -> bool:
        """Whether every candidate is taken, so that their order does not matter."""
        return Reach(*self._budget[:4]) == EVERYWHERE

    def family(self, classes: Classes, cls: Symbol) -> list[Symbol]:
        """The class, and as many of its subclasses as go with the budget."""
        files = self._budget.source_files
        found = classes.subclasses(
            cls, max(1, min(NEAREST_SUBCLASS_FILES, files // 3)) if files < NO_LIMIT else None
        )
        if found.is_cut:
            self.left_out.add(cls.path)
        return [cls, *found]

    def for_member(self, name: str) -> list[Chunk]:
        """Chunks that can name a method, field or instance attribute."""
        home = self._target.path
        paths = self._files.containing(name, WordContext.AFTER_DOT, WordContext.AFTER_QUOTE) | {home}
        return self.chunks(
            paths,
            lambda module: module.chunks_with(name, "" if module.path == home else _IN_ATTRIBUTE_OR_STRING),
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

    def chunks(self, paths: Iterable[str], numbers_in: Callable[[Module], list[int]]) -> list[Chunk]:
        wanted = frozenset(path for path in paths if path in self._files.blobs)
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

    def _within_budget(
        self, paths: list[str], is_test: bool, numbers_in: Callable[[Module], list[int]]
    ) -> list[Chunk]:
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
