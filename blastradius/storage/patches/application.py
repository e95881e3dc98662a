"""Applies a series of file patches to a snapshot, in memory."""

from __future__ import annotations

import os
from typing import NamedTuple

from blastradius.storage.patches.binary import decoded
from blastradius.storage.patches.hunks import Fit, apply_hunks
from blastradius.storage.patches.limits import Effort
from blastradius.storage.patches.records import FilePatch, Misfit, Series
from blastradius.storage.snapshot.listing import EXECUTABLE, REGULAR, SUBMODULE, SYMLINK
from blastradius.storage.snapshot.tree import Snapshot, blob_id


class _File(NamedTuple):
    mode: str
    content: bytes
    known: bool = True  # otherwise `content` only stands in for bytes that the patch leaves out


class Application:
    """Raises Misfit unless the whole series applies."""

    def __init__(self, snapshot: Snapshot, series: Series) -> None:
        self.fit = Fit()
        self._effort = Effort()
        self._snapshot = snapshot
        self._files: dict[str, _File | None] = {}
        for commit in series:
            self._apply(commit)
        self._refuse_files_below_files()

    def result(self, label: str) -> Snapshot:
        contents = {path: file.content if file else None for path, file in self._files.items()}
        modes = {path: file.mode for path, file in self._files.items() if file}
        return self._snapshot.overlaid(contents, label, modes)

    def unknown_paths(self) -> list[str]:
        return sorted(path for path, file in self._files.items() if file and not file.known)

    def _apply(self, commit: list[FilePatch]) -> None:
        gone = {patch.old.name for patch in commit if patch.action in ("delete", "rename", "uncopy")}
        written: dict[str, _File | None] = dict.fromkeys(gone)
        for patch in commit:
            path = patch.new.name
            if patch.action in ("create", "rename", "copy") and path not in gone and self._mode(path):
                raise Misfit(f"the patch adds {path}, which is already there")
            source = self._source(patch)
            file = self._patched(patch, source)
            self._effort.spend(max(len(source.content), len(file.content)))
            if patch.action not in ("delete", "uncopy"):
                written[path] = file
            elif patch.action == "delete" and patch.hunks and file.content:
                raise Misfit(f"{path} holds more than the lines that the patch deletes with it")
        self._files.update(written)

    def _source(self, patch: FilePatch) -> _File:
        file = None if patch.action == "create" else self._read(patch.old.name)
        if file is None:
            from_nothing = patch.hunks and all(hunk.old_start == 0 for hunk in patch.hunks)
            if patch.action != "create" and not (patch.action == "edit" and from_nothing):
                raise Misfit(f"the patch changes {patch.old.name}, which is not there")
            return _File(REGULAR, b"")
        if _has_id(file.content, patch.old.id):
            self.fit.ids_matched += 1
        else:
            self.fit.unconfirmed_files += 1
        return file

    def _patched(self, patch: FilePatch, old: _File) -> _File:
        path, mode = patch.new.name, _canonical(patch.new.mode) or old.mode
        if patch.hunks:
            return _File(mode, apply_hunks(patch.old.name, old.content, patch.hunks, self.fit, self._effort))
        if patch.new.data and (old.known or not patch.new.data.is_delta):
            content = decoded(path, patch.new.data, old.content)
            if content is not None:
                return _File(mode, content)
        if patch.binary or (patch.action == "create" and patch.new.id and not _has_id(b"", patch.new.id)):
            # The NUL keeps this from ever being parsed as source.
            return _File(mode, f"\0not in the patch: {path} {patch.new.id}".encode(), known=False)
        if patch.old.mode != patch.new.mode and patch.action == "edit":
            self.fit.strained_hunks += old.mode == mode
            self.fit.unconfirmed_files += old.mode == mode
        return old._replace(mode=mode)

    def _mode(self, path: str) -> str | None:
        found = self._files[path] if path in self._files else self._snapshot.listing.entry(path)
        return found.mode if found else None

    def _read(self, path: str) -> _File | None:
        mode = self._mode(path)
        if path in self._files or mode is None:
            return self._files.get(path)
        if mode == SUBMODULE:
            return _File(mode, f"Subproject commit {self._snapshot.submodules[path]}\n".encode())
        if mode == SYMLINK:
            return _File(mode, os.fsencode(self._snapshot.read_link(path)))
        return _File(mode, self._snapshot.read(path, whole=True))

    def _refuse_files_below_files(self) -> None:
        """Whoever writes the snapshot to disk would follow a symlink that stands in for a folder."""
        for path in [path for path, file in self._files.items() if file]:
            folder = path
            while folder := folder.rpartition("/")[0]:
                if mode := self._mode(folder):
                    kind = {SYMLINK: "symlink", SUBMODULE: "submodule"}.get(mode, "file")
                    raise Misfit(f"{path} would lie inside the {kind} {folder}")


def _has_id(content: bytes, short_id: str) -> bool:
    return bool(short_id) and any(blob_id(content, name).startswith(short_id) for name in ("sha1", "sha256"))


def _canonical(mode: str | None) -> str | None:
    if mode in (None, SYMLINK, SUBMODULE):
        return mode
    return EXECUTABLE if mode == EXECUTABLE else REGULAR
