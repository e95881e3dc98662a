"""Turns blobs into modules, through the cache. One loader serves every snapshot of a run."""

import gc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain

from blastradius.model.progress import Progress, silent
from blastradius.storage.cache.store import Cache
from blastradius.storage.cache.word_index import WordIndex
from blastradius.storage.snapshot.tree import Snapshot
from blastradius.syntax.facts.edited import extract_edited
from blastradius.syntax.facts.outline import Outline
from blastradius.syntax.facts.words import words_of
from blastradius.syntax.facts.workers import Workers
from blastradius.syntax.symbols import Module

_BATCH = 400  # files whose bytes are in memory at once
_FEW_EDITED_FILES = 40  # more are extracted sooner in full, side by side
_MOST_KEPT_CHUNKS = 6000  # about 150 MB of syntax trees


class Loader:
    def __init__(self, cache: Cache, progress: Progress = silent) -> None:
        self._cache = cache
        self._progress = progress
        self._workers = Workers()
        self._modules: dict[tuple[str, str], Module] = {}
        # For each path, a version whose text is at hand.
        self._versions: dict[str, Module] = {}

    def close(self) -> None:
        self._workers.close()

    def module(self, snapshot: Snapshot, path: str) -> Module:
        key = path, snapshot.files[path]
        if key not in self._modules:
            self.load(snapshot, [path])
        return self._modules[key]

    def load(self, snapshot: Snapshot, paths: Iterable[str]) -> None:
        """Make these modules ready, extracting those that the cache lacks."""
        missing = []
        for path in paths:
            blob = snapshot.files[path]
            if (path, blob) in self._modules:
                continue
            if encoded := self._cache.load(blob):
                self._add(snapshot, path, encoded)
            else:
                missing.append(path)
        edited = (
            [path for path in missing if path in self._versions] if len(missing) <= _FEW_EDITED_FILES else []
        )
        others = [path for path in missing if path not in edited]
        for path, content, encoded in chain(
            self._extract_edited(snapshot, edited), self._extract(snapshot, others)
        ):
            self._add(snapshot, path, encoded).supply(content)
        for path in snapshot.missing.keys() & missing:
            self._add(snapshot, path, Outline.unreadable(snapshot.missing[path].reason).encode())

    def read_texts(self, snapshot: Snapshot, modules: Sequence[Module]) -> None:
        """Fetch in one exchange with git what would otherwise be fetched file by file."""
        if unread := [module for module in modules if not module.is_read]:
            contents = snapshot.read_many([module.path for module in unread])
            for module, content in zip(unread, contents, strict=True):
                module.supply(content)
        self._versions.update({module.path: module for module in modules})

    def warm(self, snapshot: Snapshot, paths: Iterable[str]) -> None:
        """Fill the cache without keeping anything in memory."""
        missing = [path for path in paths if not self._cache.load(snapshot.files[path])]
        for _ in self._extract(snapshot, missing):
            pass

    def keep_only(self, snapshots: Sequence[Snapshot]) -> None:
        """Forget other versions of files, or all once much is parsed, so that a long run does not grow."""
        self._modules = {
            (path, blob): module
            for (path, blob), module in self._modules.items()
            if any(snapshot.files.get(path) == blob for snapshot in snapshots)
        }
        self._versions = {}
        if sum(module.parsed_chunks for module in self._modules.values()) > _MOST_KEPT_CHUNKS:
            self._modules = {}
            gc.collect()  # the trees hold cycles

    def word_index(self, listings: Sequence[tuple[Snapshot, Mapping[str, str]]]) -> WordIndex:
        """One index over the given files of several snapshots."""

        def read_words(blobs: Sequence[str]) -> Iterator[tuple[str, set[bytes]]]:
            wanted = set(blobs)
            for snapshot, files in listings:
                here = {blob: path for path, blob in files.items() if blob in wanted}
                for path, content in snapshot.read_available(list(here.values())):
                    blob = files[path]
                    wanted.discard(blob)
                    self._progress("Indexing names", len(blobs) - len(wanted), len(blobs))
                    yield blob, words_of(content)

        return WordIndex(self._cache, set().union(*(files.values() for _, files in listings)), read_words)

    def _add(self, snapshot: Snapshot, path: str, encoded: bytes) -> Module:
        module = Module(path, Outline.decode(encoded), partial(snapshot.read, path))
        self._modules[path, snapshot.files[path]] = module
        return module

    def _extract_edited(self, snapshot: Snapshot, paths: Sequence[str]) -> Iterator[tuple[str, bytes, bytes]]:
        for path, content in zip(paths, snapshot.read_many(paths), strict=True):
            earlier = self._versions[path]
            encoded = extract_edited(content, earlier.lines, earlier.outline).encode()
            self._cache.save(snapshot.files[path], encoded)
            yield path, content, encoded

    def _extract(self, snapshot: Snapshot, paths: Sequence[str]) -> Iterator[tuple[str, bytes, bytes]]:
        for first in range(0, len(paths), _BATCH):
            batch = dict(snapshot.read_available(paths[first : first + _BATCH]))
            contents = list(batch.values())
            outlines = self._workers.extract_all(contents, partial(self._report, first, len(paths)))
            for path, content, encoded in zip(batch, contents, outlines, strict=True):
                self._cache.save(snapshot.files[path], encoded)
                yield path, content, encoded

    def _report(self, earlier: int, total: int, done: int) -> None:
        self._progress("Reading files", earlier + done, total)
