"""Syntax up to Python 3.14 as text that 3.11 parses, with names, calls and arguments in their places.

This module runs in an isolated worker, because libcst is slow to import and can crash on deep expressions.
"""

import ast
import re
import sys
import zlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, islice

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from blastradius.model.limits import MAX_NESTING
from blastradius.syntax.facts.outline import TypeParameters, UnreadableError
from blastradius.syntax.facts.source import on_deep_stack, parse
from blastradius.syntax.facts.splices import RARE_LETTERS, Splice, blank, compact, spliced

_BEFORE_DEFINITION = re.compile(r"(?<=\n\n)(?=def |async def |class |@)")
_Generic = cst.FunctionDef | cst.ClassDef | cst.TypeAlias
_Field = cst.FormattedStringExpression
_TEMPLATE_PREFIX = re.compile(r"""\b(r?)t(?=r?['"])""", re.I)


def rewrite(text: str) -> tuple[str, list[TypeParameters]] | int:
    """The older text and the type parameters that it lacks, or else the line of a syntax error."""
    sys.setrecursionlimit(10 * MAX_NESTING)
    try:
        return on_deep_stack(lambda source: _Rewrite(source).result(), text)
    except cst.ParserSyntaxError as error:
        stated = re.search(r"error at (\d+):\d+", error.message)  # libcst 1.8's `raw_line` may be one too far
        return int(stated[1]) if stated else error.raw_line


class _Rewrite:
    def __init__(self, text: str) -> None:
        self._text = text
        # libcst does not count a form feed at the start of a line, so it gets to see none there.
        lines = text.split("\n")
        shown = [line.lstrip("\f") for line in lines]
        ends = accumulate(len(line) + 1 for line in lines)
        self._line_starts = [*(end - 1 - len(line) for end, line in zip(ends, shown, strict=True)), len(text)]
        try:
            module = _parse_module(_refused_parts("\n".join(shown)))
        except cst.ParserSyntaxError:  # a cut may have fallen inside a statement
            module = _parse_module("\n".join(shown))
        self._ranges = MetadataWrapper(module, unsafe_skip_copy=True).resolve(PositionProvider)

    def result(self) -> tuple[str, list[TypeParameters]]:
        splices: list[Splice] = []
        parameters = []
        for node in self._ranges:
            if isinstance(node, _Generic):
                splices += self._without_type_parameters(node)
                if node.type_parameters:
                    parameters.append(self._record(node, node.type_parameters))
            elif isinstance(node, cst.ExceptHandler | cst.ExceptStarHandler):
                splices += self._parenthesized(node)
        for string in self._outermost_strings(0, len(self._text)):
            splices.append(Splice.at(self._start(string), self._older_string(string)))
        return spliced(self._text, splices), sorted(parameters)

    def _start(self, node: cst.CSTNode) -> int:
        position = self._ranges[node].start
        return self._line_starts[position.line - 1] + position.column

    def _end(self, node: cst.CSTNode) -> int:
        position = self._ranges[node].end
        return self._line_starts[position.line - 1] + position.column

    def _with_parentheses(self, node: cst.BaseExpression) -> tuple[int, int]:
        first, last = (node.lpar[0], node.rpar[-1]) if node.lpar else (node, node)
        return self._start(first), self._end(last)

    def _record(self, node: _Generic, listed: cst.TypeParameters) -> TypeParameters:
        written = self._text[self._start(listed.lbracket) + 1 : self._end(listed.rbracket) - 1]
        names = [param.param.name.value for param in listed.params]
        lines = self._ranges[node]
        return lines.start.line, lines.end.line, names, compact(written)

    def _without_type_parameters(self, node: _Generic) -> Iterator[Splice]:
        """The brackets become parentheses, or a part of those that follow, so lines may break in them."""
        listed = node.type_parameters
        if isinstance(node, cst.TypeAlias):
            yield Splice.at(self._start(node), "0; (" if listed else "0;  ")
        if listed is None:
            return
        start, end = self._start(listed.lbracket), self._end(listed.rbracket)
        opening, closing = " " if isinstance(node, cst.TypeAlias) else "(", ")"
        if isinstance(node, cst.FunctionDef) or isinstance(getattr(node, "lpar", None), cst.LeftParen):
            end, closing = self._text.index("(", end) + 1, " "
        yield Splice.at(start, opening + blank(self._text[start + 1 : end - 1]) + closing)

    def _parenthesized(self, handler: cst.ExceptHandler | cst.ExceptStarHandler) -> Iterator[Splice]:
        caught = handler.type
        if not isinstance(caught, cst.Tuple) or caught.lpar:
            return
        start = self._with_parentheses(caught.elements[0].value)[0]
        colon = self._text.index(":", self._with_parentheses(caught.elements[-1].value)[1])
        if self._text[start - 1] in " \t" and self._text[colon + 1] in " \t\n#":
            yield Splice.at(start - 1, "(")
            yield Splice(colon, colon + 1 + (self._text[colon + 1] in " \t"), "):")
        else:  # no room for parentheses
            commas = [element.comma for element in caught.elements if isinstance(element.comma, cst.Comma)]
            yield from (Splice.at(self._start(comma), "|") for comma in commas)

    def _outermost_strings(self, start: int, end: int) -> Iterator[cst.BaseString]:
        first = bisect_left(self._strings, start, key=self._start)
        for string in islice(self._strings, first, None):
            if self._start(string) >= end:
                return
            if self._start(string) >= start:
                start = self._end(string)
                yield string

    @cached_property
    def _strings(self) -> list[cst.BaseString]:
        found = [
            node for node in self._ranges if isinstance(node, cst.FormattedString | cst.ConcatenatedString)
        ]
        return sorted(found, key=lambda string: (self._start(string), -self._end(string)))

    def _older_string(self, string: cst.BaseString) -> str:
        start, end = self._start(string), self._end(string)
        written = self._text[start:end]
        parts = list(_parts(string))
        fields = [(part, field) for part in parts for field in _fields(getattr(part, "parts", ()))]
        if not any(_TEMPLATE_PREFIX.match(self._text, self._start(base_string)) for base_string in parts):
            requoted = []
            for part, field in fields:
                first, last = self._with_parentheses(field.expression)
                quote = getattr(part, "end", "")[-1]
                if (other := "'\"".replace(quote, "")) not in self._text[first:last]:
                    requoted.append(Splice.at(first - start, self._text[first:last].replace(quote, other)))
            for candidate in (written, spliced(written, requoted)):
                if _is_one_string(candidate):
                    return candidate
        return self._as_call(start, end, [field for _, field in fields])

    def _as_call(self, start: int, end: int, fields: list[_Field]) -> str:
        """A call of an unknown function on the fields. Its name is a digest, so an edit of the text shows."""
        written = self._text[start:end]
        digest = zlib.crc32("".join(map(str.strip, written.split("\n"))).encode())
        # Right after a keyword, as in `return"a" t"b"`, a letter would join it.
        name = (
            " " if self._text[start - 1 : start].isalpha() else chr(RARE_LETTERS[digest % len(RARE_LETTERS)])
        )
        splices = [Splice.at(0, name + "("), Splice.at(end - start - 1, ")")]
        for number, field in enumerate(fields):
            first, last = self._with_parentheses(field.expression)
            inner = [
                Splice.at(self._start(string) - first, self._older_string(string))
                for string in self._outermost_strings(first, last)
            ]
            splices.append(Splice.at(first - start, spliced(self._text[first:last], inner).rstrip(", ")))
            if number:
                splices.append(Splice.at(self._start(field) - start, ","))
        return spliced(blank(written), splices)


def _parse_module(text: str) -> cst.Module:
    """libcst fails on adjacent t-strings, so it gets to see f-strings, which have the same fields."""
    return cst.parse_module(_TEMPLATE_PREFIX.sub(r"\1f", text))


def _refused_parts(text: str) -> str:
    """The text without the definitions that the host can parse, since libcst is much slower."""
    parts = _BEFORE_DEFINITION.split(text)
    return "".join("\n" * part.count("\n") if _parses(part) else part for part in parts)


def _parses(text: str) -> bool:
    try:
        parse(text)
    except UnreadableError:
        return False
    return True


def _parts(string: cst.BaseString) -> Iterator[cst.BaseString]:
    while isinstance(string, cst.ConcatenatedString):
        yield string.left
        string = string.right
    yield string


def _fields(contents: Iterable[cst.CSTNode]) -> Iterator[_Field]:
    for content in contents:
        if isinstance(content, _Field):
            yield content
            yield from _fields(content.format_spec or ())


def _is_one_string(candidate: str) -> bool:
    try:
        (statement,) = parse(f"({candidate})").body
    except (UnreadableError, ValueError):
        return False
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.JoinedStr | ast.Constant)
