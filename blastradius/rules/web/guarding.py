"""A route that writes lost its guard, or never had the one that its peers have."""

from collections import Counter
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.web.route_record import Route
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.rules.shared.route_changes import cause_of, rewired, route_changes
from blastradius.rules.web.peers import nearest_routes
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program


@detector("auth-check-missing")
def auth_check_missing(patch: Patch) -> Iterator[Evidence]:
    if not (route_changes(patch) or rewired(patch)):
        return
    from blastradius.frameworks.web.guards import declared_guards, lost_guard
    from blastradius.frameworks.web.unread_guards import unread_guards
    from blastradius.rules.web.public_routes import is_public_by_design
    from blastradius.rules.web.route_effects import is_write, writes_in_passing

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
        if old and (lost := lost_guard(patch.base, old, patch.head, route)):
            message = f"{route.label} lost its guard ({lost})"
            known, is_weak = {*unread_guards(patch.base, old)}, False
        elif (old is None or not is_write(patch.base, old)) and (usual := _guard_of_peers(patch, route)):
            message = f"{route.label} has no guard, but {usual}"
            known, is_weak = _beside_guards(patch.head, route), writes_in_passing(patch.head, route)
        else:
            continue
        told.add(route.place)
        unread = [name for name in unread_guards(patch.head, route) if name not in known]
        doubt = f", unless {unread[0]} is one" if unread else ""
        yield Evidence(
            route.place,
            message + doubt,
            cause_of(patch, route),
            at_most="note" if unread else "warning",
            often_unwanted=is_weak,
        )


def _beside_guards(program: Program, route: Route) -> set[str]:
    """What other routes have as well as a guard is there for another purpose."""
    from blastradius.frameworks.web.guards import guards_of
    from blastradius.frameworks.web.unread_guards import unread_guards

    guarded = [peer for peer in nearest_routes(program, route) if guards_of(program, peer)]
    return {name for peer in guarded for name in unread_guards(program, peer)}


def _guard_of_peers(patch: Patch, route: Route) -> str:
    """What an unguarded route's peers do, if most of them are guarded."""
    from blastradius.frameworks.web.guards import guards_of
    from blastradius.rules.web.public_routes import is_public_by_design
    from blastradius.rules.web.route_effects import is_write

    program = patch.head
    if guards_of(program, route):
        return ""
    new = _new_routes(patch)
    peers = [
        other
        for other in nearest_routes(program, route)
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
