"""The lines of one changed symbol, as a unified diff."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from blastradius.diff.symbol_change import SymbolChange
from blastradius.model.text import clipped, count
from blastradius.syntax.symbols import Symbol

_CONTEXT = 2
_LONGEST_ROW = 200
# The time to compare grows with the square of the length.
_MOST_COMPARED = 2000

Line = tuple[int, str]


def diff_of(change: SymbolChange, most: int | None) -> tuple[str, ...]:
    """Each hunk starts with `@@ -OLD +NEW @@`: the numbers of its first lines in their files."""
    old, new = _own_lines(change.base), _own_lines(change.head)
    if most is not None and min(len(old), len(new)) > _MOST_COMPARED:
        return (f"\\ {len(new):,} lines, which --all compares",)
    rows = list(_rows(old, new))
    shown = [clipped(row, _LONGEST_ROW) for row in rows[:most]]
    hidden = len(rows) - len(shown)
    return (*shown, f"\\ {count(hidden, 'more line')}; --all shows them") if hidden else tuple(shown)


def _own_lines(symbol: Symbol | None) -> list[Line]:
    """The members of a class or a file are changes of their own, and take the blank lines with them."""
    if symbol is None:
        return []
    lines = symbol.module.lines
    own = _numbers(symbol) if symbol.main else set(range(1, len(lines) + 1))
    if symbol.kind in ("class", "module"):
        members = (_numbers(member) for member in symbol.members if member.kind != "import")
        own = {number for number in own.difference(*members) if lines[number - 1].strip()}
    return [(number, lines[number - 1].rstrip()) for number in sorted(own)]


def _numbers(symbol: Symbol) -> set[int]:
    last = len(symbol.module.lines)
    return {number for one in symbol.bindings for number in range(one.line, min(one.end_line, last) + 1)}


def _rows(old: list[Line], new: list[Line]) -> Iterator[str]:
    matcher = SequenceMatcher(None, [text for _, text in old], [text for _, text in new])
    for hunk in matcher.get_grouped_opcodes(_CONTEXT):
        _, old_start, _, new_start, _ = hunk[0]
        yield f"@@ -{_number_at(old, old_start)} +{_number_at(new, new_start)} @@"
        for tag, old_start, old_end, new_start, new_end in hunk:
            if tag != "equal":
                yield from (f"-{text}" for _, text in old[old_start:old_end])
            yield from (f"{' ' if tag == 'equal' else '+'}{text}" for _, text in new[new_start:new_end])


def _number_at(lines: list[Line], position: int) -> int:
    return lines[position][0] if position < len(lines) else 0
