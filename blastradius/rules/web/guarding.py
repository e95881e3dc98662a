"""A route that writes lost its guard, or never had the one that its peers have."""

import ast
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import all_routes
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.rules.shared.route_changes import cause_of, rewired, route_changes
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


@detector("auth-check-missing")
def auth_check_missing(patch: Patch) -> Iterator[Evidence]:
    if not (route_changes(patch) or rewired(patch)):
        return
    from blastradius.frameworks.web.guards import declared_guards, lost_guard
    from blastradius.rules.web.public_routes import is_public_by_design
    from blastradius.rules.web.route_effects import is_write

    changes = [*route_changes(patch)]
    changes += [
        change
        for change in rewired(patch)
        if change.old and declared_guards(patch.base, change.old) != declared_guards(patch.head, change.new)
    ]
    told = set()
    for old, route in changes:
        if route.place in told or not is_write(patch.head, route) or is_public_by_design(patch.head, route):
            continue
        if lost := old and lost_guard(patch.base, old, patch.head, route):
            message = f"{route.label} lost its guard ({lost})"
        elif (old is None or not is_write(patch.base, old)) and (usual := _guard_of_peers(patch, route)):
            message = f"{route.label} has no guard, but {usual}"
        else:
            continue
        told.add(route.place)
        yield Evidence(route.place, message, cause_of(patch, route))


def _guard_of_peers(patch: Patch, route: Route) -> str:
    """What an unguarded route's peers do, if most of them are guarded."""
    from blastradius.frameworks.web.guards import guards_of
    from blastradius.rules.web.public_routes import is_public_by_design
    from blastradius.rules.web.route_effects import is_write

    program = patch.head
    if guards_of(program, route):
        return ""
    new = _new_routes(patch)
    nearest = _nearest_routes(program, _application_of(route), route.place.path)
    others = [other for other in nearest if other != route]
    peers = [
        other
        for other in others[:_MOST_PEERS]
        if is_write(program, other) and not is_public_by_design(program, other)
    ]
    guards = [[guard for guard in guards_of(program, peer) if guard.grounds != "signature"] for peer in peers]
    # Other new routes without a guard are suspects too, and no evidence that this is the custom.
    open_ones = [peer for peer in peers if peer not in new and not guards_of(program, peer)]
    names = [guard[0].name for guard in guards if guard]
    if not names or len(names) < len(open_ones):
        return ""
    count = "another write route has" if len(names) == 1 else f"{len(names)} other write routes have"
    return f"{count} one ({Counter(names).most_common(1)[0][0]})"


@memoized
def _new_routes(patch: Patch) -> set[Route]:
    return {change.new for change in route_changes(patch) if change.old is None}


def _nearest_routes(program: Program, application: _Application, path: str) -> list[Route]:
    """Those with a write method first, and then by how much of the path their file shares."""
    under, prefixes = _first_routes_under(program, application), _prefixes(path)
    groups = (under.get((writes, prefix), ()) for writes in (True, False) for prefix in reversed(prefixes))
    return list(dict.fromkeys(route for group in groups for route in group))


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
