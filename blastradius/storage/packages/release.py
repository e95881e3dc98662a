"""One release of a package, from a wheel or from an environment: its metadata and its Python sources."""

from __future__ import annotations

import csv
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

from packaging.metadata import parse_email

from blastradius.model.limits import MAX_RELEASE_BYTES
from blastradius.storage.snapshot.environment import Distribution
from blastradius.storage.snapshot.installed import ANY_MODULE
from blastradius.storage.snapshot.tree import CUT_BYTES

# A module's path without its suffix, and that suffix. No other name of an archive is read.
_MODULE = re.compile(
    r"(?:[^/]+\.data/(?:pure|plat)lib/)?((?:\w+/)*\w+)(\.pyi?|(?:\.[\w-]+)?\.(?:so|pyd))", re.ASCII
)
_METADATA = re.compile(r"[^/]+\.dist-info/METADATA")


class Unavailable(Exception):
    """The message says why, and completes "X was not checked: ..."."""


class Release:
    def __init__(self, metadata: str, sources: dict[str, bytes]) -> None:
        self.sources = sources
        # Only the headers matter, and the description after them is long.
        self._metadata = metadata.replace("\r\n", "\n").partition("\n\n")[0]
        headers = parse_email(self._metadata)[0]
        self.version = headers.get("version", "")
        self.requires = headers.get("requires_dist", [])

    @classmethod
    def in_wheel(cls, file: Path) -> Release:
        try:
            with zipfile.ZipFile(file) as archive:

                def read(name: str) -> bytes:
                    with archive.open(name) as member:
                        return member.read(CUT_BYTES)

                names = archive.namelist()
                metadata = read(next(filter(_METADATA.fullmatch, names)))
                return cls(metadata.decode("utf-8", "replace"), _sources(names, read))
        except (zipfile.BadZipFile, zlib.error, StopIteration, RuntimeError, EOFError) as error:
            raise Unavailable("its wheel is damaged") from error

    @classmethod
    def installed(cls, distribution: Distribution) -> Release:
        def read(name: str) -> bytes:
            with (distribution.folder.parent / name).open("rb") as stream:
                return stream.read(CUT_BYTES)

        try:
            return cls(distribution.text("METADATA"), _sources(installed_files(distribution), read))
        except OSError as error:
            raise Unavailable("its installed files cannot be read") from error

    @classmethod
    def decode(cls, encoded: bytes) -> Release:
        metadata, sources = json.loads(zlib.decompress(encoded))
        return cls(metadata, {path: text.encode("latin-1") for path, text in sources.items()})

    def encode(self) -> bytes:
        sources = {path: content.decode("latin-1") for path, content in self.sources.items()}
        return zlib.compress(json.dumps([self._metadata, sources]).encode(), 1)

    @cached_property
    def top_levels(self) -> frozenset[str]:
        return top_levels(self.sources)


def installed_files(distribution: Distribution) -> list[str]:
    """The modules that an installed package says are its own, by their paths in site-packages."""
    rows = csv.reader(distribution.text("RECORD").splitlines())
    return [row[0] for row in rows if row and _MODULE.fullmatch(row[0])]


def top_levels(paths: Iterable[str]) -> frozenset[str]:
    """The first names under which these files are imported."""
    return frozenset(re.split(r"[/.]", path)[0] for path in paths)


def _sources(names: Iterable[str], read: Callable[[str], bytes]) -> dict[str, bytes]:
    """A compiled module without a stub stands as one that may have any member."""
    sources, compiled, size = {}, [], 0
    for found in filter(None, map(_MODULE.fullmatch, sorted(names))):
        stem, suffix = found.groups()
        if suffix not in (".py", ".pyi"):
            compiled.append(stem)
            continue
        sources[stem + suffix] = read(found[0])
        if (size := size + len(sources[stem + suffix])) > MAX_RELEASE_BYTES:
            raise Unavailable(f"it holds more than {MAX_RELEASE_BYTES >> 20} MiB of Python")
    return {f"{stem}.py": ANY_MODULE for stem in compiled if f"{stem}.pyi" not in sources} | sources
