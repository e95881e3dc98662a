"""The routes near a route, which show what is customary in its application."""

import ast
from typing import NamedTuple

from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import all_routes
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program

_MOST_PEERS = 24


class _Application(NamedTuple):
    family: str
    # The call that builds it, if that is in sight.
    root: ast.Call | None

    def may_be(self, other: "_Application") -> bool:
        is_same_root = self.root is None or other.root is None or self.root is other.root
        return self.family == other.family and is_same_root


def nearest_routes(program: Program, route: Route) -> list[Route]:
    """Those with a write method first, and then by how much of the path their file shares."""
    under, prefixes = _first_routes_under(program, _application_of(route)), _prefixes(route.place.path)
    groups = (under.get((writes, prefix), ()) for writes in (True, False) for prefix in reversed(prefixes))
    return list(dict.fromkeys(other for group in groups for other in group if other != route))[:_MOST_PEERS]


@memoized
def _first_routes_under(program: Program, application: _Application) -> dict[tuple[bool, str], list[Route]]:
    """For each folder and file one more than a route has peers, since it may be among them itself."""
    under: dict[tuple[bool, str], list[Route]] = {}
    for route in all_routes(program):
        for prefix in _prefixes(route.place.path) if application.may_be(_application_of(route)) else ():
            first = under.setdefault((route.has_write_method, prefix), [])
            if len(first) <= _MOST_PEERS:
                first.append(route)
    return under


def _prefixes(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(len(parts) + 1)]


def _application_of(route: Route) -> _Application:
    return _Application(route.framework.family, route.framework.application(route))
