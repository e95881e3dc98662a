"""A script's request goes to an address at which no route answers."""

from __future__ import annotations

import re
from difflib import get_close_matches

from blastradius.diff.patch import Patch
from blastradius.frameworks.clients.addresses import (
    Address,
    as_served,
    fits_route,
    may_fit_route,
    routes_at,
    routes_sharing_a_word,
    served_path,
)
from blastradius.frameworks.clients.requests import ClientRequest
from blastradius.frameworks.clients.values import pieces
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import all_routes, routes_of
from blastradius.frameworks.web.url_paths import outline
from blastradius.model.report import Edit
from blastradius.rules.shared.evidence import Evidence, edit
from blastradius.semantic.constants import HOLE
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import source_modules

_DECLARES_ROUTES = (
    r"(?:include|mount|static|register\w*|path|url|route|get|post|put|delete|add_\w+)\(|prefix|_URL\b"
)


def lost_address(patch: Patch, request: ClientRequest, is_new: bool) -> Evidence | None:
    """The fault, if the route left the address, or if a new request has one that the project never served."""
    address, span = request.address, request.place.script.span(request.place.node)
    if address.name:  # the templates' rules know about names
        return None
    served = as_served(patch.head, address)
    near = [route for route in routes_sharing_a_word(patch.head, served) if may_fit_route(served, route)]
    answering = [route for route in near if route.takes(address.method)]
    if any(_words(route) >= {*re.findall(r"\w+", served.path)} for route in answering):
        return None
    for old in routes_at(patch.base, address)[:1]:
        same = patch.counterpart(old.view or old.handler)
        successors = [new for new in routes_of(patch.head, same) if new.action == old.action] if same else []
        # A more general route, which was there all along, now gets a request that was not meant for it.
        earlier = {route.path for route in routes_sharing_a_word(patch.base, address)} - {old.path}
        if all(
            route not in successors and route.path in earlier and _words(route) < _words(old)
            for route in answering
        ):
            fate = f"is now {successors[0].label}" if successors else "is gone"
            message = f"{old.label} {fate}; this request still goes to the old route"
            edits = _moving(patch.head, request, old, successors[0]) if len(successors) == 1 else ()
            return Evidence(
                span, message, successors[0].place if successors else old.place, "likely", edits=edits
            )
    if answering or not is_new:
        return None
    if near := [route for route in near if fits_route(served, route)] or near:
        message = f"{near[0].path} takes no {address.method}, only {', '.join(_methods(near))}"
        return Evidence(span, message, near[0].place, "likely")
    paths = {outline(served_path(route)): served_path(route) for route in all_routes(patch.head)}
    close = get_close_matches(served.path, sorted(paths), 1, 0.8)
    if _is_surely_ours(patch.head, served, list(paths), bool(close)):
        hint = f"; did you mean {paths[close[0]]}?" if close else ""
        return Evidence(span, f"no route answers {address.label}{hint}", f"route {address.path}", "likely")
    return None


def _words(route: Route) -> set[str]:
    return {*re.findall(r"\w+", outline(route.path))}


def _methods(routes: list[Route]) -> list[str]:
    return sorted({method for route in routes for method in route.methods})


def _is_surely_ours(program: Program, address: Address, paths: list[str], is_near_miss: bool) -> bool:
    """False where a file, another server, or routes that we cannot read may answer."""
    segments = address.path.strip("/").split("/")
    known = [path.strip("/").split("/") for path in paths]
    if "." in segments[-1] or HOLE in segments[0]:
        return False
    if not is_near_miss and all(segments[0] not in own[: None if address.is_tail else 1] for own in known):
        return False
    # A word that no known route has may be where a library's routes are hung, or ones that are computed.
    words = {*re.findall(r"\w+", address.path)} - {*re.findall(r"\w+", "/".join(paths))}
    return not any(
        re.search(rf"""["'^/]{word}[/"'$]""", line) and re.search(_DECLARES_ROUTES, line)
        for word in sorted(words)
        for module in source_modules(program, word)
        for line in module.lines
        if word in line
    )


def _moving(program: Program, request: ClientRequest, old: Route, new: Route) -> tuple[Edit, ...]:
    """The edit, if one segment of the path was renamed and the request's own text spells it once."""
    before, after = outline(old.path).split("/"), outline(new.path).split("/")
    renamed = [(was, now) for was, now in zip(before, after, strict=False) if was != now]
    if len(before) != len(after) or len(renamed) != 1 or not new.takes(request.address.method):
        return ()
    was, now = renamed[0]
    if not (re.fullmatch(r"[\w-]+", was) and re.fullmatch(r"[\w-]+", now)):
        return ()
    segment = re.compile(rf"(?<![^/]){was}(?![^/?])")
    literals = [literal for text, literal in pieces(program, request.url) if literal and text != HOLE]
    spelling = [literal for literal in literals for _ in segment.findall(literal.written)]
    call = request.place
    # A constant elsewhere may also serve requests whose route has not moved.
    if len(spelling) != 1 or spelling[0].script is not call.script:
        return ()
    literal = spelling[0]
    if not call.node.start_byte <= literal.node.start_byte < call.node.end_byte:
        return ()
    return (edit(literal.script.span(literal.node), literal.written, segment.sub(now, literal.written)),)
