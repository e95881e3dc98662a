"""Test cases of a web application: whom a route newly turns away, and which methods it takes."""

import ast
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.deeds import deed_of_write
from blastradius.frameworks.orm.writes import writes_reached
from blastradius.frameworks.web.guards import guards_in
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import all_routes, routes_of
from blastradius.frameworks.web.views import view_decorators
from blastradius.model.report import Case
from blastradius.semantic.program import Program
from blastradius.syntax.nodes import last_name
from blastradius.syntax.qualified import real_name
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol


def new_refusals(patch: Patch, handler: Symbol) -> Iterator[Case]:
    """A case for each guard that the patch puts before a route which was there already."""
    base = patch.counterpart(handler)
    for old, new in zip(
        routes_of(patch.base, base)[:1] if base else (), routes_of(patch.head, handler), strict=False
    ):
        before = {*map(structure_key, _around(patch.base, old))}
        had_login = any(guards_in(patch.base, node) for node in _around(patch.base, old))
        for node in (node for node in _around(patch.head, new) if structure_key(node) not in before):
            grounds = {guard.grounds for guard in guards_in(patch.head, node)}
            demands = [last_name(inner) or getattr(inner, "value", "") for inner in ast.walk(node)]
            rights = [name for name in demands if isinstance(name, str) and "permission" in name.lower()]
            if rights or grounds - {"login"}:
                who, answer = f"as a user whom `{(rights or [real_name(node)])[-1]}` refuses", "status 403"
            elif grounds and not had_login:
                who, answer = "without logging in", "status 401 or a redirect to the login page"
            else:
                continue
            deeds = [
                *filter(None, (deed_of_write(write) for _, write in writes_reached(patch.head, handler)))
            ]
            unwritten = f", and no {deeds[0].thing} {deeds[0].done}" if deeds and new.has_write_method else ""
            yield Case(who, answer + unwritten, handler.line)


def new_methods(patch: Patch, handler: Symbol) -> Iterator[Case]:
    """A case for the methods that a route gains at a path which it had, and one for those that it loses."""
    base = patch.counterpart(handler)
    before, now = _methods_by_path(patch.base, base), _methods_by_path(patch.head, handler)
    for path in (path for path in now if path in before):
        # Another handler may have given a method up to this one, or taken it over.
        gained = now[path] - _methods_at(patch.base, path) if now[path] - before[path] else set()
        lost = before[path] - _methods_at(patch.head, path) if before[path] - now[path] else set()
        for methods, outcome in ((gained, "no longer status 405"), (lost, "status 405")):
            if methods:
                yield Case(f"with the method {' or '.join(sorted(methods))}", outcome, handler.line)


def _methods_by_path(program: Program, handler: Symbol | None) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for route in routes_of(program, handler) if handler else ():
        if not route.takes_any_method:
            found.setdefault(route.path, set()).update(route.methods)
    return found


def _methods_at(program: Program, path: str) -> set[str]:
    return {method for route in all_routes(program) if route.path == path for method in route.methods}


def _around(program: Program, route: Route) -> list[ast.expr]:
    return view_decorators(program, route) + route.framework.dependencies(program, route)
