"""The Python files of one revision: by path, and by the words that they hold."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

from blastradius.semantic.library_roots import LibraryRoots
from blastradius.semantic.loader import Loader
from blastradius.storage.cache.word_index import WordIndex
from blastradius.storage.snapshot.tree import Snapshot
from blastradius.syntax.facts.outline import Outline
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.symbols import Module, Symbol

_IN_ANY_SPELLING = WordContext.BARE, WordContext.AFTER_DOT, WordContext.AFTER_QUOTE
_NOWHERE = frozenset[str]()


class Files:
    """A library's file can be had by its path, but `blobs` and the searches by word hold only the project."""

    def __init__(
        self,
        snapshot: Snapshot,
        blobs: Mapping[str, str],
        loader: Loader,
        index: Callable[[], WordIndex],
        libraries: LibraryRoots,
    ) -> None:
        self.blobs = blobs
        # Files that a question needed and that could not be read, or not in full, with the reason.
        self.unreadable: dict[str, str] = {}
        self._snapshot = snapshot
        self._libraries = libraries
        self._loader = loader
        self._index = index
        self._modules: dict[str, Module] = {}
        self._others: dict[str, Module] = {}
        self._containing: dict[tuple[object, ...], frozenset[str]] = {}

    def __contains__(self, path: str) -> bool:
        return path in self.blobs or path in self._libraries

    def module(self, path: str) -> Module:
        if path not in self._modules:
            module = self._modules[path] = self._loader.module(
                self._libraries.holding(path) or self._snapshot, path
            )
            if reason := module.outline.problem or module.outline.caveat:
                self.unreadable[path] = reason
        return self._modules[path]

    def any_file(self, path: str) -> Module:
        """Like `module`, but a file that is not Python comes too: as a text that defines nothing."""
        if path in self:
            return self.module(path)
        if path not in self._others:
            self._others[path] = Module(path, Outline.unreadable(""), bytes)
            self._others[path].text = as_text(self._snapshot.read(path))
        return self._others[path]

    def modules(self, paths: Iterable[str]) -> list[Module]:
        wanted = list(paths)
        if new := [path for path in wanted if path not in self._modules and path in self.blobs]:
            self._loader.load(self._snapshot, new)
        return [self.module(path) for path in wanted]

    def read_ahead(self, paths: Iterable[str]) -> list[Module]:
        """The project's files among these, for one who is about to search their text."""
        modules = self.modules([path for path in paths if path in self.blobs])
        self._loader.read_texts(self._snapshot, modules)
        return modules

    def containing(self, name: str, *spellings: WordContext) -> frozenset[str]:
        """The paths whose text has the name in one of these spellings; by default, in any."""
        key = name, *spellings
        if (found := self._containing.get(key)) is None:
            paths, index = self._paths_by_blob, self._index()
            words = [spelled.word(name) for spelled in spellings or _IN_ANY_SPELLING]
            holders = [
                path for word in words for blob in index.blobs_with(word) for path in paths.get(blob, ())
            ]
            found = self._containing[key] = frozenset(holders) if holders else _NOWHERE
        return found

    def definitions(self, name: str) -> list[Symbol]:
        """Every function, method and class of this name."""
        modules = self.modules(sorted(self.containing(name, WordContext.DEFINED)))
        return [
            symbol
            for module in modules
            for symbol in module.named(name)
            if symbol.kind in ("function", "class")
        ]

    @cached_property
    def _paths_by_blob(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path, blob in self.blobs.items():
            paths.setdefault(blob, []).append(path)
        return paths


def as_text(content: bytes) -> str:
    """A file that is not Python: without a byte order mark, and with line feeds alone."""
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
