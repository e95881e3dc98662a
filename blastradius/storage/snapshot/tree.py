"""The snapshot type that commits, the index, the working tree, patches and test text all yield."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from blastradius.model.errors import BlastradiusError
from blastradius.model.limits import MAX_FILE_BYTES
from blastradius.model.report import MergedLines, Notice, Skipped
from blastradius.storage.snapshot.listing import EXECUTABLE, REGULAR, Entry, Listing

# Yields the bytes of each (path, blob id), in the order asked.
Reader = Callable[[Sequence[tuple[str, str]]], Iterator[bytes]]

# One byte past the limit is enough to tell that a file is too large.
CUT_BYTES = MAX_FILE_BYTES + 1


class _Missing(bytes):
    """Empty, but told from an empty file by its identity."""


# What a reader yields for a blob that git cannot supply.
MISSING = _Missing()
_MEND_REPOSITORY = "Check the repository with `git fsck`, or clone it again."


def blob_id(content: bytes, algorithm: str = "sha1") -> str:
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(content), content)).hexdigest()


class Snapshot:
    """The regular files of one revision. Equal blob ids mean equal bytes.

    `executables` is a subset of `files`. `symlinks` and `submodules` map paths outside `files` to ids.
    `notices` and `skipped` say what was left out while the snapshot was taken.
    """

    def __init__(
        self,
        label: str,
        files: Mapping[str, str] | Listing,
        reader: Reader,
        commit: str | None = None,
        *,
        whole_reader: Reader | None = None,
        notices: tuple[Notice, ...] = (),
        skipped: tuple[Skipped, ...] = (),
    ) -> None:
        self.label = label
        self.listing = files if isinstance(files, Listing) else Listing(files)
        self.files = self.listing.files
        self.executables = self.listing.executables
        self.symlinks = self.listing.symlinks
        self.submodules = self.listing.submodules
        self.commit = commit
        self.notices = notices
        self.skipped = skipped
        # Files that `read_available` could not supply.
        self.missing: dict[str, Skipped] = {}
        self._reader = reader
        self._whole_reader = whole_reader or reader

    @classmethod
    def of(cls, contents: Mapping[str, bytes], label: str = "memory") -> Snapshot:
        files = {path: blob_id(content) for path, content in contents.items()}
        return cls(label, files, lambda wanted: (contents[path] for path, _ in wanted))

    def read(self, path: str, *, whole: bool = False) -> bytes:
        (content,) = self.read_many([path], whole=whole)
        return content

    def read_many(self, paths: Sequence[str], *, whole: bool = False) -> Iterator[bytes]:
        """A file over MAX_FILE_BYTES may come cut one byte past that limit. To copy files, pass `whole`."""
        reader = self._whole_reader if whole else self._reader
        for path, content in zip(paths, reader([(path, self.files[path]) for path in paths]), strict=True):
            if content is MISSING:
                raise BlastradiusError(
                    f"git cannot read {path} (blob {self.files[path][:12]}). {_MEND_REPOSITORY}"
                )
            yield content

    def read_available(self, paths: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        """For searches: a file whose blob git lacks is left out, and noted in `missing`."""
        for path, content in zip(
            paths, self._reader([(path, self.files[path]) for path in paths]), strict=True
        ):
            if content is MISSING:
                self.missing[path] = Skipped(path, f"git lacks its content. {_MEND_REPOSITORY}")
            else:
                yield path, content

    def read_link(self, path: str) -> str:
        """Where a symlink points, as written: it may lead outside the repository."""
        (target,) = self._reader([(path, self.symlinks[path])])
        return os.fsdecode(target)

    def mounted(self, folder: str) -> Snapshot:
        """The same files, with the folder before each path."""

        def reader(wanted: Sequence[tuple[str, str]]) -> Iterator[bytes]:
            return self._reader([(path[len(folder) + 1 :], blob) for path, blob in wanted])

        return Snapshot(self.label, {f"{folder}/{path}": blob for path, blob in self.files.items()}, reader)

    def overlaid(
        self, contents: Mapping[str, bytes | None], label: str, modes: Mapping[str, str] | None = None
    ) -> Snapshot:
        """This snapshot with some files replaced, added or, where the content is None, deleted."""
        algorithm = "sha256" if len(next(iter(self.files.values()), "")) == 64 else "sha1"
        laid = {path: content for path, content in contents.items() if content is not None}
        entries: dict[str, Entry | None] = dict.fromkeys(contents)
        for path, content in laid.items():
            mode = (modes or {}).get(path) or (EXECUTABLE if path in self.executables else REGULAR)
            entries[path] = Entry(mode, blob_id(content, algorithm))

        def above(below: Reader) -> Reader:
            return layered(laid.__contains__, lambda path, _: laid[path], below)

        return Snapshot(
            label,
            self.listing.updated(entries),
            above(self._reader),
            whole_reader=above(self._whole_reader),
            notices=self.notices,
            skipped=self.skipped,
        )


def layered(holds: Callable[[str], bool], read: Callable[[str, str], bytes], below: Reader) -> Reader:
    """A reader that serves some paths itself and asks the reader below for all others at once."""

    def reader(wanted: Sequence[tuple[str, str]]) -> Iterator[bytes]:
        others = below([(path, blob) for path, blob in wanted if not holds(path)])
        return (read(path, blob) if holds(path) else next(others) for path, blob in wanted)

    return reader


def differing_paths(base: Mapping[str, str], head: Mapping[str, str]) -> list[str]:
    if base is head:
        return []
    before = base.get
    added_or_edited = [path for path, blob in head.items() if before(path) != blob]
    return sorted(added_or_edited + [path for path in base if path not in head])


@dataclass(frozen=True)
class Comparison:
    """The two sides of a change, and what could not be seen while they were gathered."""

    base: Snapshot
    head: Snapshot
    notices: tuple[Notice, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    # Where the head is a merge: which commit holds each line of the file at a path.
    origins: Callable[[str], Iterator[MergedLines]] | None = None

    def changed_paths(self) -> list[str]:
        return list(self._changed_paths)

    @cached_property
    def _changed_paths(self) -> list[str]:
        return differing_paths(self.base.files, self.head.files)
