"""Every request of the tests that can end at a route, also by a redirect or through an unknown URL."""

import ast

from blastradius.frameworks.web.requests import SENDERS, Request, request_of, routes_reached
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import all_routes
from blastradius.frameworks.web.url_paths import fits, host_and_path, may_fit
from blastradius.semantic.constants import HOLE, text
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.semantic.word_search import calls_named
from blastradius.syntax.nodes import argument
from blastradius.syntax.qualified import real_name

_FETCHES_THE_TARGET = "assertRedirects"


def requests_ending_at(program: Program, routes: list[Route]) -> list[ast.Call]:
    """Those that end at one of the routes, and those whose end is not known."""
    places = {route.layers[0] for route in routes}
    return [call for call, ends in _requests(program) if not ends or not places.isdisjoint(ends)]


@memoized
def _requests(program: Program) -> list[tuple[ast.Call, list[ast.Call]]]:
    """Each with the declarations of the routes at which it can end, if those are known."""
    naming = program.files.containing("client") | program.files.containing(_FETCHES_THE_TARGET)
    found: list[tuple[ast.Call, list[ast.Call]]] = []
    for module in program.files.read_ahead(sorted(filter(program.layout.is_test, naming))):
        for call in calls_named(module, *SENDERS, _FETCHES_THE_TARGET):
            if real_name(call) == _FETCHES_THE_TARGET:
                if text(program, argument(call, "fetch_redirect_response")) != "False":
                    found.append((call, _ends(program, _redirected(program, call))))
            elif request := request_of(program, call):
                follows = text(program, argument(call, "follow")) not in ("", "False")
                found.append((call, [] if follows else _ends(program, request)))
    return found


def _ends(program: Program, request: Request) -> list[ast.Call]:
    """A view's decorators run for any method. A computed end of the URL may be a query, or nothing."""
    paths = dict.fromkeys((request.path, request.path.rstrip(HOLE)))
    routes = [route for path in paths for route in _placed(program, request._replace(method="", path=path))]
    routes = routes or [route for route in all_routes(program) if may_fit(route.path, request.path)]
    return [route.layers[0] for route in routes]


def _placed(program: Program, request: Request) -> list[Route]:
    """A route with a computed part fits too many URLs to explain one."""
    return [
        route
        for route in routes_reached(program, request)
        if request.name or fits(route.path.replace(HOLE, ""), request.path)
    ]


def _redirected(program: Program, assertion: ast.Call) -> Request:
    url = argument(assertion, "expected_url", 1)
    built = sources_of(program, url)[0] if url else None
    named = request_of(program, built) if isinstance(built, ast.Call) else None
    return named or Request(assertion, "GET", *host_and_path(text(program, url)))
