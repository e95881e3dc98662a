"""Applies the hunks of one file: at an offset if need be, but never where the context differs."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from itertools import accumulate

from blastradius.storage.patches.limits import Effort
from blastradius.storage.patches.records import Garbled, Hunk, Misfit

_SEARCHES_PER_EDIT = 8  # roughly what searching a file costs beside rewriting it
_BEYOND_ASCII = rb"[\x80-\xff?]+"  # a code page writes `?` for a character that it lacks
_ENTITY = rb"&#?\w{1,8};"


@dataclass
class Fit:
    """How well a patch fitted. Where one applies in both directions, the better fit is the one meant."""

    ids_matched: int = 0
    strained_hunks: int = 0
    lines_matched: int = 0
    unconfirmed_files: int = 0

    def rank(self) -> tuple[int, int, int]:
        return self.ids_matched, -self.strained_hunks, self.lines_matched


class _Text:
    """Lines are matched without their endings and trailing blanks, which rarely survive copying."""

    def __init__(self, content: bytes, effort: Effort) -> None:
        self._effort = effort
        self.lines = BytesIO(content).readlines()

    def find(self, wanted: list[bytes], near: int, earliest: int) -> int | None:
        keys = [line.rstrip() for line in wanted]
        there = self.lines[near : near + len(keys)]
        if earliest <= near <= len(self.lines) and [line.rstrip() for line in there] == keys:
            return near
        if not keys:
            return None
        text, starts = self._searchable
        needle = b"\n%b\n" % b"\n".join(keys)
        middle = starts[min(max(near, earliest), len(self.lines))]
        self._effort.spend(len(text) // _SEARCHES_PER_EDIT)
        offsets = [text.find(needle, middle)]
        # Searched back to front by hand, because rfind can take quadratic time and find cannot.
        above = text[starts[earliest] : middle + len(needle)]
        if (from_end := above[::-1].find(needle[::-1])) >= 0:
            offsets.append(starts[earliest] + len(above) - from_end - len(needle))
        places = [bisect_left(starts, offset) for offset in offsets if offset >= 0]
        return min(places, key=lambda place: abs(place - near), default=None)

    @cached_property
    def _searchable(self) -> tuple[bytes, list[int]]:
        keys = [b"\n" + line.rstrip() for line in self.lines]
        return b"".join(keys) + b"\n", [0, *accumulate(map(len, keys))]


def apply_hunks(path: str, content: bytes, hunks: Sequence[Hunk], fit: Fit, effort: Effort) -> bytes:
    text = _Text(content, effort)
    result: list[bytes] = []
    done = shift = 0
    for hunk in hunks:
        old = [line[1:] for line in hunk.lines if not line.startswith(hunk.added)]
        stated = max(hunk.old_start - 1, 0) if old else hunk.old_start
        start = text.find(old, stated + shift, done)
        if start is None:
            if conversion := _conversion(content, old):
                raise Garbled(
                    f"the hunk at line {hunk.patch_line} of the patch differs from {path} {conversion}"
                )
            raise Misfit(
                f"{path} lacks the lines that the hunk at line {hunk.patch_line} of the patch expects "
                f"near line {hunk.old_start}"
            )
        end = start + len(old)
        present = text.lines[start:end]
        ends_file = bool(old) and hunk.lines[0].startswith(b" ") and not hunk.lines[-1].startswith(b" ")
        fit.strained_hunks += (start != stated) + (present != old) + (ends_file and end < len(text.lines))
        fit.lines_matched += len(old)
        result += text.lines[done:start]
        result += _replacement(hunk, old, present)
        done, shift = end, start - stated
    result += text.lines[done:]
    ended = [line if line.endswith(b"\n") else line + b"\n" for line in result[:-1]]
    return b"".join(ended + result[-1:])


def _conversion(content: bytes, expected: list[bytes]) -> str | None:
    """How the expected lines were converted, if the file has them apart from that."""
    import html

    def lines_of(text: bytes) -> bytes:
        return b"\n%b\n" % b"\n".join(line.rstrip() for line in text.splitlines())

    wanted, present = lines_of(b"".join(expected)), lines_of(content)
    if wanted in present:  # they are only out of order
        return None
    if re.sub(_BEYOND_ASCII, b"?", wanted) in re.sub(_BEYOND_ASCII, b"?", present):
        return "only in characters beyond ASCII, as when a shell or an editor changes the encoding"
    if re.sub(_ENTITY, lambda entity: html.unescape(entity[0].decode()).encode(), wanted) in present:
        return "only in HTML entities, as in the source of a web page"
    return None


def _replacement(hunk: Hunk, old: list[bytes], present: list[bytes]) -> list[bytes]:
    """Context comes from the file. Added lines take its line ending where the patch has the other one."""
    endings = {
        _ending(line)
        for line, stated in zip(present, old, strict=True)
        if _ending(stated) not in (b"", _ending(line))
    }
    ending = max(endings, default=b"")
    kept = iter(present)
    lines = []
    for line in hunk.lines:
        if not line.startswith(hunk.added):
            original = next(kept)
            if not line.startswith(hunk.removed):
                lines.append(original)
        elif ending and (own := _ending(line)):
            lines.append(line[1 : -len(own)] + ending)
        else:
            lines.append(line[1:])
    return lines


def _ending(line: bytes) -> bytes:
    return b"\r\n" if line.endswith(b"\r\n") else b"\n" if line.endswith(b"\n") else b""
