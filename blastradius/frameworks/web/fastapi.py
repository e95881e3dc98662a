"""FastAPI's routes and dependencies."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import takewhile

from blastradius.frameworks.web.route_record import METHODS, Route
from blastradius.frameworks.web.routers import Layers
from blastradius.frameworks.web.views import View, methods_in
from blastradius.semantic.constants import text
from blastradius.semantic.program import Program
from blastradius.semantic.sources import elements, sources_of
from blastradius.syntax.nodes import argument, last_name
from blastradius.syntax.qualified import real_name
from blastradius.syntax.signatures import Param, Signature
from blastradius.syntax.symbols import Symbol

REGISTRATIONS = ("add_api_route", "add_route")
# These make a plain Starlette route, for which no dependency is solved.
_STARLETTE_REGISTRATIONS = ("add_route", "route")


def registered_view(call: ast.Call) -> ast.expr | None:
    return argument(call, "endpoint", 1) or argument(call, "route")


def routes(program: Program, view: View, layers: Layers) -> Iterator[Route]:
    call = layers[0]
    verb = last_name(call).upper()
    methods = (verb,) if verb in METHODS else methods_in(program, argument(call, "methods")) or ("GET",)
    prefixes = [
        argument(layer, "path", 0) if last_name(layer) == "mount" else argument(layer, "prefix")
        for layer in layers
    ]
    path = "".join(text(program, prefix).rstrip("/") for prefix in reversed(prefixes))
    path += text(program, argument(call, "path", 0))
    name = text(program, argument(call, "name")) or view.symbol.name
    if view.symbol.kind == "function":
        yield Route("fastapi", methods, path or "/", name, view.symbol, layers, view.wrappers)


def dependency_of(program: Program, param: Param) -> ast.expr | None:
    """What FastAPI calls to fill the parameter."""
    for marker in _markers(program, param):
        if _is_dependency(program, marker):
            return argument(marker, "dependency", 0) or param.annotation
    return None


def parameter_dependencies(program: Program, function: Symbol) -> list[ast.expr]:
    params = Signature.of(function.function).params if function.function else ()
    return [found for param in params if (found := dependency_of(program, param))]


def dependencies(program: Program, route: Route) -> list[ast.expr]:
    """Those of the handler's parameters, of its decorator, and of the routers above it up to a mount."""
    if last_name(route.layers[0]) in _STARLETTE_REGISTRATIONS:
        return []
    inherited = takewhile(lambda layer: last_name(layer) != "mount", route.layers)
    listed = [
        element for layer in inherited for element in elements(program, argument(layer, "dependencies"))
    ]
    above = [
        (argument(origin, "dependency", 0) or origin)
        if isinstance(origin, ast.Call) and _is_dependency(program, origin)
        else origin
        for node in listed
        for origin in sources_of(program, node)
    ]
    return [*parameter_dependencies(program, route.handler), *above]


def _is_dependency(program: Program, call: ast.Call) -> bool:
    return real_name(call) in ("Depends", "Security")


def _markers(program: Program, param: Param) -> list[ast.Call]:
    """The calls such as `Depends(...)` or `Header()` in a default, or in an `Annotated` type or its alias."""
    written = [param.default] if param.default else []
    for hint in sources_of(program, param.annotation) if param.annotation else ():
        if isinstance(hint, ast.Subscript) and last_name(hint.value) == "Annotated":
            written += getattr(hint.slice, "elts", [])[1:]
    return [
        origin for node in written for origin in sources_of(program, node) if isinstance(origin, ast.Call)
    ]
