"""Request data reaches a sink unchecked, or gets around a validation."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from blastradius.diff.patch import Patch
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import all_routes, routes_of
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.rules.shared.route_changes import cause_of, route_changes
from blastradius.syntax.signatures import Signature

if TYPE_CHECKING:
    from blastradius.rules.web.validation import Handover

_SINKS = {"sql": "SQL text", "shell": "a shell command", "path": "a file path"}


@detector("input-trust-violation")
def input_trust_violation(patch: Patch) -> Iterator[Evidence]:
    found: dict[object, Evidence] = {}
    for old, new in route_changes(patch):
        for evidence in (*_new_sinks(patch, old, new), *_bypasses(patch, old, new)):
            found.setdefault(evidence.at, evidence)
    return iter(found.values())


def _new_sinks(patch: Patch, old: Route | None, new: Route) -> Iterator[Evidence]:
    from blastradius.rules.web.sinks import unchecked_sinks

    sinks = unchecked_sinks(patch.head, new)
    before = unchecked_sinks(patch.base, old) if sinks and old else []
    for sink in sinks:
        if not any(
            (known.kind, known.source[-1]) == (sink.kind, sink.source[-1])
            or known.call is patch.counterpart_node(sink.call)
            for known in before
        ):
            message = (
                f"'{sink.source[-1]}' from the request of {new.label} reaches {_SINKS[sink.kind]} unchecked"
            )
            yield Evidence(sink.call, message, cause_of(patch, new))


def _bypasses(patch: Patch, old: Route | None, new: Route) -> Iterator[Evidence]:
    from blastradius.rules.web.validation import handovers

    for now in handovers(patch.head, new):
        key = patch.counterpart(now.service), now.parameter
        before = (
            [
                handover
                for handover in handovers(patch.base, old)
                if (handover.service, handover.parameter) == key
            ]
            if old
            else []
        )
        was_checked = any(handover.is_checked_here for handover in before)
        if now.is_checked_here and not now.is_checked_elsewhere and not was_checked:
            for call in _unchecked_calls(patch, new, now):
                # A new route's care shows no fault in a caller that has long done without it.
                is_old_way = not old and bool(patch.counterpart_node(call))
                yield _bypass(patch, call, new, now, is_old_way)
        elif now.is_unchecked and was_checked and not any(handover.is_unchecked for handover in before):
            message = (
                f"{new.label} no longer validates '{now.parameter}' before it calls {now.service.name}()"
            )
            yield Evidence(now.call, message, cause_of(patch, new), often_unwanted=now.is_blurred)
        elif now.is_unchecked and not before:
            for route, other in _other_handovers(patch, new, now):
                if other.is_checked_here:
                    yield _bypass(patch, now.call, route, now, other.is_blurred)._replace(
                        cause=cause_of(patch, new)
                    )


def _bypass(patch: Patch, call: ast.Call, checking: Route, handover: Handover, is_weak: bool) -> Evidence:
    message = (
        f"{checking.label} validates '{handover.parameter}' before it calls "
        f"{handover.service.name}(); this call does not"
    )
    return Evidence(call, message, cause_of(patch, checking), often_unwanted=is_weak or handover.is_blurred)


def _unchecked_calls(patch: Patch, route: Route, checked: Handover) -> Iterator[ast.Call]:
    from blastradius.rules.web.validation import passes_unchecked

    program, service = patch.head, checked.service
    others = list(_other_handovers(patch, route, checked))
    yield from (
        handover.call for _, handover in others if handover.is_unchecked and handover.call is not checked.call
    )
    on_routes = {checked.call, *(handover.call for _, handover in others)}
    for use in program.uses(service):
        if (
            use.call
            and use.call not in on_routes
            and use.confidence != "possible"
            and not program.is_test(use.user)
            and checked.is_like(program, use.call)
        ):
            assert service.function and use.arguments
            given = Signature.of(service.function).bind(use.arguments).given.get(checked.parameter)
            if given and not routes_of(program, use.user) and passes_unchecked(program, use.call, given):
                yield use.call


def _other_handovers(patch: Patch, route: Route, mine: Handover) -> Iterator[tuple[Route, Handover]]:
    from blastradius.rules.web.validation import handovers

    program = patch.head
    users = {use.user.path for use in program.uses(mine.service) if use.call and use.call is not mine.call}
    paths = {user for user in users if not program.layout.is_test(user)}
    others = [other for other in all_routes(program) if other.handler is not route.handler] if paths else []
    others.sort(key=lambda other: other.handler.path not in paths)
    for other in program.cuts.first(others, "some", f"routes that may call {mine.service.name}()"):
        for handover in handovers(program, other):
            if (handover.service, handover.parameter) == (mine.service, mine.parameter):
                yield from [(other, handover)] if mine.is_like(program, handover.call) else []
