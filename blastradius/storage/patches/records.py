"""What a patch says about each file."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

Action = Literal["edit", "create", "delete", "rename", "copy", "uncopy"]

_OPPOSITE: dict[Action, Action] = {"create": "delete", "delete": "create", "copy": "uncopy", "uncopy": "copy"}


class Misfit(Exception):
    """The patch does not fit the files that it was tried on."""


class Garbled(Misfit):
    """It would fit, had its text not been converted on the way. No other base can help."""


@dataclass(frozen=True)
class Hunk:
    """Each line starts with its sign and keeps its line ending, if it has one."""

    patch_line: int
    old_start: int
    new_start: int
    lines: tuple[bytes, ...]
    removed: bytes = b"-"
    added: bytes = b"+"

    def reversed(self) -> Hunk:
        return Hunk(self.patch_line, self.new_start, self.old_start, self.lines, self.added, self.removed)


@dataclass(frozen=True)
class BinaryData:
    is_delta: bool
    lines: tuple[bytes, ...]


@dataclass(frozen=True)
class Side:
    """A file before or after. `id` is the start of its blob id, where the patch gives that."""

    name: str
    mode: str | None = None
    id: str = ""
    data: BinaryData | None = None


@dataclass(frozen=True)
class FilePatch:
    """Both sides have a name, even for a file that is created or deleted."""

    action: Action
    old: Side
    new: Side
    hunks: tuple[Hunk, ...] = ()
    binary: bool = False

    def reversed(self) -> FilePatch:
        hunks = tuple(hunk.reversed() for hunk in self.hunks)
        return FilePatch(_OPPOSITE.get(self.action, self.action), self.new, self.old, hunks, self.binary)

    def named(self, old: str, new: str) -> FilePatch:
        return replace(self, old=replace(self.old, name=old), new=replace(self.new, name=new))

    @property
    def moves(self) -> bool:
        return self.action in ("rename", "copy", "uncopy")


# The commits of a patch, in the order of its text. All files of one commit start from the same state.
Series = list[list[FilePatch]]


def reversed_series(series: Series) -> Series:
    return [[file.reversed() for file in reversed(commit)] for commit in reversed(series)]
