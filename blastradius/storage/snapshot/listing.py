"""Which paths a revision holds, read from git's NUL-separated plumbing output."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple

REGULAR = "100644"
EXECUTABLE = "100755"
SYMLINK = "120000"
SUBMODULE = "160000"
ABSENT = "000000"

RAW_DIFF = ("--raw", "-r", "-z", "--no-abbrev", "--no-renames", "--no-ext-diff", "--no-textconv")

_NOTHING: Mapping[str, str] = MappingProxyType({})
_SIGNS_OF_ESCAPE = (rb"\.(?i:git)?[/\0]", rb"/[/\0]", rb"\t/")
_ID_COLUMN = len("100644 blob ")


class Entry(NamedTuple):
    mode: str
    id: str


class Difference(NamedTuple):
    """One record of a `--raw` diff. An id of zeros stands for a working file that git has not hashed."""

    name: bytes
    status: str
    entry: Entry | None


class Listing(NamedTuple):
    files: Mapping[str, str]
    executables: frozenset[str] = frozenset()
    symlinks: Mapping[str, str] = _NOTHING
    submodules: Mapping[str, str] = _NOTHING

    def entry(self, path: str) -> Entry | None:
        if path in self.files:
            return Entry(EXECUTABLE if path in self.executables else REGULAR, self.files[path])
        if path in self.symlinks:
            return Entry(SYMLINK, self.symlinks[path])
        return Entry(SUBMODULE, self.submodules[path]) if path in self.submodules else None

    def updated(self, entries: Mapping[str, Entry | None]) -> Listing:
        """A copy with these entries set or, for None, removed."""
        if not entries:
            return self
        files, symlinks, submodules = dict(self.files), dict(self.symlinks), dict(self.submodules)
        executables = set(self.executables - entries.keys())
        grown = False
        for path, entry in entries.items():
            home = entry and {SYMLINK: symlinks, SUBMODULE: submodules}.get(entry.mode, files)
            for other in (files, symlinks, submodules):
                if other is not home:
                    other.pop(path, None)
            if entry and home is not None:
                grown = grown or (home is files and path not in files)
                home[path] = entry.id
                if entry.mode == EXECUTABLE:
                    executables.add(path)
        if grown:  # the order must not depend on which revision this one was derived from
            files = {path: files[path] for path in sorted(files)}
        return Listing(files, frozenset(executables), symlinks, submodules)


def path_text(name: bytes) -> str:
    """Bytes that are not UTF-8 become `\\xNN`, so that every path can be printed and stored."""
    return name.decode("utf-8", "backslashreplace")


def stays_inside(path: str) -> bool:
    """Whether a path names a place in the work tree, and not one above it or in git's own folder."""
    parts = path.replace(os.sep, "/").lower().split("/")
    return {"", ".", "..", ".git"}.isdisjoint(parts) and "\0" not in path and not os.path.splitdrive(path)[0]


def parse_tree(output: bytes) -> Listing:
    """The output of `ls-tree -r -z`. Plain files, nearly all of a tree, are cut at fixed columns."""
    text = path_text(output)
    records = text.split("\0")[:-1]
    if not records:
        return Listing({})
    if _may_escape(output):
        records = [record for record in records if stays_inside(record.partition("\t")[2])]
    tab = _ID_COLUMN + len(text[: text.index("\t")].rpartition(" ")[2])
    files = {record[tab + 1 :]: record[_ID_COLUMN:tab] for record in records if record[1] == "0"}
    unusual: dict[str, dict[str, str]] = {EXECUTABLE: {}, SYMLINK: {}, SUBMODULE: {}}
    for record in [record for record in records if record[3] != "6"]:
        fields, _, path = record.partition("\t")
        mode, _, object_id = fields.split()
        unusual[mode][path] = object_id
    return Listing(files, frozenset(unusual[EXECUTABLE]), unusual[SYMLINK], unusual[SUBMODULE])


def _may_escape(output: bytes) -> bool:
    """git lists whatever names a crafted tree holds. This spares honest trees the check of each path."""
    return os.sep != "/" or any(re.search(sign, output) for sign in _SIGNS_OF_ESCAPE)


def parse_differences(output: bytes) -> Iterator[Difference]:
    """The output of `diff-tree` or `diff-index` with the options in RAW_DIFF."""
    fields = output.split(b"\0")
    for header, name in zip(fields[:-1:2], fields[1::2], strict=True):
        _, mode, _, object_id, status = header.decode().split()
        if stays_inside(path_text(name)):
            yield Difference(name, status, None if mode == ABSENT else Entry(mode, object_id))
