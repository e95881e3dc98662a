"""A site-packages folder as a snapshot that lists a folder, and reads a file, only when asked about it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from blastradius.storage.snapshot.environment import names_in
from blastradius.storage.snapshot.tree import CUT_BYTES, Snapshot, blob_id

# Stands for a module whose source cannot be read, and which may so have any member.
ANY_MODULE = b"def __getattr__(name): ...\n"
_COMPILED = (".so", ".pyd", ".pyc")


class InstalledFiles(Mapping[str, str]):
    """The blob id of each `.py` file, by its path below `mount`. A compiled module counts as one too."""

    def __init__(self, folder: Path, is_hidden: Callable[[str], bool], mount: str = "") -> None:
        self.folder = folder
        self.is_hidden = is_hidden
        self._mount = f"{mount}/" if mount else ""
        self._names = cache(lambda inner: names_in(folder / inner))

    def __contains__(self, path: object) -> bool:
        inner = self._inner(str(path))
        folder, _, name = inner.rpartition("/")
        start = name.removesuffix("py")
        return name.endswith(".py") and any(
            other == name or (other.startswith(start) and other.endswith(_COMPILED))
            for other in self._names(folder)
        )

    def __getitem__(self, path: str) -> str:
        if path not in self:
            raise KeyError(path)
        return blob_id(self.read(path))

    def __iter__(self) -> Iterator[str]:
        return (path for top in self.top_levels() for path in self.in_package(top))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def top_levels(self) -> list[str]:
        """The names that can be imported, hidden ones included."""
        names = (
            name.partition(".")[0] if name.endswith((".py", *_COMPILED)) else name for name in self._names("")
        )
        return sorted(filter(str.isidentifier, set(names)))

    def in_package(self, top: str) -> Iterator[str]:
        """The source files of a top-level package or module, without its tests."""
        if f"{self._mount}{top}.py" in self:
            yield f"{self._mount}{top}.py"
        for folder, inner, names in os.walk(self.folder / top) if not self.is_hidden(top) else ():
            inner[:] = sorted(name for name in inner if name not in ("tests", "__pycache__"))
            start = self._mount + Path(folder).relative_to(self.folder).as_posix()
            yield from (f"{start}/{name}" for name in sorted(names) if name.endswith(".py"))

    def has_folder(self, path: str) -> bool:
        inner = self._inner(path)
        return bool(inner and self._names(inner))

    def read(self, path: str) -> bytes:
        file = self.folder / self._inner(path)
        try:
            if file.is_file():
                with file.open("rb") as stream:
                    return stream.read(CUT_BYTES)
        except OSError:
            pass
        return ANY_MODULE

    def _inner(self, path: str) -> str:
        """Empty for a path that is hidden, or lies elsewhere."""
        inner = path.removeprefix(self._mount) if path.startswith(self._mount) else ""
        top = inner.partition("/")[0].removesuffix(".py")
        return inner if top.isidentifier() and not self.is_hidden(top) else ""


class InstalledTree(Snapshot):
    def __init__(self, files: InstalledFiles) -> None:
        def reader(wanted: Sequence[tuple[str, str]]) -> Iterator[bytes]:
            return (files.read(path) for path, _ in wanted)

        super().__init__("installed", files, reader)
        self.installed = files

    def mounted(self, folder: str) -> InstalledTree:
        return InstalledTree(InstalledFiles(self.installed.folder, self.installed.is_hidden, folder))
