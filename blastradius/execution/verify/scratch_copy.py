"""One revision written out as files."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from blastradius.model.errors import BlastradiusError
from blastradius.storage.snapshot.listing import stays_inside
from blastradius.storage.snapshot.tree import Snapshot, differing_paths

_EPOCH = 10**9
_OF_PYTEST = shutil.ignore_patterns("*pytest*")


class ScratchCopy:
    def __init__(self, root: Path) -> None:
        root.mkdir()
        self.root = root
        self._written: Mapping[str, str] = {}

    def show(self, snapshot: Snapshot) -> None:
        """Makes the folder hold this snapshot, writing only what differs from the last one shown."""
        differing = [path for path in differing_paths(self._written, snapshot.files) if stays_inside(path)]
        wanted = [path for path in differing if path in snapshot.files]
        try:
            for path in differing:
                if path in self._written and self._is_inside(self.root / path):
                    (self.root / path).unlink(missing_ok=True)
            for path, content in zip(wanted, snapshot.read_many(wanted, whole=True), strict=True):
                self._write(path, content, snapshot)
        except OSError as error:
            raise BlastradiusError(
                f"cannot write a copy of {snapshot.label}: {error}. Point TMPDIR at a folder with room."
            ) from error
        self._written = snapshot.files
        for path in snapshot.symlinks:
            self._link(path, snapshot.read_link(path))

    def bring(self, source: Path, path: str) -> None:
        """Adds a file or folder of the working tree. What the revision holds itself is kept."""

        def copy_if_absent(origin: str | Path, destination: str | Path) -> None:
            if not os.path.lexists(destination):
                shutil.copy2(origin, destination)

        try:
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                ignored = shutil.ignore_patterns(".git", "__pycache__")
                shutil.copytree(source, self.root / path, False, ignored, copy_if_absent, True, True)
            else:
                copy_if_absent(source, self.root / path)
        except OSError as error:
            raise BlastradiusError(f"cannot copy {path}: {error}. Check what --copy names.") from error

    def borrow_bytecode(self, other: ScratchCopy) -> None:
        """Saves compiling a large project twice. Python checks each file against its source's stamp."""
        for folder in {os.path.dirname(path) for path in self._written if path.endswith(".py")}:
            cache = Path(folder, "__pycache__")
            if (other.root / cache).is_dir() and self._is_inside(self.root / cache / "_"):
                with suppress(OSError):  # pytest's own files remember where they were compiled
                    shutil.copytree(other.root / cache, self.root / cache, ignore=_OF_PYTEST)

    def _write(self, path: str, content: bytes, snapshot: Snapshot) -> None:
        file = self.root / path
        if self._written and not self._is_inside(file):  # a test may have left a link in the way
            return
        file.parent.mkdir(parents=True, exist_ok=True)
        if self._written:
            file.unlink(missing_ok=True)
        file.write_bytes(content)
        if path in snapshot.executables:
            file.chmod(0o755)
        # Cached bytecode is trusted by size and second, and two versions of a file can agree in both.
        stamp = _EPOCH + int(snapshot.files[path][:7], 16)
        os.utime(file, (stamp, stamp))

    def _link(self, path: str, target: str) -> None:
        """A link that leads out of the copy is left out: a test could write through it."""
        link = self.root / path
        leads_to = Path(os.path.realpath(link.parent / target))
        if stays_inside(path) and self._is_inside(link) and leads_to.is_relative_to(self.root):
            with suppress(FileExistsError):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(target)

    def _is_inside(self, file: Path) -> bool:
        return Path(os.path.realpath(file.parent)).is_relative_to(self.root)
