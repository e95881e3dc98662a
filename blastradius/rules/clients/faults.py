"""Holds what scripts expect against the routes of both revisions."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.frameworks.clients.addresses import Address, routes_at
from blastradius.frameworks.clients.payloads import ELEMENT, answer_keys, body_of, may_read
from blastradius.frameworks.clients.reads import Key, keys_read, keys_sent
from blastradius.frameworks.clients.requests import ClientRequest, requests_in
from blastradius.frameworks.clients.script_files import importers, is_script
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import routes_of
from blastradius.model.report import Edit
from blastradius.model.text import quoted
from blastradius.rules.clients.lost_addresses import lost_address
from blastradius.rules.shared.evidence import Evidence, edit
from blastradius.rules.shared.spelling import slip_of
from blastradius.semantic.definitions import source_of
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import source_containing
from blastradius.syntax.ancestry import nodes_in
from blastradius.syntax.nodes import string_of

# What an error's answer may hold, which middleware and the framework write, and what every object has.
_ALWAYS_POSSIBLE = frozenset("error errors detail message msg non_field_errors length constructor".split())


class _Expectations(NamedTuple):
    request: ClientRequest
    read: list[Key]
    sent: list[Key]
    sends_nothing_else: bool

    def facts(self) -> Iterator[tuple[object, ...]]:
        """What stays equal when the code moves."""
        address = self.request.address
        yield (address,)
        yield from ((address, "read", key.path) for key in self.read)
        yield from ((address, "sent", key.path) for key in self.sent)
        yield address, "body", self.keys_given

    @property
    def keys_given(self) -> frozenset[str] | None:
        return frozenset(key.path[0] for key in self.sent) if self.sends_nothing_else else None


def introduced_faults(patch: Patch, suspects: dict[str, bool]) -> list[Evidence]:
    """`suspects` says of each script whether a route that it may use has changed."""
    now = {path: _expectations(patch.head, path) for path in suspects}
    if not any(now.values()):
        return []
    removed = [path for path in patch.changed_paths if path not in patch.head.snapshot.files]
    edited = [path for path in (*suspects, *removed) if is_script(patch.base, path)]
    # A script that neither changed nor imports one that did expects what it did, and is not read twice.
    touched = {*patch.changed_paths, *importers(patch.head, patch.changed_paths)}
    before = {
        fact
        for path in edited
        for expected in (_expectations(patch.base, path) if path in touched else now[path])
        for fact in expected.facts()
    }
    found: dict[object, Evidence] = {}
    for path, expectations in now.items():
        for expected in expectations:
            if suspects[path] or not all(fact in before for fact in expected.facts()):
                for evidence in _faults(patch, expected, before):
                    found.setdefault(evidence.at, evidence)
    return list(found.values())


def _expectations(program: Program, path: str) -> list[_Expectations]:
    return [
        _Expectations(request, keys_read(program, request), *keys_sent(program, request))
        for request in requests_in(program, path)
    ]


def _faults(patch: Patch, expected: _Expectations, before: set[tuple[object, ...]]) -> Iterator[Evidence]:
    address = expected.request.address
    if evidence := lost_address(patch, expected.request, is_new=(address,) not in before):
        yield evidence
        return
    routes = routes_at(patch.head, address)
    if len({(route.handler, route.action) for route in routes}) != 1:
        return
    route = routes[0]
    old = _former(patch, address, route)
    for key in expected.read:
        yield from _unsent(patch, route, old, key, (address, "read", key.path) not in before)
    if address.method not in ("GET", ""):
        stray = [
            evidence
            for key in expected.sent
            for evidence in _untaken(patch, route, old, key, (address, "sent", key.path) not in before)
        ]
        is_new = (address, "body", expected.keys_given) not in before
        yield from stray or _omitted(patch, route, old, expected, is_new)


def _former(patch: Patch, address: Address, route: Route) -> Route | None:
    """The same handler, or else what answered at the address before."""
    same = patch.counterpart(route.view or route.handler)
    own = [old for old in routes_of(patch.base, same) if old.action == route.action] if same else []
    return next(iter(own or routes_at(patch.base, address)), None)


def _unsent(patch: Patch, route: Route, old: Route | None, key: Key, is_new: bool) -> Iterator[Evidence]:
    *holder, name = key.path
    keys = answer_keys(patch.head, route, tuple(holder))
    if keys is None or name in keys:
        return
    earlier = answer_keys(patch.base, old, tuple(holder)) if old else None
    label = ".".join(key.path).replace(f".{ELEMENT}", ELEMENT)
    # An answer with an error's status is not among the known ones, and may have the key.
    if re.search(rf"""["']{re.escape(name)}["']\s*:""", source_of(route.handler)) and not holder:
        return
    if earlier and name in earlier:
        hint, edits = _successor(key, keys - earlier, earlier - keys)
        message = f"{route.label} no longer sends '{label}'{hint}"
    elif is_new and name not in _ALWAYS_POSSIBLE:
        hint, edits = _correction(key, keys)
        message = f"{route.label} sends no '{label}'{hint}"
    else:
        return
    yield Evidence(key.at.script.span(key.at.node), message, route.place, "likely", edits=edits)


def _untaken(patch: Patch, route: Route, old: Route | None, key: Key, is_new: bool) -> Iterator[Evidence]:
    body, (name,) = body_of(patch.head, route), key.path
    if body is None or name in body.known:
        return
    earlier = body_of(patch.base, old) if old else None
    if earlier and name in earlier.known:
        # A key that is merely ignored from now on does no harm, unless another one took over.
        gained = body.known - earlier.known
        is_read = not body.is_closed and may_read(patch.head, route.handler, name)
        if is_read or not (gained or body.forbids_others):
            return
        hint, edits = _successor(key, gained, earlier.known - body.known)
        message = f"{route.label} no longer takes '{name}'{hint}"
    else:
        hint, edits = _correction(key, body.known)
        if not is_new or not (body.forbids_others or (hint and (body.is_closed or edits))):
            return
        if slip := _handlers_slip(
            patch.head, route, name, body.known - (earlier.known if earlier else set())
        ):
            message = f"'{string_of(slip)}' is read, but {key.at.script.path} sends '{name}'"
            yield Evidence(slip, message, route.place, "likely")
            return
        message = f"{route.label} takes no '{name}'{hint}"
    yield Evidence(key.at.script.span(key.at.node), message, route.place, "likely", edits=edits)


def _handlers_slip(program: Program, route: Route, sent: str, fresh: frozenset[str]) -> ast.Constant | None:
    """The new key that misspells the script's: it stands only once, and code has the script's word."""
    written = slip_of(sent, fresh)
    if not written or route.handler.module.text.count(written) > 1:
        return None
    if source_containing(program, sent) <= source_containing(program, written) - {route.handler.path}:
        return None
    return next((node for node in nodes_in(route.handler, ast.Constant) if node.value == written), None)


def _omitted(
    patch: Patch, route: Route, old: Route | None, expected: _Expectations, is_new: bool
) -> Iterator[Evidence]:
    body, given = body_of(patch.head, route), expected.keys_given
    if body is None or given is None:
        return
    earlier = body_of(patch.base, old) if old else None
    if is_new:
        missing = body.required - given
    else:
        missing = body.required - given - earlier.required if earlier else frozenset()
    if missing:
        calls, keys = expected.request.calls, [key.at for key in expected.sent]
        # The innermost call that is written beside the keys: those further out only trigger it.
        call = next((one for one in calls if keys and one.given == keys[0].given), calls[-1])
        message = f"{route.label} {'requires' if is_new else 'now requires'} {quoted(sorted(missing))}"
        yield Evidence(call.script.span(call.node), f"{message}, which is not sent", route.place, "likely")


def _successor(key: Key, gained: frozenset[str], lost: frozenset[str]) -> tuple[str, tuple[Edit, ...]]:
    """A hint for the message. Only where one key went and one came is the rename certain."""
    if len(gained) == len(lost) == 1:
        return f"; it is now '{min(gained)}'", _renaming(key, min(gained))
    return _correction(key, gained)[0], ()


def _correction(key: Key, known: frozenset[str]) -> tuple[str, tuple[Edit, ...]]:
    close = get_close_matches(key.path[-1], sorted(known), 2, 0.8)
    edits = _renaming(key, close[0]) if len(close) == 1 else ()
    return (f"; did you mean '{close[0]}'?" if close else ""), edits


def _renaming(key: Key, name: str) -> tuple[Edit, ...]:
    written = key.at.written
    if not name.isidentifier():
        return ()
    # `{ old }` also names a variable, which has to stay.
    is_short = key.at.node.type.startswith("shorthand")
    text = f"{name}: {written}" if is_short else written.replace(key.path[-1], name)
    return (edit(key.at.script.span(key.at.node), written, text),)
