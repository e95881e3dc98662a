"""The routes of a project, whichever framework declares them."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from functools import partial

from blastradius.frameworks.web.protocol import WebFramework
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routers import applied_decorators
from blastradius.frameworks.web.supported import FRAMEWORKS
from blastradius.frameworks.web.views import code_of
from blastradius.semantic.cuts import Kept
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import source_containing
from blastradius.syntax.nodes import start
from blastradius.syntax.symbols import Module, Symbol

_VIEW_ENDINGS = ("View", "ViewSet", "Resource")


def routes_of(program: Program, symbol: Symbol, in_tests: bool = False) -> list[Route]:
    """The routes for which a framework runs this function, or serves this class.

    Those that test code declares are left out unless `in_tests`.
    """
    if symbol.kind not in ("function", "class") or not (in_tests or has_routes(program)):
        return []
    is_application = not program.is_test(symbol) and not symbol.path.startswith(framework_folders(program))
    return _routes_of(program, symbol, in_tests) if in_tests or is_application else []


def has_routes(program: Program) -> bool:
    """A cheap test: false where no code outside the tests can declare a route."""
    return bool(frameworks_in(program))


@memoized
def frameworks_in(program: Program, in_tests: bool = False) -> list[WebFramework]:
    """The frameworks that the project may declare routes with."""
    search = partial(_files_with, program, in_tests)
    return [framework for framework in FRAMEWORKS if framework.is_used(search)]


@memoized
def framework_folders(program: Program) -> tuple[str, ...]:
    """Where the repository holds a web framework itself.

    That source spells every word of a route's declaration in order to define it, and serves nothing.
    """
    return tuple(
        f"{root}{framework.landmark.partition('/')[0]}/"
        for framework in FRAMEWORKS
        for root in ("", "src/")
        if root + framework.landmark in program.files
    )


@memoized
def all_routes(program: Program) -> list[Route]:
    """Every route that is declared outside the tests."""
    return _declared_in(program, None)


@memoized
def routes_spelling(program: Program, word: str) -> list[Route]:
    """Those of `all_routes` whose declaring file has the word. It reads no other file's routes."""
    return _declared_in(program, program.files.containing(word))


def _declared_in(program: Program, among: frozenset[str] | None) -> list[Route]:
    search = partial(_files_with, program, False)
    paths = {
        path for framework in frameworks_in(program) for path in framework.decorating_files(program, search)
    }
    found = [
        route
        for module in program.files.modules(sorted(paths if among is None else paths & among))
        for symbol in (*module.symbols_of_kind("function"), *module.symbols_of_kind("class"))
        for route in _decorated(program, symbol, False)
    ]
    tables = _tables(program, False)
    for module in program.files.modules(sorted(tables if among is None else tables & among)):
        found += _registered_in(program, module)
    return found


@memoized
def _routes_of(program: Program, symbol: Symbol, in_tests: bool) -> list[Route]:
    top = symbol.owner or symbol
    found = [route for own in dict.fromkeys([symbol, top]) for route in _decorated(program, own, in_tests)]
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
    return [route for route in found if symbol is route.view or symbol in code_of(program, route)]


@memoized
def _registered_by_code(program: Program, module: Module) -> dict[Symbol, list[Route]]:
    found: dict[Symbol, list[Route]] = {}
    for route in _registered_in(program, module):
        for symbol in filter(None, {route.view, *code_of(program, route)}):
            found.setdefault(symbol, []).append(route)
    return found


def _view_subclasses(program: Program, cls: Symbol) -> list[Symbol]:
    is_base = cls.kind == "class" and cls.name.endswith((*_VIEW_ENDINGS, "Mixin"))
    found = program.classes.subclasses(cls, program.cuts.limits.few) if is_base else Kept()
    # A mixin whose nearest subclasses are all something else, such as models, is no mixin of views.
    bases = [
        getattr(base, "name", str(base)) for subclass in found for base in program.classes.order(subclass)
    ]
    if found.is_cut and any(name.endswith(_VIEW_ENDINGS) for name in bases):
        program.cuts.record(f"views that inherit from {cls.name}")
    return found


@memoized
def _files_with(program: Program, in_tests: bool, *words: str) -> frozenset[str]:
    if in_tests:
        return frozenset(path for word in words for path in program.files.containing(word))
    own = framework_folders(program)
    return frozenset(path for path in source_containing(program, *words) if not path.startswith(own))


@memoized
def _tables(program: Program, in_tests: bool) -> frozenset[str]:
    words = [word for framework in frameworks_in(program, in_tests) for word in framework.table_words]
    return _files_with(program, in_tests, *words)


def _decorated(program: Program, symbol: Symbol, in_tests: bool) -> list[Route]:
    is_decorated = symbol.decorators or symbol in applied_decorators(program, symbol.module)
    frameworks = frameworks_in(program, in_tests) if is_decorated else []
    return _best_read(route for framework in frameworks for route in framework.decorated(program, symbol))


@memoized
def _registered_in(program: Program, module: Module) -> list[Route]:
    frameworks = frameworks_in(program, program.layout.is_test(module.path))
    return _best_read(route for framework in frameworks for route in framework.registered_in(program, module))


def _best_read(routes: Iterable[Route]) -> list[Route]:
    """A declaration that several frameworks can read belongs to the one that sees most layers around it."""
    readings: dict[ast.Call, list[Route]] = {}
    for route in routes:
        readings.setdefault(route.layers[0], []).append(route)
    found: list[Route] = []
    for call in sorted(readings, key=start):
        best = max(readings[call], key=lambda route: len(route.layers))
        found += [route for route in readings[call] if route.framework is best.framework]
    return found
