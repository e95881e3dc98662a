"""The HTML forms of a template: their fields, and the routes that they are sent to."""

from __future__ import annotations

import re
from html.parser import HTMLParser
from itertools import accumulate
from typing import NamedTuple

from blastradius.frameworks.templates.index import template_at
from blastradius.frameworks.templates.links import answers
from blastradius.frameworks.templates.outline import Template, Word
from blastradius.frameworks.templates.reach import reach_of
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import all_routes, routes_of
from blastradius.frameworks.web.url_paths import gives_way
from blastradius.semantic.constants import HOLE
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program

_CONTROLS = ("input", "select", "textarea", "button")
_NOT_FILLED_IN = ("hidden", "submit", "button", "image")
# What may write further fields into a form.
_WRITES_MARKUP = (
    r"\{%-?\s*(?!csrf_token|(?:end)?(?:if|for|with|blocktrans)|el|trans|url|static)\w"
    r"|\{\{[^}]*(?:form|\(|safe)"
)


class Field(NamedTuple):
    name: Word
    is_filled_in: bool
    # The values that are written out: its own, or those of its options.
    values: list[Word]


class Form:
    """A `<form>`, or the fields that stand outside any, as in a snippet. Those have no `tag`."""

    def __init__(self, tag: Word | None = None, method: str = "") -> None:
        self.tag = tag
        self.method = method
        self.fields: list[Field] = []
        # The name of the route, or the path; `HOLE` where it is computed. With neither, it is the page's own.
        self.link = ""
        self.address = ""
        # Whether it has no fields but these.
        self.is_closed = False

    @property
    def names(self) -> set[str]:
        return {field.name.text for field in self.fields}


@memoized
def forms_in(program: Program, path: str) -> list[Form]:
    """The first holds the fields that stand outside any form."""
    reader = _Reader(template_at(program, path))
    reader.feed(reader.markup)
    return reader.forms


def routes_behind(program: Program, form: Form) -> list[Route]:
    """The routes that the browser may send the form to; empty where that is not known."""
    if form.tag is None or form.address == HOLE:
        return []
    if form.link:
        routes = [route for route in all_routes(program) if route.name == form.link]
    elif form.address:
        fitting = [route for route in all_routes(program) if answers(route, form.address)]
        routes = [
            route for route in fitting if not any(gives_way(route.path, other.path) for other in fitting)
        ]
    else:
        reach = reach_of(program, form.tag.span.path, program.cuts.limits.few)
        views = [] if reach.unsearched or reach.untraced else [render.user for render in reach.renders]
        pages = [route for view in views for route in routes_of(program, view)]
        routes = [
            other
            for page in pages
            for other in (routes_of(program, page.view) if page.view else [page])
            if other.path == page.path
        ]
        if paths := {page.path for page in pages if not any(route.takes(form.method) for route in routes)}:
            routes = [route for route in all_routes(program) if route.path in paths]
    return [route for route in dict.fromkeys(routes) if route.takes(form.method)]


class _Reader(HTMLParser):
    def __init__(self, template: Template) -> None:
        super().__init__()
        self.forms = [Form()]
        # The parser rejects sections such as `<![x]>`, which browsers skip.
        self.markup = template.markup.replace("<![", "   ")
        self._template = template
        self._form = self.forms[0]
        self._opened_at = 0
        self._select: Field | None = None
        self._line_starts = [0, *accumulate(len(line) + 1 for line in self.markup.split("\n"))]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag == "form":
            self._open(given)
        elif tag == "option" and self._select:
            self._select.values.extend(self._written("value"))
        elif tag in _CONTROLS:
            self._select = None
            if "formaction" in given:
                self._form.link, self._form.address = "", HOLE
            self._form.is_closed &= HOLE not in given.get("name", "")
            for name in self._written("name"):
                is_filled_in = tag != "button" and given.get("type", "").lower() not in _NOT_FILLED_IN
                field = Field(name, is_filled_in, self._written("value"))
                (self.forms[0] if "form" in given else self._form).fields.append(field)
                self._select = field if tag == "select" else None

    def handle_endtag(self, tag: str) -> None:
        if tag == "form":
            inside = self._template.text[self._opened_at : self._offset()]
            self._form.is_closed &= not re.search(_WRITES_MARKUP, inside)
            self._form = self.forms[0]

    def _open(self, given: dict[str, str]) -> None:
        start = self._offset()
        self._opened_at = start + len(self.get_starttag_text() or "")
        self._form = Form(self._template.word(start, "<form"), given.get("method", "get").upper())
        self.forms.append(self._form)
        self._form.is_closed = True
        action = re.split("[?#]", given.get("action", ""))[0]
        first, last = (self._template.word(offset, "").span for offset in self._value_range("action"))
        links = [link.name.text for link in self._template.links if first <= link.name.span < last]
        if len(links) == 1 and not action.strip(HOLE):
            self._form.link = links[0]
        elif action.startswith("/") and not action.startswith("//"):
            self._form.address = re.sub(f"{HOLE}+", HOLE, action)
        elif action or any(name.startswith(("hx-", "on", "@", "v-", "x-")) for name in given):
            self._form.address = HOLE

    def _offset(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column

    def _value_range(self, attribute: str) -> tuple[int, int]:
        found = re.search(
            rf"""[\s{HOLE}]{attribute}=(?:"([^"]*)"|'([^']*)')""", self.get_starttag_text() or ""
        )
        start, end = found.span(found.lastindex or 0) if found else (0, 0)
        return self._offset() + start, self._offset() + end

    def _written(self, attribute: str) -> list[Word]:
        """The attribute's value, unless it is missing or computed."""
        start, end = self._value_range(attribute)
        value = self.markup[start:end]
        return [self._template.word(start, value)] if re.fullmatch(r"[-\w]+", value) else []
