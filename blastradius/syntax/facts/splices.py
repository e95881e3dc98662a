"""Edits of a text by offset, for rewrites that leave the rest of it in place."""

import re
from collections.abc import Iterable
from typing import NamedTuple

# Letters that may start a name, and that no real code uses as one.
RARE_LETTERS = range(0x20000, 0x2A6D7)

_STRING_OR_COMMENT = r"""#.*|(['"])\1\1(?:\\[\s\S]|[^\\])*?\1\1\1|(['"])(?:\\[\s\S]|(?!\2)[^\\\n])*+\2"""


class Splice(NamedTuple):
    start: int
    end: int
    text: str

    @classmethod
    def at(cls, start: int, text: str) -> "Splice":
        """Writes over as many characters as it brings."""
        return cls(start, start + len(text), text)


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """Of two splices that overlap, the one that starts first wins."""
    parts, position = [], 0
    for splice in sorted(splices):
        if splice.start >= position:
            parts += [text[position : splice.start], splice.text]
            position = splice.end
    return "".join([*parts, text[position:]])


def blank(text: str) -> str:
    """The text with a space for each character, line ends aside."""
    return re.sub(r"[^\n]", " ", text)


def masked(text: str) -> str:
    """The text with each comment blank, and each string all quotes."""
    return re.sub(
        _STRING_OR_COMMENT, lambda found: (" " if found[0][0] == "#" else '"') * len(found[0]), text
    )


def compact(code: str) -> str:
    """The code without what a formatter may change: spaces, the kind of quotes and a trailing comma."""
    return "".join(code.split()).rstrip(",").replace("'", '"')
