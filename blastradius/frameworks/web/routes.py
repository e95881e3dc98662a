"""The routes of a project, whichever framework declares them."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from blastradius.frameworks.web import django, fastapi, flask, rest_framework
from blastradius.frameworks.web.route_record import ROUTE_DECORATORS, Framework, Route
from blastradius.frameworks.web.routers import (
    CONSTRUCTORS,
    Layers,
    constructor_name,
    placements,
    receiver_routers,
)
from blastradius.frameworks.web.views import View, code_of, view_in
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import calls_named, framework_folders, source_containing
from blastradius.syntax.ancestry import module_of, parent
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import argument, last_name, string_of, targets_of
from blastradius.syntax.symbols import Module, Symbol

_REGISTRATIONS = (*flask.REGISTRATIONS, *fastapi.REGISTRATIONS)
_TABLE_WORDS = (*django.TABLE_WORDS, *_REGISTRATIONS)
_FRAMEWORK_WORDS = ("flask", "fastapi", "quart", "starlette", "flask_restful", "flask_restx")
_NEAREST_SUBCLASS_FILES = 4


def routes_of(program: Program, symbol: Symbol, in_tests: bool = False) -> list[Route]:
    """The routes for which a framework runs this function, or serves this class.

    Those that test code declares are left out unless `in_tests`.
    """
    if symbol.kind not in ("function", "class") or not (in_tests or has_routes(program)):
        return []
    is_application = not program.is_test(symbol) and not symbol.path.startswith(framework_folders(program))
    return _routes_of(program, symbol, in_tests) if in_tests or is_application else []


@memoized
def has_routes(program: Program) -> bool:
    """A cheap test: false where no code outside the tests can declare a route."""
    return bool(source_containing(program, "urlpatterns", "rest_framework", *_FRAMEWORK_WORDS))


@memoized
def all_routes(program: Program) -> list[Route]:
    """Every route that is declared outside the tests."""
    if not has_routes(program):
        return []
    found = [
        route
        for module in program.files.modules(sorted(_files_with_decorators(program)))
        for symbol in (*module.symbols_of_kind("function"), *module.symbols_of_kind("class"))
        for route in _decorated(program, symbol)
    ]
    for module in program.files.modules(sorted(_tables(program, False))):
        found += _registered_in(program, module)
    return found


@memoized
def _routes_of(program: Program, symbol: Symbol, in_tests: bool) -> list[Route]:
    top = symbol.owner or symbol
    found = [*_decorated(program, symbol), *(_decorated(program, top) if top is not symbol else ())]
    if (tables := _tables(program, in_tests)) and (not top.is_local or top.path in tables):
        names = [top.name, *(subclass.name for subclass in _view_subclasses(program, top))]
        paths = (
            {top.path}
            if top.is_local
            else {path for name in names for path in program.files.containing(name)}
        )
        if top.kind == "class" and top.path not in tables and "as_view(" in top.module.text:
            paths |= program.files.containing(top.path.rpartition("/")[2].removesuffix(".py"))
        for module in program.files.modules(sorted(tables & paths)):
            found += _registered_by_code(program, module).get(symbol, [])
    return [it for it in found if symbol is it.view or symbol in code_of(program, it)]


@memoized
def _registered_by_code(program: Program, module: Module) -> dict[Symbol, list[Route]]:
    found: dict[Symbol, list[Route]] = {}
    for route in _registered_in(program, module):
        for symbol in filter(None, {route.view, *code_of(program, route)}):
            found.setdefault(symbol, []).append(route)
    return found


def _view_subclasses(program: Program, cls: Symbol) -> list[Symbol]:
    is_base = cls.kind == "class" and cls.name.endswith(("View", "ViewSet", "Resource", "Mixin"))
    return program.classes.subclasses(cls, _NEAREST_SUBCLASS_FILES) if is_base else []


@memoized
def _tables(program: Program, in_tests: bool) -> frozenset[str]:
    if in_tests:
        return frozenset(path for word in _TABLE_WORDS for path in program.files.containing(word))
    return source_containing(program, *_TABLE_WORDS)


def _files_with_decorators(program: Program) -> frozenset[str]:
    building = source_containing(program, *CONSTRUCTORS) & source_containing(program, *_FRAMEWORK_WORDS)
    if not building:
        return frozenset()
    names = {
        last_name(target)
        for module in program.files.modules(sorted(building))
        for call in calls_named(module, *CONSTRUCTORS)
        for target in targets_of(parent(call))
    }
    with_verbs = {
        path for verb in ROUTE_DECORATORS for path in program.files.containing(verb, WordContext.AFTER_DOT)
    }
    return source_containing(program, "app", "route", *_FRAMEWORK_WORDS, *sorted(names)) & with_verbs


def _decorated(program: Program, symbol: Symbol) -> list[Route]:
    if ROUTE_DECORATORS.isdisjoint(symbol.decorators):
        return []
    calls = [
        decorator
        for decorator in decorators_of(symbol)
        if isinstance(decorator, ast.Call) and last_name(decorator) in ROUTE_DECORATORS
    ]
    return [route for call in calls for route in _on_routers(program, call, View(symbol))]


@memoized
def _registered_in(program: Program, module: Module) -> list[Route]:
    found: list[Route] = []
    for call in calls_named(module, *_REGISTRATIONS):
        reader = flask if last_name(call) in flask.REGISTRATIONS else fastapi
        if view := view_in(program, reader.registered_view(call)):
            found += _on_routers(program, call, view)
    for entry in django.entries_in(module) if "urlpatterns" in module.text else ():
        written = argument(entry, "view", 1)
        if last_name(written) != "include" and (view := view_in(program, written)):
            serve = (
                rest_framework.routes if rest_framework.is_api_view(program, view.symbol) else django.routes
            )
            found += [
                route for bare in django.bare_routes(program, entry, view) for route in serve(program, bare)
            ]
    for call in rest_framework.registrations_in(module):
        found += rest_framework.router_routes(program, call)
    return found


def _on_routers(program: Program, call: ast.Call, view: View) -> Iterator[Route]:
    routers = receiver_routers(program, call)
    placed: list[tuple[Framework | None, Layers]] = [
        (CONSTRUCTORS[constructor_name(program, router)], layers)
        for router in routers
        for layers in placements(program, router)
    ]
    for framework, layers in placed if routers else [(_framework_around(call), ())]:
        if framework:
            yield from (flask if framework == "flask" else fastapi).routes(program, view, (call, *layers))


def _framework_around(call: ast.Call) -> Framework | None:
    """For a router whose construction is out of sight, as in a plug-in's `register(app)`."""
    path = string_of(call.args[0] if call.args else None) or ""
    if isinstance(call.func, ast.Attribute) and path.startswith("/"):
        words: tuple[Framework, ...] = ("fastapi", "flask")
        return next((word for word in words if word in module_of(call).text), None)
    return None
