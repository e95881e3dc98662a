"""The outline of an edited file, without parsing the functions that the edit left alone.

Most functions give an outline nothing but their name and their lines. Each of those is replaced by an empty
one of the same length. If one of them does not come out where it was put, as when the edit has opened a
string above it, the whole file is parsed. So the outline is always the one that `extract` gives.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from blastradius.syntax.facts.bulk import check_density
from blastradius.syntax.facts.extraction import extract, outline_of
from blastradius.syntax.facts.notebooks import is_notebook
from blastradius.syntax.facts.outline import Outline, UnreadableError
from blastradius.syntax.facts.reading import Reading
from blastradius.syntax.facts.source import decode, parse

_DEF = re.compile(r"(?m)^(?P<indent>[ \t]*)(?:async )?def (?P<name>\w+)\(")


class _Plain(NamedTuple):
    """A function that is a chunk of its own and holds no fact. `def_at` counts its decorators' lines."""

    scope: str
    name: str
    decorators: str
    indent: str
    def_at: int
    lines: list[str]


def extract_edited(content: bytes, earlier_lines: list[str], earlier: Outline) -> Outline:
    """The outline of an edited file, made without parsing the functions that stayed the same."""
    if earlier.problem or earlier.rewritten or is_notebook(content):
        return extract(content)
    with suppress(UnreadableError):
        lines = decode(content).split("\n")
        check_density(content)
        unchanged = list(_located(_plain_functions(earlier_lines, earlier), lines))
        for start, function in unchanged:
            first, last = start + function.def_at, start + len(function.lines) - 1
            blank = [""] * (last - first - 1)
            lines[first : last + 1] = [f"{function.indent}def {function.name}(", *blank, "): pass"]
        text = "\n".join(lines)
        outline = outline_of(Reading(parse(text), text))
        if _are_in_place(unchanged, outline):
            return outline
    return extract(content)


def _plain_functions(lines: list[str], outline: Outline) -> Iterator[_Plain]:
    records = sorted(
        (first, last, kind == "function" and not conditional, decorators, qualname)
        for qualname, several in outline.bindings.items()
        for kind, first, last, conditional, decorators in several
    )
    stores = [line for names in outline.stores.values() for several in names.values() for line in several]
    facts = sorted(
        [
            *stores,
            *(record[0] for record in records),
            *(parameter[0] for parameter in outline.type_parameters),
        ]
    )
    scopes = dict(zip(outline.chunk_ends, outline.chunk_scopes, strict=True))
    for first, last, is_function, decorators, qualname in records:
        scope, _, name = qualname.rpartition(".")
        if not is_function or scopes.get(last) != scope:
            continue
        own = lines[first - 1 : last]
        text = "\n".join(own)
        holds_facts = bisect_right(facts, last) - bisect_left(facts, first) > 1 or "import" in text
        if holds_facts or text.endswith("\\"):
            continue
        head = _DEF.search(text) if text.count("def ") == 1 else None
        if head and head["name"] == name and "\n" in text[head.end() :]:
            yield _Plain(scope, name, decorators, head["indent"], text.count("\n", 0, head.start()), own)


def _located(functions: Iterator[_Plain], lines: list[str]) -> Iterator[tuple[int, _Plain]]:
    """Those that still stand in the lines, in their old order, each with the index of its first line."""
    places: dict[str, list[int]] = {}
    for at, line in enumerate(lines):
        if "def " in line:
            places.setdefault(line, []).append(at)
    passed = 0
    for function in functions:
        namesakes = places.get(function.lines[function.def_at], [])
        nearest = bisect_left(namesakes, passed + function.def_at)
        if nearest == len(namesakes):
            continue
        start = namesakes[nearest] - function.def_at
        stop = start + len(function.lines)
        if lines[start:stop] == function.lines and not _goes_on(lines, stop, function.indent):
            passed = stop
            yield start, function


def _goes_on(lines: list[str], stop: int, indent: str) -> bool:
    below = (lines[at] for at in range(stop, len(lines)))
    code = (line for line in below if line.strip() and not line.lstrip().startswith("#"))
    return any(line.startswith((f"{indent} ", f"{indent}\t")) for line in islice(code, 1))


def _are_in_place(functions: list[tuple[int, _Plain]], outline: Outline) -> bool:
    scopes = dict(zip(outline.chunk_ends, outline.chunk_scopes, strict=True))
    records = {(name, *record) for name, several in outline.bindings.items() for record in several}
    for start, function in functions:
        qualname, last = f"{function.scope}.{function.name}".lstrip("."), start + len(function.lines)
        record = qualname, "function", start + 1, last, False, function.decorators
        if scopes.get(last) != function.scope or record not in records:
            return False
    return True
