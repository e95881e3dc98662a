"""The routes that a patch adds, edits, moves or reaches, each with its former self."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from blastradius.diff.impact.patch_impact import impact_of
from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.frameworks.web.protocol import WebFramework
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import all_routes, frameworks_in, has_routes, routes_of
from blastradius.frameworks.web.url_paths import outline
from blastradius.frameworks.web.views import code_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import source_containing
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.nodes import string_of
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.symbols import Symbol

Fault = TypeVar("Fault")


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
    reached = patch.head.cuts.first(dict.fromkeys(reached), "some", "routes that the change reaches")
    changes = [RouteChange(_former(patch, route), route) for route in dict.fromkeys([*edited, *reached])]
    return [
        change
        for change in changes
        if change.old or not change.new.framework.was_unreadable(patch.base, change.new)
    ]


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


@memoized
def _rewires(patch: Patch) -> bool:
    frameworks = {*frameworks_in(patch.head), *frameworks_in(patch.base)} if patch.source_changes else ()
    return any(
        _is_wiring(patch, change, framework) for framework in frameworks for change in patch.source_changes
    )


def _is_wiring(patch: Patch, change: SymbolChange, framework: WebFramework) -> bool:
    symbol = change.symbol
    decorators = [f".{name}" for side in (change.base, change.head) if side for name in side.decorators]
    if symbol.name in framework.settings or any(name in framework.wiring for name in decorators):
        return True
    nodes = nodes_among((*change.added, *change.dropped))
    if any(
        isinstance(node, ast.Attribute | ast.Name) and refers_to(node, *framework.wiring) for node in nodes
    ):
        return True
    if symbol.kind not in ("module", "variable"):
        return False
    is_prefix = symbol.kind == "variable" and any((string_of(node) or "").startswith("/") for node in nodes)
    return is_prefix or any(
        symbol.path in source_containing(program, *framework.mount_words)
        for program in (patch.base, patch.head)
    )
