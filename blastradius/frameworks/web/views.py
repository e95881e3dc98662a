"""The view behind a registration, and the methods of a view class."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from blastradius.frameworks.web.route_record import METHODS, Route
from blastradius.semantic.constants import text
from blastradius.semantic.program import Program
from blastradius.semantic.sources import elements, sources_of
from blastradius.syntax.nodes import last_name
from blastradius.syntax.symbols import Symbol

_EVERY_ACTION = ("dispatch", "dispatch_request", "setup", "initial", "get_queryset", "get_object")
_FORM_HOOKS = ("form_valid", "get_form", "get_form_kwargs", "get_success_url")
_HOOKS = {
    "get": ("get_context_data",),
    "post": _FORM_HOOKS,
    "create": ("perform_create",),
    "update": ("perform_update",),
    "partial_update": ("update", "perform_update"),
    "destroy": ("perform_destroy",),
}


class View(NamedTuple):
    symbol: Symbol
    wrappers: tuple[ast.expr, ...] = ()

    @property
    def as_view(self) -> ast.Call | None:
        last = self.wrappers[-1] if self.wrappers else None
        return last if isinstance(last, ast.Call) and last_name(last) == "as_view" else None


def view_in(program: Program, node: ast.expr | None, depth: int = 5) -> View | None:
    """The function or class in `login_required(Edit.as_view())`, and what is wrapped around it."""
    for origin in sources_of(program, node) if node and depth else ():
        if not isinstance(origin, ast.Call):
            named = [symbol for symbol in program.named(origin) if symbol.kind in ("function", "class")]
            return View(named[0]) if named else None
        if isinstance(origin.func, ast.Attribute) and origin.func.attr == "as_view":
            inner = view_in(program, origin.func.value, depth - 1)
            return inner and View(inner.symbol, (origin,))
        if origin.args and (inner := view_in(program, origin.args[0], depth - 1)):
            return View(inner.symbol, (origin.func, *inner.wrappers))
    return None


def methods_in(program: Program, node: ast.expr | None) -> tuple[str, ...]:
    written = [text(program, element).upper() for element in elements(program, node)]
    return tuple(method for method in METHODS if method in written)


def served_by(
    program: Program, route: Route, cls: Symbol, supplied: Iterable[tuple[str, str]] = ()
) -> Iterator[Route]:
    """One route for each method that the class defines, or that its bases supply as (method, action)."""
    actions = dict(supplied)
    for method in METHODS:
        action = actions.get(method, method.lower())
        own = [program.classes.lookup(cls, name) for name in (method.lower(), action)]
        handler = next(
            (definition for definition in own if definition and definition.kind == "function"), None
        )
        if handler or method in actions:
            yield route._replace(methods=(method,), handler=handler or cls, view=cls, action=action)


def code_of(program: Program, route: Route) -> list[Symbol]:
    """The project's functions that the framework runs for the route: its handler and the view's hooks."""
    names = (route.action, *_HOOKS.get(route.action, ()), *_EVERY_ACTION)
    hooks = [program.classes.lookup(route.view, name) for name in names] if route.view else []
    return [
        definition
        for definition in dict.fromkeys([route.handler, *hooks])
        if definition and definition.kind == "function"
    ]
