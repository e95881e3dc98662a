"""What Python 3.15 added, as text that 3.11 parses, with every name and call at its own line and column."""

import re
from collections.abc import Iterator

from blastradius.syntax.facts.splices import RARE_LETTERS, Splice, blank, masked

_LAZY = re.compile(r"(?m)(?:^|[;:])[ \t]*+(lazy)(?:[ \t]|\\\n)+(?:import|from)\b")
_CASE = re.compile(r"(?m)^[ \t]*case\b(?:.*[(\[{,|]\s*\n)*.*")
_SIGN = re.compile(r"(?:case|[(\[{,|=:])\s*(\+)(?=\s*\.?\d)")
_TOKEN = re.compile(r"[(\[{](?:\s*(\*\*?))?|[)\]},]|\bfor\b")


def python315_splices(text: str) -> list[Splice]:
    code = masked(text)
    signs = (sign for case in _CASE.finditer(code) for sign in _SIGN.finditer(code, *case.span()))
    return [
        *(Splice.at(found.start(1), "0;  ") for found in _LAZY.finditer(code)),
        *(Splice.at(sign.start(1), " ") for sign in signs),
        *_unpacking_comprehensions(code),
    ]


def _unpacking_comprehensions(code: str) -> Iterator[Splice]:
    """What stands in for the unpacking has no known type. Dropping the star would give a wrong one."""
    # For each open bracket: its token, and what first ended an item in it.
    opened: list[tuple[re.Match[str], str]] = []
    for token in _TOKEN.finditer(code):
        if token[0][0] in "([{":
            opened.append((token, ""))
        elif opened and token[0] in (",", "for"):
            opened[-1] = opened[-1][0], opened[-1][1] or token[0]
        elif opened:
            bracket, end_of_item = opened.pop()
            if end_of_item == "for" and bracket[1] == "*":
                yield Splice.at(bracket.start(1), "~")
            elif end_of_item == "for" and bracket[1] and bracket[0][0] + token[0] == "{}":
                # A call of an unknown function. Right after a keyword, its name would join that.
                name = " " if code[bracket.start() - 1 : bracket.start()].isalpha() else chr(RARE_LETTERS[0])
                rest = blank(bracket[0][1:]).removeprefix(" ")
                yield Splice(*bracket.span(), f"{name}({rest}")
                yield Splice.at(token.start(), ")")
