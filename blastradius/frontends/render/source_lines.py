"""The code at a finding's place."""

import re
from textwrap import dedent
from typing import NamedTuple

from blastradius.model.report import Finding


class SourceLine(NamedTuple):
    """`start` and `end` are the offsets of the part to point at, and equal if there is none."""

    text: str
    start: int
    end: int


def source_lines(place: Finding) -> list[SourceLine]:
    """Without their common indent. Where a place spans lines, what its message quotes is pointed at."""
    written = [line.rstrip().replace("\n", " ") for line in (place.source, *place.more_source)]
    first, *rest = dedent("\n".join(written)).split("\n")
    names = re.findall(r"'(\w+)'", place.message)
    later = [SourceLine(text, *_span_of_any(names, text)) for text in rest]
    indent = len(written[0]) - len(first)
    start = min(max(place.column - 1 - indent, len(first) - len(first.lstrip())), len(first))
    end = len(first) if place.end_line != place.line else max(place.end_column - 1 - indent, start)
    is_elsewhere = any(line.end for line in later)
    return [SourceLine(first, start, start if is_elsewhere else end), *later] if first else []


def telling_lines(place: Finding, most: int | None) -> list[SourceLine]:
    """The first line, then those that are pointed at or else the next. An ellipsis stands for the rest."""
    lines = source_lines(place)
    if most is None or len(lines) <= most:
        return lines
    named = [number for number, line in enumerate(lines) if number and line.end]
    kept = {0, *(named or range(1, most))[: most - 1]}
    gap = SourceLine("    …", 0, 0)
    return [line if n in kept else gap for n, line in enumerate(lines) if n in kept or n - 1 in kept]


def _span_of_any(names: list[str], text: str) -> tuple[int, int]:
    found = re.search(rf"\b(?:{'|'.join(names)})\b", text) if names else None
    return found.span() if found else (0, 0)
