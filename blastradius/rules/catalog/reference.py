"""Prints docs/patterns.md: `python -m blastradius.rules.catalog.reference > docs/patterns.md`."""

import re
import sys
from collections.abc import Iterator

from blastradius.rules.catalog.entries import Entry, entry
from blastradius.rules.catalog.record import by_change_type
from blastradius.rules.catalog.shipped import shipped_ids

_INTRODUCTION = """\
# Patterns

<!-- Generated from catalog/ by `python -m blastradius.rules.catalog.reference`. Edit the entries there. -->

A pattern reports only what a patch introduces. The level shown is its highest: weaker evidence gives a
lower one, and [settings](settings.md) can change it. `blastradius catalog show ID` prints one pattern.
"Record" is its count and precision on [merged history](accuracy.md#what-the-warnings-are-worth).

In the examples, `-- base: FILE --` and `-- head: FILE --` start a file as it is before and after the
patch, `-- FILE --` starts one that the patch leaves alone, and `#!` marks the line of a finding."""


def reference_page() -> str:
    groups = by_change_type(map(entry, shipped_ids()))
    rows = [
        f"| [`{pattern.id}`](#{pattern.id}) | {change_type} | {pattern.level} | {_cell(pattern.title)} |"
        for change_type, patterns in groups.items()
        for pattern in patterns
    ]
    header = ["| Pattern | Change type | Level | Finds |", "| --- | --- | --- | --- |"]
    blocks = [_INTRODUCTION, "\n".join(header + rows)]
    for change_type, patterns in groups.items():
        blocks.append(f"## {change_type}")
        for pattern in patterns:
            blocks.extend(_section(pattern))
    return "\n\n".join(blocks) + "\n"


def _section(pattern: Entry) -> Iterator[str]:
    yield f"### {pattern.id}"
    yield f"{_prose(pattern.title)} ({pattern.level})."
    yield "\n".join(f"- **{label}:** {_prose(text)}" for label, text in pattern.explanation().items())
    yield "<details><summary>Examples</summary>"
    for label, example in pattern.examples().items():
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", example))])
        yield f"{label}:\n\n{fence}text\n{example}\n{fence}"
    yield "</details>"


def _prose(text: str) -> str:
    """Outside code spans, `*args`, `__init__` and `<module>` must not turn into markup."""
    return re.sub(r"(`[^`]*`)|[*<]|(?<![^\W_])_|_(?![^\W_])", lambda found: found[1] or f"\\{found[0]}", text)


def _cell(text: str) -> str:
    return _prose(text).replace("|", "\\|")


if __name__ == "__main__":
    sys.stdout.buffer.write(reference_page().encode())
