"""The merge of a branch into its target, made in memory.

`git merge-tree` would write objects, run the repository's merge drivers, and need git 2.38.
"""

from __future__ import annotations

from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from blastradius.model.report import MergedLines, Notice, Side
from blastradius.storage.snapshot.git import GitError
from blastradius.storage.snapshot.listing import Entry, path_text
from blastradius.storage.snapshot.repository import Repository
from blastradius.storage.snapshot.revisions import Resolved
from blastradius.storage.snapshot.tree import Comparison, Snapshot, differing_paths
from blastradius.storage.snapshot.wording import some_of

_Value = TypeVar("_Value")


class _Conflict(Exception):
    """Both sides changed one thing, each in its own way."""


def compare_merge(repository: Repository, start: Resolved, target: Resolved, branch: Resolved) -> Comparison:
    """The target against the merge or, if they conflict, their merge base `start` against the branch."""
    merge = _Merge(repository, start, target, branch)
    if merge.conflicts:
        message = (
            f"{branch.label} conflicts with {target.label} in {some_of(merge.conflicts)}, so it is analyzed "
            "alone. What reached the target since the branch left it is not checked"
        )
        return Comparison(merge.start, merge.branch, (Notice("blind-spot", message),))
    message = 'the target has moved on, so the merge is analyzed. A place "in the base" is on the target'
    return Comparison(merge.target, merge.snapshot(), (Notice("info", message),), origins=merge.origins)


class _Merge:
    def __init__(self, repository: Repository, start: Resolved, target: Resolved, branch: Resolved) -> None:
        self._repository = repository
        self.start, self.target, self.branch = (repository.revision(one) for one in (start, target, branch))
        self.conflicts: list[str] = []
        self._entries: dict[str, Entry | None] = {}
        self._contents: dict[str, bytes] = {}
        # For each file of the branch's patch: what the branch and the target call it.
        self._names: dict[str, tuple[str, str]] = {}
        changed = _changed(self.start, self.branch)
        by_branch, by_target = (self._renames(side, changed) for side in (self.branch, self.target))
        for path in sorted(changed - set(by_branch.values())):
            try:
                self._merge(path, by_branch.get(path, path), by_target.get(path, path))
            except _Conflict:
                self.conflicts.append(path)

    def snapshot(self) -> Snapshot:
        """It has the branch's commit: that is what a request, its comment and its checks are about."""
        label = f"{self.branch.label} merged"
        stored = self._repository.stored(label, self.target.listing.updated(self._entries))
        merged = stored.overlaid(self._contents, label)
        merged.commit = self.branch.commit
        return merged

    def origins(self, path: str) -> Iterator[MergedLines]:
        """Where a reader can open the lines of a merged file. Nothing if it is the branch's own file."""
        in_branch, in_target = self._names.get(path, (path, path))
        entry = self._entries[path] if path in self._entries else self.target.listing.entry(path)
        if entry is None or (path not in self._contents and entry.id == self.branch.files.get(path)):
            return
        content = (
            self._contents[path] if path in self._contents else self._repository.read_blob(path, entry.id)
        )
        lines = content.splitlines()
        sides: list[tuple[Side, Snapshot, str]] = [
            ("head", self.branch, in_branch),
            ("base", self.target, in_target),
        ]
        for side, snapshot, name in sides:
            theirs = snapshot.read(name).splitlines() if name in snapshot.files else []
            for here, there, count in SequenceMatcher(None, lines, theirs).get_matching_blocks()[:-1]:
                yield MergedLines(path, here + 1, here + count, side, name, there + 1)

    def _renames(self, side: Snapshot, changed: set[str]) -> dict[str, str]:
        """Looked for only if this side lacks a file that the branch touched."""
        if all(path in side.files for path in changed if path in self.start.files):
            return {}
        options = ("-r", "-z", "--find-renames", "--diff-filter=R", "--name-status")
        listed = self._repository.git("diff-tree", *options, str(self.start.commit), str(side.commit), "--")
        names = [path_text(name) for name in listed.split(b"\0")]
        return dict(zip(names[1::3], names[2::3], strict=True))

    def _merge(self, path: str, in_branch: str, in_target: str) -> None:
        sides = (self.start, path), (self.branch, in_branch), (self.target, in_target)
        old, ours, theirs = (snapshot.listing.entry(name) for snapshot, name in sides)
        merged_path = _changed_one(path, in_branch, in_target)
        if merged_path != path and not (ours and theirs):
            raise _Conflict
        if merged_path != in_target:
            if self.target.listing.entry(merged_path):
                raise _Conflict
            self._entries[in_target] = None
        self._names[merged_path] = in_branch, in_target
        if not (old and ours and theirs and all(name in snapshot.files for snapshot, name in sides)):
            self._entries[merged_path] = _changed_one(old, ours, theirs)
            return
        mode = _changed_one(old.mode, ours.mode, theirs.mode)
        try:
            self._entries[merged_path] = Entry(mode, _changed_one(old.id, ours.id, theirs.id))
        except _Conflict:
            self._entries[merged_path] = Entry(mode, ours.id)
            versions = (snapshot.read(name, whole=True) for snapshot, name in sides)
            self._contents[merged_path] = self._merged_text(*versions)

    def _merged_text(self, old: bytes, ours: bytes, theirs: bytes) -> bytes:
        with TemporaryDirectory(prefix="blastradius-") as folder:
            files = {Path(folder, str(number)): text for number, text in enumerate((ours, old, theirs))}
            for file, text in files.items():
                file.write_bytes(text)
            try:
                return self._repository.git("merge-file", "--stdout", *map(str, files))
            except GitError as error:  # it refuses binary files in the same way
                raise _Conflict from error


def _changed(old: Snapshot, new: Snapshot) -> set[str]:
    tables = (old.files, new.files), (old.symlinks, new.symlinks), (old.submodules, new.submodules)
    return {path for pair in tables for path in differing_paths(*pair)} | (old.executables ^ new.executables)


def _changed_one(old: _Value, ours: _Value, theirs: _Value) -> _Value:
    if old not in (ours, theirs) and ours != theirs:
        raise _Conflict
    return theirs if ours == old else ours
