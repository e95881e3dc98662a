"""The requests of the repository's JavaScript and TypeScript, as callers of the views that answer them."""

from collections.abc import Iterator

from blastradius.frameworks.web.routes import routes_of
from blastradius.semantic.program import Program
from blastradius.semantic.references.reference import TextReference
from blastradius.semantic.references.uses import Budget
from blastradius.syntax.symbols import Symbol


def client_requests(program: Program, symbol: Symbol, _: Budget) -> Iterator[TextReference]:
    """The places where a script sends a request that the view answers."""
    for route in routes_of(program, symbol):
        from blastradius.frameworks.clients.script_files import scripts_spelling

        for path in scripts_spelling(program, route):
            from blastradius.frameworks.clients.addresses import fits_route, routes_at
            from blastradius.frameworks.clients.requests import requests_in

            for request in requests_in(program, path):
                address, place = request.address, request.place
                if place == request.calls[-1] and route.takes(address.method) and fits_route(address, route):
                    if route in routes_at(program, address):
                        user = program.files.any_file(path).scope
                        yield TextReference(
                            symbol, user, place.script.span(place.node), "call", "likely", "client"
                        )
