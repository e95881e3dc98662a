"""The names of routes in Django's and Jinja's templates, which are lexed and never rendered."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from blastradius.frameworks.web.routes import routes_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_texts
from blastradius.semantic.program import Program
from blastradius.semantic.references.reference import TextReference
from blastradius.semantic.references.uses import Budget
from blastradius.syntax.ancestry import Span
from blastradius.syntax.symbols import Symbol

_SUFFIXES = (".html", ".htm", ".jinja", ".jinja2", ".j2", ".txt", ".xml")
# Django's tags and comments end on their line. One that holds another opening is taken for text.
_DJANGO_TOKEN = r"\{#(?:(?!\{#).)*?#\}|\{%\s*(\w+)((?:(?!\{%).)*?)%\}"
_DJANGO_TEXT_BLOCKS = ("comment", "verbatim")
_FIRST_STRING = r"""\s+["']([^"']+)["'](?!\|)"""


def url_links(program: Program, symbol: Symbol, _: Budget) -> Iterator[TextReference]:
    """The places where a template builds the URL of a view."""
    for name in dict.fromkeys(route.name for route in routes_of(program, symbol) if route.name):
        for span in places_of_url_name(program, name):
            if not program.layout.are_apart(span.path, symbol.path):
                user = program.files.any_file(span.path).scope
                yield TextReference(symbol, user, span, "link", "likely", "template")


@memoized
def places_of_url_name(program: Program, name: str) -> list[Span]:
    """Where templates ask for the route of this name, whether or not there is one."""
    quoted = f"'{name}'", f'"{name}"'
    paths = [path for path, text in _templates(program).items() if quoted[0] in text or quoted[1] in text]
    return [span for path in paths for span in _url_names(program, path).get(name, ())]


@memoized
def _templates(program: Program) -> dict[str, str]:
    """The texts that may build a URL, by path."""
    paths = [
        path for path in program.snapshot.files if "/templates/" in f"/{path}" and path.endswith(_SUFFIXES)
    ]
    return {path: text for path, text in file_texts(program, paths).items() if "url" in text}


@memoized
def _url_names(program: Program, path: str) -> dict[str, list[Span]]:
    text = _templates(program)[path]
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    found: dict[str, list[Span]] = {}
    in_jinja = _in_jinja(program, path, text.replace("\r", " ")) if re.search(r"\burl_for\(", text) else ()
    for offset, name in (*_in_django(text), *in_jinja):
        line = bisect_right(starts, offset)
        column = offset - starts[line - 1] + 1
        found.setdefault(name, []).append(Span(path, line, column, line, column + len(name)))
    return found


def _in_django(text: str) -> Iterator[tuple[int, str]]:
    """The offset and the name of each `{% url "name" %}`."""
    closing_tag = ""
    for token in re.finditer(_DJANGO_TOKEN, text):
        if closing_tag:
            closing_tag = "" if token[1] == closing_tag else closing_tag
        elif token[1] in _DJANGO_TEXT_BLOCKS:
            closing_tag = f"end{token[1]}"
        elif token[1] == "url" and (name := re.match(_FIRST_STRING, token[2])):
            yield token.start(2) + name.start(1), name[1]


def _in_jinja(program: Program, path: str, text: str) -> Iterator[tuple[int, str]]:
    """The offset and the name of each `url_for("name")`. Unlike the parser, the lexer takes any tag."""
    from jinja2 import Environment, TemplateSyntaxError

    offset, latest = 0, [("", 0)] * 4
    try:
        for _, kind, value in Environment().lex(text):
            offset = text.find(value, offset) + len(value)
            if kind != "whitespace":
                latest = [*latest[1:], (value, offset - len(value))]
                (function, _), (bracket, _), (name, start), _ = latest
                if (function, bracket) == ("url_for", "(") and name[0] in "'\"" and value in (",", ")"):
                    yield start + 1, name[1:-1]
    except TemplateSyntaxError as error:
        program.files.unreadable[path] = (
            f"the template was read only up to line {error.lineno}: {error.message}"
        )
