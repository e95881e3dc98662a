"""What a route that writes may lack. An analysis is imported only if the patch touches a route."""

from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.supported import FRAMEWORKS
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.rules.shared.route_changes import cause_of, introduced, route_changes
from blastradius.syntax.ancestry import span_of
from blastradius.syntax.symbols import Symbol


@detector("write-endpoint-added")
def write_endpoint_added(patch: Patch) -> Iterator[Evidence]:
    if not route_changes(patch):
        return
    from blastradius.rules.web.route_effects import is_write, route_writes

    added: dict[Symbol, list[Route]] = {}
    for old, new in route_changes(patch):
        is_new = old is None or (new.has_write_method and not is_write(patch.base, old))
        if is_new and is_write(patch.head, new):
            added.setdefault(new.place, []).append(new)
    for place, routes in added.items():
        writes = [write for route in routes for _, write in route_writes(patch.head, route)]
        written = dict.fromkeys(
            filter(None, (write.model.name if write.model else write.table for write in writes))
        )
        what = f"writes {', '.join(written)}" if written else "writes" if writes else "takes a write method"
        yield Evidence(place, f"new route {', '.join(route.label for route in routes)} {what}", place)


@detector("auth-ownership-gap")
def auth_ownership_gap(patch: Patch) -> Iterator[Evidence]:
    if not route_changes(patch):
        return
    from blastradius.rules.web.ownership import unowned_change
    from blastradius.rules.web.route_effects import writes_in_passing

    for (_, route), record in introduced(patch, unowned_change):
        message = (
            f"{route.label} lets any signed-in user change any {record}: nothing ties the record to the user"
        )
        yield Evidence(
            route.place, message, cause_of(patch, route), often_unwanted=writes_in_passing(patch.head, route)
        )


@detector("idempotency-missing")
def idempotency_missing(patch: Patch) -> Iterator[Evidence]:
    if not route_changes(patch):
        return
    from blastradius.rules.web.idempotency import repeated_effect

    for (_, route), effect in introduced(patch, repeated_effect):
        message = f"a repeat of {route.label} would {effect}; no key or uniqueness check stops it"
        yield Evidence(route.place, message, cause_of(patch, route))


@detector("transaction-missing")
def transaction_missing(patch: Patch) -> Iterator[Evidence]:
    names = {name for framework in FRAMEWORKS for name in framework.transaction_settings}
    settings_changed = any(change.symbol.name in names for change in patch.source_changes)
    if not (route_changes(patch) or settings_changed):
        return
    from blastradius.rules.web.route_effects import writes_in_passing
    from blastradius.rules.web.transactions import is_customary, lost_transaction, separate_writes

    for (old, route), writes in introduced(patch, separate_writes, also_rewired=settings_changed):
        is_lost = old and lost_transaction(patch, old, route)
        first, second = (f"{span.path}:{span.line}" for span in map(span_of, writes))
        where = (
            f"at {first} and again at {second}" if writes[0] is not writes[1] else f"repeatedly at {first}"
        )
        yield Evidence(
            route.place,
            f"{route.label} stores {where}, with no transaction around both",
            cause_of(patch, route),
            often_unwanted=not is_lost
            and (writes_in_passing(patch.head, route) or is_customary(patch, route)),
        )
