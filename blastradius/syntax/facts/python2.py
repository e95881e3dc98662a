"""Python 2 as text that Python 3 parses, with every name, call and argument at its own line and column."""

import re
from collections.abc import Iterator

from blastradius.syntax.facts.splices import Splice, blank, masked

_STATEMENT = r"(?:^|[;:])[ \t]*+"
_PRINT = re.compile(
    rf"""{_STATEMENT}(print|exec)\b(?=[ \t]*+(?!(?:if|in|is|and|or|for|else)\b)[\w"`{{\[~\\])""", re.M
)
_RAISE = re.compile(rf"{_STATEMENT}raise[ \t]+[\w.]+[ \t]*(,)", re.M)
_EXCEPT = re.compile(r"^[ \t]*except\b[ \t]*(?:[\w.]+|\([^()]*\))[ \t]*(,[ \t]*([a-z_]\w*)[ \t]*):(.*)", re.M)
_NUMBER = re.compile(
    r"(?<![\w.])(?<![\d.][eE][-+])(?:(0[0-7]{1,30})[lL]?|(\d+|0[xX][\da-fA-F]+)[lL])(?![\w.])"
)
_RAW_UNICODE = re.compile(r'(^[ \t]*)?\b([uU])[rR]"', re.M)
_KEYWORD_AS_NAME = re.compile(
    r"\basync\b(?![\s\\]+(?:def|for|with)\b)|\bawait(?=[ \t]*[=,.:)])|(?<=\.)await\b"
)
_BACKTICKS = re.compile(r"`[^`]+`")
_TUPLE_PARAMETER = re.compile(r"\blambda[ \t]*\(|\bdef[ \t]+\w+[ \t]*\((?:[^()]*,)?\s*\(")
_BRACKET_OR_END = re.compile(r"[(\[{}\]);]|(?<!\\)\n")
# The parser normalizes this letter to `a`, but only after it has looked for keywords.
_WIDE_A = "\N{FULLWIDTH LATIN SMALL LETTER A}"


def python2_splices(text: str) -> list[Splice]:
    """Empty if nothing in the text looks like Python 2."""
    code = masked(text)
    return [*_statements(code), *_expressions(code)]


def _statements(code: str) -> Iterator[Splice]:
    for found in _PRINT.finditer(code):
        yield Splice(*found.span(1), "0,".ljust(len(found[1])))
    for found in _RAISE.finditer(code):
        end = _end_of_statement(code, found.end())
        if (
            not code[end : end + 80].lstrip(" \t").startswith(";")
        ):  # the new parenthesis would push what follows
            yield from (Splice(*found.span(1), "("), Splice(end, end, ")"))
    for found in _EXCEPT.finditer(code):
        has_room = found[3].strip() in ("", "pass")
        yield Splice(*found.span(1), f" as {found[2]}" if has_room else blank(found[1]))
    for found in _TUPLE_PARAMETER.finditer(code):  # nothing stands for it, but it tells the dialect
        yield Splice(found.start(), found.start(), "")


def _expressions(code: str) -> Iterator[Splice]:
    for found in _NUMBER.finditer(code):
        number = str(int(found[1], 8)) if found[1] else found[2]
        if found[0].strip("0"):
            yield Splice(*found.span(), number.ljust(len(found[0])))
    for found in _RAW_UNICODE.finditer(code):
        yield Splice(*found.span(2), " " if found[1] is None else "b")  # a space there would indent the line
    for found in _KEYWORD_AS_NAME.finditer(code):
        yield Splice.at(found.start(), _WIDE_A)
    for found in _BACKTICKS.finditer(code):
        yield from (Splice.at(found.start(), "("), Splice.at(found.end() - 1, ")"))
    for found in re.finditer("<>", code):
        yield Splice.at(found.start(), "!=")


def _end_of_statement(code: str, start: int) -> int:
    depth, end = 0, len(code)
    for found in _BRACKET_OR_END.finditer(code, start):
        depth += (found[0] in "([{") - (found[0] in ")]}")
        if depth <= 0 and found[0] in ";\n":
            end = found.start()
            break
    return start + len(code[start:end].rstrip())
