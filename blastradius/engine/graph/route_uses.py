"""The routes that a user names, and all that asks for them or builds their URLs."""

from collections.abc import Iterator, Sequence

from blastradius.diff.impact.dependents import Dependent, Step, step_from
from blastradius.frameworks.templates.links import addresses_of, answers, links_named
from blastradius.frameworks.web.requests import requests_to
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import all_routes, routes_of
from blastradius.frameworks.web.url_paths import outline
from blastradius.semantic.program import Program
from blastradius.semantic.references.reference import TextReference
from blastradius.semantic.references.uses import IMPLICIT, Budget, Use
from blastradius.syntax.ancestry import holder_of
from blastradius.syntax.symbols import Symbol

# The references that `_uses` finds route by route, and those that do not go through a route.
_NOT_TAKEN_OVER = ("python", "route", "template")


def routes_written(program: Program, written: str) -> list[Route]:
    """The routes for `shop:cart`, `/carts/<int:id>/`, `/carts/7/` or `POST /carts/`."""
    method, _, path = written.rpartition(" ")
    if not path.startswith("/"):
        return [route for route in all_routes(program) if written in route.names]
    routes = [route for route in all_routes(program) if route.takes(method.upper())]
    same = [route for route in routes if outline(route.path) == outline(path)]
    return same or [route for route in routes if answers(route, path)]


def first_step(program: Program, symbol: Symbol, routes: Sequence[Route], budget: Budget) -> Step:
    """The symbol's dependents, with the code that only builds its URL. With `routes`, the uses of those."""
    step = step_from(program, symbol, budget)
    kept = [found for found in step.dependents if not routes or found.use.origin not in _NOT_TAKEN_OVER]
    by_user = {dependent.symbol: dependent for dependent in kept}
    for route in routes or routes_of(program, symbol):
        for dependent in _uses(program, symbol, route):
            by_user.setdefault(dependent.symbol, dependent)
    by_user.pop(symbol, None)
    return step._replace(dependents=list(dict.fromkeys([*kept, *by_user.values()])))


def _uses(program: Program, view: Symbol, route: Route) -> Iterator[Dependent]:
    for request in requests_to(program, route):
        use = Use(
            view, request.call.func, "call" if request.is_sent else "link", "likely", IMPLICIT, origin="route"
        )
        yield Dependent(holder_of(request.call), "calls" if request.is_sent else "links to", use)
    named = [link.name for name in route.names for link in links_named(program, name)]
    for word in (*named, *addresses_of(program, route)):
        if not program.layout.are_apart(word.span.path, view.path):
            page = program.files.any_file(word.span.path).scope
            yield Dependent(
                page, "links to", TextReference(view, page, word.span, "link", "likely", "template")
            )
