"""A route moved or answers differently, and those who ask it did not follow."""

import ast
import re
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.web.requests import Request, requests_to, routes_reached
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import all_routes, routes_of
from blastradius.frameworks.web.supported import FRAMEWORKS
from blastradius.frameworks.web.url_paths import parameters
from blastradius.model.report import Edit
from blastradius.model.text import quoted
from blastradius.rules.shared.evidence import Evidence, detector, edit
from blastradius.rules.shared.route_changes import cause_of, former_routes, route_changes
from blastradius.semantic.constants import text
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import module_of, nodes_in, parent, span_of, symbol_of, text_of
from blastradius.syntax.nodes import argument, dotted, start, string_of
from blastradius.syntax.qualified import real_name


@detector("route-changed")
def route_changed(patch: Patch) -> Iterator[Evidence]:
    found: dict[object, Evidence] = {}
    gone = [
        (old, now)
        for old in former_routes(patch)
        if _address(old) not in map(_address, now := _successors(patch, old))
    ]
    if not gone:
        return iter(())
    from blastradius.rules.web.stale_links import is_taken_over, stale_links

    gone = [(old, successors) for old, successors in gone if not is_taken_over(patch, old)]
    for old, successors in gone:
        cause = successors[0].place if successors else old.place
        for request in requests_to(patch.head, old):
            if (problem := _problem(patch, request, old, successors)) and not _expects_failure(
                patch, request
            ):
                at = _builder(patch, request)
                found.setdefault(
                    at, Evidence(at, problem, cause, edits=_renaming(patch, at, old, successors))
                )
    found.update({evidence.at: evidence for evidence in stale_links(patch, gone)})
    return iter(found.values())


@detector("status-code-changed")
def status_code_changed(patch: Patch) -> Iterator[Evidence]:
    changes = [(old, new, method) for old, new in route_changes(patch) if old for method in new.methods]
    if not changes:
        return
    from blastradius.rules.web.status_codes import comparisons, new_refusals, status_codes

    for old, new, method in changes:
        before, now = status_codes(patch.base, old, method), status_codes(patch.head, new, method)
        # A framework that validates answers 422 by itself, whatever the handler does.
        lost = before - now - {422 if new.framework.validates_by_annotation else None}
        if lost:  # a check of the handler's may have moved into a guard
            now |= new_refusals(patch.base, old, patch.head, new)
            lost -= now
        if not lost or None in now:
            continue
        instead = " or ".join(map(str, sorted(filter(None, now - before or now))))
        for request in requests_to(patch.head, new):
            if request.method != method or (
                _follows_redirects(patch, request) and any(300 <= (code or 0) < 400 for code in now)
            ):
                continue
            for comparison, codes in comparisons(patch.head, request):
                if not lost.isdisjoint(codes) and now.isdisjoint(codes):
                    stale = next(code for code in codes if code in lost)
                    message = f"{method} {new.path} now answers {instead} instead of {stale}"
                    yield Evidence(comparison, message, cause_of(patch, new))


def _address(route: Route) -> tuple[object, ...]:
    return route.path, route.names, route.methods, route.takes_any_method


def _successors(patch: Patch, old: Route) -> list[Route]:
    same = patch.counterpart(old.view or old.handler)
    return [route for route in routes_of(patch.head, same) if route.action == old.action] if same else []


def _problem(patch: Patch, request: Request, old: Route, successors: list[Route]) -> str:
    reached = routes_reached(patch.head, request) or _reached_otherwise(patch, request)
    if reached:
        lacking = [_lacking(request, route) for route in reached]
        is_new = request.name and all(lacking) and not _lacking(request, old)
        return (
            f"the route '{request.name}' is now {reached[0].path}, and needs {quoted(lacking[0])}"
            if is_new
            else ""
        )
    if request.name and all(request.name not in successor.names for successor in successors):
        used = request.name if request.name in old.names else old.name
        fate = f"is now named '{successors[0].name}'" if successors and successors[0].name else "is gone"
        return f"the route '{used}' {fate}; this still uses that name"
    fate = f"is now {successors[0].label}" if successors else "is gone"
    return f"{old.label} {fate}; this request still goes to the old route"


def _reached_otherwise(patch: Patch, request: Request) -> list[Route]:
    """The routes that take the request under another spelling of their path, or after a redirect."""
    if request.name:
        return []
    routes = all_routes(patch.head)
    is_redirected = request.method == "GET" and _follows_redirects(patch, request)
    paths = [request.path, *([f"{request.path}/"] if is_redirected else [])]
    return [
        route for path in paths for route in routes_reached(patch.head, request._replace(path=path), routes)
    ]


def _lacking(request: Request, route: Route) -> list[str]:
    """The path's parameters that a URL which is built from keywords does not give."""
    calls = [
        node
        for node in ast.walk(request.call)
        if isinstance(node, ast.Call) and real_name(node).startswith(("url_", "reverse"))
    ]
    if (
        not calls
        or argument(calls[0], "args", 1)
        or "defaults" in (keyword.arg for keyword in route.layers[0].keywords)
    ):
        return []
    table = argument(calls[0], "kwargs")
    given = (
        [string_of(key) for key in table.keys]
        if isinstance(table, ast.Dict)
        else [keyword.arg for keyword in calls[0].keywords]
    )
    is_known = None not in given and (table is None or isinstance(table, ast.Dict))
    return [parameter for parameter in parameters(route.path) if parameter not in given] if is_known else []


def _builder(patch: Patch, request: Request) -> ast.expr:
    """The call to mend: in `client.get(reverse("gone"))` it is `reverse`."""
    url = argument(request.call, "url", 0) or argument(request.call, "path")
    is_misnamed = request.name and not routes_reached(patch.head, request._replace(method=""))
    return sources_of(patch.head, url)[0] if url and request.is_sent and is_misnamed else request.call


def _expects_failure(patch: Patch, request: Request) -> bool:
    from blastradius.rules.web.status_codes import comparisons

    if expects(
        patch.head, request.call, *(error for framework in FRAMEWORKS for error in framework.url_errors)
    ):
        return True
    compared = [codes for _, codes in comparisons(patch.head, request)]
    in_test = patch.head.layout.is_test(module_of(request.call).path)
    if in_test and not compared:  # a helper of the project's may compare, as in `assertStatus(response, 405)`
        given = parent(request.call)
        name = dotted(given.targets[0]) if isinstance(given, ast.Assign) else ""
        checks = [
            node for node in nodes_in(symbol_of(request.call), ast.Call) if start(node) > start(request.call)
        ]
        first = next((check for check in checks if name and name in map(dotted, check.args)), None)
        return first is not None and re.search(r"(?<!\d)(?:404|405|410)(?!\d)", text_of(first)) is not None
    return in_test and all({*codes} <= {404, 405, 410} for codes in compared)


def _follows_redirects(patch: Patch, request: Request) -> bool:
    given = [
        text(patch.head, argument(request.call, keyword))
        for keyword in ("follow", "follow_redirects", "allow_redirects")
    ]
    return "True" in given or (bool(request.host) and "False" not in given)


def _renaming(patch: Patch, call: ast.expr, old: Route, successors: list[Route]) -> tuple[Edit, ...]:
    from blastradius.rules.web.stale_links import new_name

    name = new_name(patch, old, successors)
    written = [node for node in ast.walk(call) if name and string_of(node) == old.name]
    return tuple(
        edit(span_of(node), text_of(node), text_of(node).replace(old.name, name)) for node in written[:1]
    )
