"""Access to the files of a work tree that never follows a symlink and never waits on a pipe."""

from __future__ import annotations

import os
import stat
from pathlib import Path
from typing import BinaryIO

from blastradius.storage.snapshot.listing import stays_inside

_CAUTIOUS = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


class Disk:
    """Remembers which folders are real, so use a new one for each look at the tree."""

    def __init__(self, root: Path) -> None:
        self._root = str(root)
        self._real_folders = {"": True}

    def status(self, name: str) -> os.stat_result | None:
        """None where nothing is there, or where the way leads through a symlink or out of the tree."""
        if not stays_inside(name) or not self._is_real_folder(name.rpartition("/")[0]):
            return None
        try:
            return os.lstat(os.path.join(self._root, name))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def open(self, name: str) -> BinaryIO | None:
        status = self.status(name)
        if status is None or not stat.S_ISREG(status.st_mode):
            return None
        return open(
            os.path.join(self._root, name), "rb", opener=lambda path, flags: os.open(path, flags | _CAUTIOUS)
        )

    def read(self, name: str, limit: int | None = None) -> bytes | None:
        file = self.open(name)
        if file is None:
            return None
        with file:
            # A read with a limit allocates all of it, which costs more than reading a small file.
            too_large = limit is not None and os.fstat(file.fileno()).st_size > limit
            return file.read(limit) if limit is not None and too_large else file.read()

    def link_target(self, name: str) -> bytes:
        return os.fsencode(os.readlink(os.path.join(self._root, name)))

    def _is_real_folder(self, name: str) -> bool:
        if name not in self._real_folders:
            status = self.status(name)
            self._real_folders[name] = status is not None and stat.S_ISDIR(status.st_mode)
        return self._real_folders[name]
