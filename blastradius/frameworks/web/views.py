"""The view behind a registration, the methods that it serves, and its decorators."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from blastradius.frameworks.web.route_record import METHODS, WRITE_METHODS, Route
from blastradius.semantic.constants import text
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.program import Program
from blastradius.semantic.sources import class_setting, elements, sources_of
from blastradius.syntax.ancestry import nodes_in
from blastradius.syntax.nodes import argument, dotted, string_of
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.symbols import Symbol

_EVERY_ACTION = ("dispatch", "dispatch_request", "setup", "initial", "get_queryset", "get_object")
_FORM_HOOKS = ("form_valid", "get_form", "get_form_kwargs", "get_success_url")
_BODY_READS = ("request.body", "request.json", "request.post")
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
        return last if isinstance(last, ast.Call) and refers_to(last, ".as_view") else None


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
    """The HTTP methods that a list names."""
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


def view_decorators(program: Program, route: Route) -> list[ast.expr]:
    """Every decorator that applies: the handler's, the view class's, and the wrappers of the URL table."""
    own = decorators_of(route.handler) if route.handler.kind == "function" else []
    # The router has registered the function before a decorator above the route's own can wrap it.
    written = [*(own[own.index(route.layers[0]) + 1 :] if route.layers[0] in own else own), *route.wrappers]
    for cls in program.classes.lineage(route.view) if route.view else ():
        written += [
            decorator for decorator in decorators_of(cls) if _wraps(decorator, route)
        ] + decorators_of(cls.member("dispatch"))
    for name in ("decorators", "method_decorators"):
        written += elements(program, class_setting(program, route.view, name))
        written += [element for layer in route.layers for element in elements(program, argument(layer, name))]
    return [
        expression
        for node in written
        for expression in _unwrapped(program, node)
        if not refers_to(expression, ".as_view")
    ]


def _wraps(class_decorator: ast.expr, route: Route) -> bool:
    name = string_of(argument(class_decorator, "name", 1)) if isinstance(class_decorator, ast.Call) else None
    return name in (None, "dispatch", route.action, route.methods[0].lower() if route.methods else None)


def _unwrapped(program: Program, node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.Call) and refers_to(node, "django.method_decorator"):
        return elements(program, argument(node, "decorator", 0))
    return [node]


def expected_methods(view: Symbol) -> tuple[str, ...]:
    """The methods that a function which gets all of them seems to be written for."""
    tests = [
        comparison
        for comparison in nodes_in(view, ast.Compare)
        if dotted(comparison.left).endswith(".method")
    ]
    compared = {string_of(node) for test in tests for node in ast.walk(test)}
    if not compared & {*WRITE_METHODS} and any(
        attribute.attr in ("POST", "FILES") or dotted(attribute) in _BODY_READS
        for attribute in nodes_in(view, ast.Attribute)
    ):
        compared.add("POST")
    only_refuses = tests and all(isinstance(test.ops[0], ast.NotEq | ast.NotIn) for test in tests)
    if only_refuses or (compared and not tests):
        return tuple(method for method in METHODS if method in compared) or ("GET",)
    return tuple(method for method in METHODS if method in compared or method == "GET")
