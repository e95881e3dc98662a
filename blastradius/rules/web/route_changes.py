"""The routes that a patch adds, edits, moves or reaches, each with its former self."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from blastradius.diff.impact.patch_impact import impact_of
from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.frameworks.web import django
from blastradius.frameworks.web.interceptors import HOOKS
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routers import CONSTRUCTORS, MOUNTS
from blastradius.frameworks.web.routes import all_routes, has_routes, routes_of
from blastradius.frameworks.web.url_paths import outline
from blastradius.frameworks.web.views import code_of, view_in
from blastradius.model.report import Notice
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import source_containing
from blastradius.syntax.ancestry import module_of
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.nodes import argument, last_name, string_of
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Module, Symbol

Fault = TypeVar("Fault")
_WIRING = frozenset((*CONSTRUCTORS, *MOUNTS, *HOOKS, "add_url_rule", "add_resource", "add_api_route"))
_SETTINGS = ("REST_FRAMEWORK", "MIDDLEWARE", "DATABASES")
_MOST_REACHED = 40


class RouteChange(NamedTuple):
    old: Route | None
    new: Route


@memoized
def route_changes(patch: Patch) -> list[RouteChange]:
    """The head's routes that are new, or whose code, or code that it calls, changed."""
    if not patch.source_changes or not has_routes(patch.head):
        return []
    edited = [route for change in patch.source_changes for route in _routes_at(patch.head, change.head)]
    edited += [change.new for change in rewired(patch) if change.old is None]
    firm = [step.symbol for step in impact_of(patch).impacted if step.confidence != "possible"]
    known = set(edited)
    reached = [route for symbol in firm for route in routes_of(patch.head, symbol) if route not in known]
    if left_out := reached[_MOST_REACHED:]:
        message = f"{len(left_out)} more routes that the change reaches were not checked for lost protections"
        patch.notices.append(Notice("cut", message))
    changes = [
        RouteChange(_former(patch, route), route)
        for route in dict.fromkeys([*edited, *reached[:_MOST_REACHED]])
    ]
    return [change for change in changes if change.old or not _was_unreadable(patch, change.new)]


@memoized
def rewired(patch: Patch) -> list[RouteChange]:
    """Every route of the head, if the patch touches what routes hang on; otherwise none."""
    return (
        [RouteChange(_former(patch, route), route) for route in all_routes(patch.head)]
        if _rewires(patch)
        else []
    )


@memoized
def former_routes(patch: Patch) -> list[Route]:
    """The base's routes that the patch may have moved or removed."""
    if not patch.source_changes or not has_routes(patch.base):
        return []
    if _rewires(patch):
        return all_routes(patch.base)
    return list(
        dict.fromkeys(
            route for change in patch.source_changes for route in _routes_at(patch.base, change.base)
        )
    )


def introduced(
    patch: Patch, fault_of: Callable[[Program, Route], Fault | None], also_rewired: bool = False
) -> Iterator[tuple[RouteChange, Fault]]:
    """Each handler, once, whose route has a fault that it did not have in the base."""
    told = set()
    for change in dict.fromkeys([*route_changes(patch), *(rewired(patch) if also_rewired else ())]):
        if change.new.place not in told and (fault := fault_of(patch.head, change.new)):
            if not (change.old and fault_of(patch.base, change.old)):
                told.add(change.new.place)
                yield change, fault


def cause_of(patch: Patch, route: Route) -> Symbol:
    return next((symbol for symbol in code_of(patch.head, route) if patch.change_of(symbol)), route.place)


def _routes_at(program: Program, symbol: Symbol | None) -> list[Route]:
    if symbol and symbol.kind == "variable":
        symbol = symbol.owner
    return routes_of(program, symbol) if symbol else []


def _former(patch: Patch, route: Route) -> Route | None:
    """The same handler in the base or, failing that, whatever answered the same request."""
    before = patch.counterpart(route.view or route.handler)
    same = [other for other in _routes_at(patch.base, before) if other.action == route.action]
    if not same:
        at_same_path = _former_by_path(patch).get(outline(route.path), [])
        same = [old for old in at_same_path if not {*old.methods}.isdisjoint(route.methods)]
    return max(
        same, key=lambda other: (other.methods == route.methods, other.path == route.path), default=None
    )


@memoized
def _former_by_path(patch: Patch) -> dict[str, list[Route]]:
    found: dict[str, list[Route]] = {}
    for route in former_routes(patch):
        found.setdefault(outline(route.path), []).append(route)
    return found


def _was_unreadable(patch: Patch, route: Route) -> bool:
    """Whether the base's URL table had this entry, for a view that we could not resolve there."""
    entry = route.layers[0]
    table = patch.base.module(module_of(entry).path) if last_name(entry) in django.ENTRIES else None
    key = structure_key(argument(entry, "route", 0)), route.handler.name
    views = _views_by_entry(patch.base, table).get(key, []) if table else []
    return any(view_in(patch.base, view) is None for view in views)


@memoized
def _views_by_entry(program: Program, table: Module) -> dict[object, list[ast.expr | None]]:
    found: dict[object, list[ast.expr | None]] = {}
    for entry in django.entries_in(table):
        view = argument(entry, "view", 1)
        found.setdefault((structure_key(argument(entry, "route", 0)), last_name(view)), []).append(view)
    return found


@memoized
def _rewires(patch: Patch) -> bool:
    if not patch.source_changes or not (has_routes(patch.head) or has_routes(patch.base)):
        return False
    return any(_is_wiring(patch, change) for change in patch.source_changes)


def _is_wiring(patch: Patch, change: SymbolChange) -> bool:
    symbol = change.symbol
    if symbol.name in _SETTINGS or any(
        decorator in HOOKS for side in (change.base, change.head) if side for decorator in side.decorators
    ):
        return True
    nodes = nodes_among((*change.added, *change.dropped))
    if any(isinstance(node, ast.Attribute | ast.Name) and last_name(node) in _WIRING for node in nodes):
        return True
    if symbol.kind not in ("module", "variable"):
        return False
    tables = [
        source_containing(program, *django.TABLE_WORDS, *MOUNTS) for program in (patch.base, patch.head)
    ]
    is_prefix = symbol.kind == "variable" and any((string_of(node) or "").startswith("/") for node in nodes)
    return is_prefix or any(symbol.path in table for table in tables)
