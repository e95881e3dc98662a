"""A tool's answer: plain lines of a bounded size, which say what was left out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import accumulate

from blastradius.frontends.render.safe_text import plain
from blastradius.model.errors import BlastradiusError
from blastradius.model.text import clipped

_LONGEST_LINE = 500
_PAGE_CHARACTERS = 8_000
_ASIDE_ROWS = 6


class Answer:
    """Every line is made inert here, so text from the repository cannot start a line of its own."""

    def __init__(self, *opening: str) -> None:
        self._lines = [_line(text) for text in opening]

    def text(self) -> str:
        return "\n".join(self._lines)

    def page(self, heading: str, rows: Sequence[Sequence[str]], offset: int) -> None:
        """The main list, from `offset` on, as far as it fits. A row is a line and its details."""
        if offset < 0 or (offset and offset >= len(rows)):
            raise BlastradiusError(f"offset {offset} is outside the {len(rows):,} {heading}. Start at 0.")
        shown: list[str] = []
        end, room = offset, _PAGE_CHARACTERS
        for first, *details in rows[offset:]:
            row = "\n".join([f"- {_line(first)}", *(f"  {_line(detail)}" for detail in details if detail)])
            room -= len(row) + 1
            if room < 0 and shown:
                break
            shown.append(row)
            end += 1
        if shown:
            part = f"{offset + 1:,} to {end:,} of " if len(shown) < len(rows) else ""
            self._lines += ["", f"{heading} ({part}{len(rows):,}):", *shown]
        if end < len(rows):
            self._lines.append(f"cut: {len(rows) - end:,} more {heading}; call again with offset={end}")

    def aside(self, heading: str, lines: Iterable[str]) -> None:
        """A lesser list, of which only the start is shown."""
        if rows := list(dict.fromkeys(lines)):
            self._lines += ["", f"{heading}:", *(f"- {_line(row)}" for row in rows[:_ASIDE_ROWS])]
        if rest := len(rows[_ASIDE_ROWS:]):
            self._lines.append(f"cut: {rest:,} more")


def bounded(text: str) -> str:
    """For text that is laid out already: the lines that fit."""
    lines = [_line(line) for line in text.strip().split("\n")]
    fitting = sum(size <= _PAGE_CHARACTERS for size in accumulate(len(line) + 1 for line in lines))
    cut = [f"cut: {len(lines) - fitting:,} more lines"] if lines[fitting:] else []
    return "\n".join([*lines[:fitting], *cut])


def _line(text: str) -> str:
    return clipped(plain(text), _LONGEST_LINE)
