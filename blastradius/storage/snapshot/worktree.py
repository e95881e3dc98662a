"""The working tree as a snapshot. git names the files whose stat data moved, and only those are read."""

from __future__ import annotations

import hashlib
import os
import stat
from collections.abc import Callable, Iterator
from functools import partial

from blastradius.model.errors import BlastradiusError
from blastradius.model.limits import MAX_FILE_BYTES
from blastradius.model.report import Notice, Skipped
from blastradius.storage.snapshot.blobs import BlobReader
from blastradius.storage.snapshot.disk import Disk
from blastradius.storage.snapshot.git import Git
from blastradius.storage.snapshot.listing import (
    EXECUTABLE,
    RAW_DIFF,
    REGULAR,
    SUBMODULE,
    SYMLINK,
    Entry,
    Listing,
    parse_differences,
    path_text,
)
from blastradius.storage.snapshot.location import Location
from blastradius.storage.snapshot.tree import CUT_BYTES, Reader, Snapshot, blob_id, layered
from blastradius.storage.snapshot.wording import some_of

# Edited files are kept in memory up to this total, so that a later edit cannot part bytes from their id.
_KEPT_BYTES = 64 * 2**20
# A new file above this size is not read to get an id, unless its facts will be cached under that id.
_HASHED_DATA_BYTES = 2**18
_SOURCE_SUFFIXES = (".py", ".pyi", ".pyw", ".ipynb")
_ENVIRONMENT_MARKS = (b"/pyvenv.cfg", b"/conda-meta/history")
_FALSE = ("false", "no", "off", "0", "")


def scan(
    git: Git, blobs: BlobReader, location: Location, tree: str, listed: Callable[[], Listing]
) -> Snapshot:
    """The working tree, as what differs from `tree`. `listed` lists that tree while git is looking."""
    with git.start("ls-files", "-z", "--others", "--exclude-standard", "--exclude=__pycache__/") as untracked:
        settings = git.settings()
        # git compares the content of a file that is as young as the index, and would run its filter to do so.
        filters = [name for name in settings if name.startswith("filter.")]
        with git.start(
            "diff-index", *RAW_DIFF, "--ignore-submodules=dirty", tree, "--", blanked=filters
        ) as moved:
            found = _Scan(git, location, listed(), settings)
            for name, _, entry in parse_differences(moved.output()):
                found.add_tracked(name, entry)
        found.add_untracked(untracked.output().split(b"\0")[:-1])
    found.convert_line_endings()
    return found.snapshot(blobs)


class _Scan:
    def __init__(self, git: Git, location: Location, anchor: Listing, settings: dict[str, str]) -> None:
        self._git = git
        self._location = location
        self._anchor = anchor
        self._settings = settings
        self._disk = Disk(location.root)
        self._entries: dict[str, Entry | None] = {}
        self._on_disk: dict[str, str] = {}  # path -> its name for the operating system
        self._kept: dict[str, bytes] = {}
        self._room = _KEPT_BYTES
        self._unhashed: set[str] = set()
        self._with_crlf: dict[str, Entry] = {}  # path -> its entry if git converts its line endings
        self._converted: set[str] = set()
        self._notices: list[Notice] = []
        self._skipped: list[Skipped] = []

    def add_tracked(self, name: bytes, entry: Entry | None) -> None:
        if entry is None or entry.id.strip("0") or entry.mode == SUBMODULE:
            self._entries[path_text(name)] = entry
        else:
            self._add(name, entry.mode)

    def add_untracked(self, names: list[bytes]) -> None:
        environments = tuple(
            name.removesuffix(mark) + b"/"
            for mark in _ENVIRONMENT_MARKS
            for name in names
            if name.endswith(mark)
        )
        nested = [name for name in names if name.endswith(b"/") and not name.startswith(environments)]
        for name in names:
            if not name.endswith(b"/") and not name.startswith(environments):
                self._add(name, None)
        for kind, folders in (("virtual environments", environments), ("git repositories", nested)):
            if folders:
                listed = some_of(sorted(map(path_text, folders)))
                self._notices.append(Notice("info", f"untracked {kind} are left out: {listed}"))

    def convert_line_endings(self) -> None:
        """Where git would store a CRLF file with LF, so does the snapshot."""
        if not self._with_crlf:
            return
        names = b"".join(os.fsencode(self._on_disk[path]) + b"\0" for path in self._with_crlf)
        values = self._git.run("check-attr", "-z", "--stdin", "text", "eol", stdin=names).split(b"\0")[2::3]
        automatic = self._settings.get("core.autocrlf", "false").lower() not in _FALSE
        for (path, entry), text, eol in zip(self._with_crlf.items(), values[::2], values[1::2], strict=True):
            if text != b"unset" and (automatic or text != b"unspecified" or eol in (b"lf", b"crlf")):
                self._entries[path] = entry
                self._converted.add(path)

    def snapshot(self, blobs: BlobReader) -> Snapshot:
        changed = {path: entry for path, entry in self._entries.items() if entry != self._anchor.entry(path)}
        unstored = changed.keys() & self._on_disk.keys()

        def reader(limit: int | None) -> Reader:
            stored = partial(blobs.read, limit=limit)
            return layered(unstored.__contains__, partial(self._read, limit=limit), stored)

        return Snapshot(
            "working tree",
            self._anchor.updated(changed),
            reader(CUT_BYTES),
            whole_reader=reader(None),
            notices=tuple(self._notices),
            skipped=tuple(self._skipped),
        )

    def _add(self, raw_name: bytes, mode: str | None) -> None:
        path, name = path_text(raw_name), os.fsdecode(raw_name)
        try:
            self._entries[path] = self._examine(path, name, mode)
        except FileNotFoundError:
            self._entries[path] = None
        except OSError as error:
            self._entries.pop(path, None)
            self._skipped.append(Skipped(path, f"the working file cannot be read: {error.strerror}"))
        else:
            self._on_disk[path] = name

    def _examine(self, path: str, name: str, mode: str | None) -> Entry | None:
        status = self._disk.status(name)
        if status is None:
            return None
        if stat.S_ISLNK(status.st_mode):
            self._kept[path] = self._disk.link_target(name)
            return Entry(SYMLINK, self._id(self._kept[path]))
        if not stat.S_ISREG(status.st_mode):
            return None
        mode = mode or (EXECUTABLE if status.st_mode & stat.S_IXUSR else REGULAR)
        worth_hashing = MAX_FILE_BYTES if path.endswith(_SOURCE_SUFFIXES) else _HASHED_DATA_BYTES
        if status.st_size > worth_hashing and path not in self._anchor.files:
            self._unhashed.add(path)
            return Entry(mode, self._id(f"\0{path}\0{status.st_size}\0{status.st_mtime_ns}".encode()))
        if status.st_size > MAX_FILE_BYTES:
            self._unhashed.add(path)
            return Entry(mode, self._streamed_id(name, status.st_size))
        content = self._disk.read(name, CUT_BYTES)
        return None if content is None else self._hashed(path, mode, content)

    def _hashed(self, path: str, mode: str, content: bytes) -> Entry:
        blob = self._id(content)
        if blob == self._anchor.files.get(path):
            return Entry(mode, blob)
        if len(content) <= self._room:
            self._kept[path] = content
            self._room -= len(content)
        if b"\r\n" in content and b"\0" not in content:
            self._with_crlf[path] = Entry(mode, self._id(_with_lf(content)))
        return Entry(mode, blob)

    def _read(self, path: str, blob: str, limit: int | None) -> bytes:
        content = self._kept.get(path)
        if content is None:
            try:
                content = Disk(self._location.root).read(self._on_disk[path], limit)
            except OSError as error:
                raise BlastradiusError(f"cannot read {path}: {error.strerror}.") from error
        if content is not None and path in self._converted:
            content = _with_lf(content)
        if content is None or not (path in self._kept or path in self._unhashed or self._id(content) == blob):
            raise BlastradiusError(f"{path} changed while it was being analyzed. Run the command again.")
        return content

    def _id(self, content: bytes) -> str:
        return blob_id(content, self._location.algorithm)

    def _streamed_id(self, name: str, size: int) -> str:
        digest = hashlib.new(self._location.algorithm, b"blob %d\0" % size)
        for chunk in self._chunks(name):
            digest.update(chunk)
        return digest.hexdigest()

    def _chunks(self, name: str) -> Iterator[bytes]:
        file = self._disk.open(name)
        if file is None:
            raise FileNotFoundError(name)
        with file:
            yield from iter(partial(file.read, 2**20), b"")


def _with_lf(content: bytes) -> bytes:
    return content.replace(b"\r\n", b"\n")
