"""Lines for a terminal or a pipe. Repository text reaches the output only through `Page`."""

import textwrap
import unicodedata
from typing import Literal

from blastradius.frontends.render.safe_text import without_log_commands
from blastradius.model.text import clipped, visible

# Fixed, so that the same report gives the same bytes in a terminal, a pipe and a log.
WIDTH = 110

Style = Literal["", "bold", "dim", "error", "warning", "note", "good", "-", "+", "place"]
Chunk = str | tuple[Style, str]

_CODES = {
    "bold": "1",
    "dim": "2",
    "error": "1;31",
    "warning": "1;33",
    "note": "1;34",
    "good": "1;32",
    "-": "31",
    "+": "32",
    "place": "36",
}


class Page:
    def __init__(self, colour: bool, full: bool) -> None:
        self.lines: list[str] = []
        self.colour = colour
        self.full = full

    def limit(self, most: int) -> int | None:
        """A bound for a list, which `--all` lifts."""
        return None if self.full else most

    def line(self, *chunks: Chunk) -> None:
        styled = (chunk if isinstance(chunk, tuple) else ("", chunk) for chunk in chunks)
        self.lines.append("".join(self._paint(style, text) for style, text in styled).rstrip())

    def paragraph(
        self, lead: tuple[Style, str], text: str, style: Style = "", most: int = 3, place: str = ""
    ) -> None:
        """Prose that wraps under its own start, beside a label or an indent. A place may open it."""
        place = visible(place)
        text = f"{place}  {text}" if place else text
        width = max(WIDTH - len(lead[1]), WIDTH // 2)
        rows = textwrap.wrap(visible(text), width, break_long_words=False, break_on_hyphens=False) or [""]
        if not self.full:
            rows = [*rows[: most - 1], f"{rows[most - 1]} …"] if len(rows) > most else rows
        for number, row in enumerate(rows):
            opening = place if not number and row.startswith(place) else ""
            self.line(
                " " * len(lead[1]) if number else lead, ("place", opening), (style, row[len(opening) :])
            )

    def heading(self, title: str, aside: str = "") -> None:
        self.line()
        self.line(("bold", title), ("dim", f"  {aside}" if aside else ""))

    def text(self) -> str:
        return without_log_commands("\n".join(self.lines)) + "\n"

    def _paint(self, style: str, text: str) -> str:
        shown = visible(text if self.full else clipped(text, 3 * WIDTH))
        return f"\x1b[{_CODES[style]}m{shown}\x1b[0m" if self.colour and style and shown.strip() else shown


def excerpt(source: str, start: int, end: int, width: int) -> tuple[str, str]:
    """The part of a line around a span, and the carets to print under it."""
    before, span, after = map(visible, (source[:start], source[start:end], source[end:]))
    if len(before) + len(span) > width and len(before) > width // 3:
        before = "…" + before[-(width // 3) :]
    shown = clipped(before + span + after, width)
    if not span or not (before or after):
        return shown, ""
    return shown, " " * _cells(before) + "^" * _cells(span[: width - len(before)])


def _cells(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(unicodedata.combining(character) > 0 for character in text)
