"""FastAPI's routes and dependencies."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from itertools import takewhile

from blastradius.frameworks.web.protocol import ClientRecipe, Grounds
from blastradius.frameworks.web.route_record import METHODS, Route
from blastradius.frameworks.web.routers import Layers, RouterFramework, method_of
from blastradius.frameworks.web.views import View, methods_in
from blastradius.semantic.constants import text
from blastradius.semantic.program import Program
from blastradius.semantic.sources import elements, sources_of
from blastradius.syntax.nodes import argument
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.signatures import Param

_DEPENDS = ("fastapi.Depends", "fastapi.Security")
# These make a plain Starlette route, for which no dependency is solved.
_STARLETTE_REGISTRATIONS = ("add_route", "route")
_PACKAGES = ("fastapi", "starlette")


class FastAPI(RouterFramework):
    family = "fastapi"
    landmark = "fastapi/applications.py"
    marks = _PACKAGES
    applications = ("fastapi.FastAPI", "starlette.Starlette")
    routers = ("fastapi.APIRouter",)
    registrations = {"add_api_route": ("endpoint", 1), "add_route": ("route", 1)}
    mounts = {"include_router": ("router", 0), "mount": ("app", 1)}
    hooks = ("middleware", "add_middleware")
    guards: Mapping[str, Grounds] = {
        "starlette.requires": "login",
        "fastapi.HTTPDigest": "login",
        "fastapi.OpenIdConnect": "login",
    }
    request_parts = ("json", "form", "body", "query_params", "path_params", "cookies", "headers")
    path_part = "path_params"
    validates_by_annotation = True
    forgives_slash = True
    statuses = {f"{package}.RedirectResponse": 307 for package in _PACKAGES}
    status_positions = {
        f"{package}.{name}": position
        for package in _PACKAGES
        for name, position in (("HTTPException", 0), ("Response", 1), ("JSONResponse", 1))
    }
    json_responses = tuple(
        f"{package}.{kind}Response" for package in _PACKAGES for kind in ("", "JSON", "ORJSON")
    )
    file_responses = tuple(f"{package}.FileResponse" for package in _PACKAGES)
    url_builders = (".url_for", ".url_path_for")
    url_errors = ("NoMatchFound",)
    server_names = ("fastapi.FastAPI", "fastapi.APIRouter")
    client_recipe = ClientRecipe(
        "TestClient({}.app)",
        "TestClient({})",
        ("FastAPI", "Starlette"),
        {"TestClient": "from starlette.testclient import TestClient"},
    )

    def routes(self, program: Program, view: View, layers: Layers) -> Iterator[Route]:
        call = layers[0]
        verb = method_of(call).upper()
        methods = (verb,) if verb in METHODS else methods_in(program, argument(call, "methods")) or ("GET",)
        prefixes = [
            argument(layer, "path", 0) if method_of(layer) == "mount" else argument(layer, "prefix")
            for layer in layers
        ]
        path = "".join(text(program, prefix).rstrip("/") for prefix in reversed(prefixes))
        path += text(program, argument(call, "path", 0))
        name = text(program, argument(call, "name")) or view.symbol.name
        if view.symbol.kind == "function":
            yield Route(self, methods, path or "/", name, view.symbol, layers, view.wrappers)

    def dependency_of(self, program: Program, param: Param) -> ast.expr | None:
        marker = next((call for call in _markers(program, param) if refers_to(call, *_DEPENDS)), None)
        return marker and (argument(marker, "dependency", 0) or param.annotation)

    def dependencies(self, program: Program, route: Route) -> list[ast.expr]:
        """Those of the handler's parameters, of its decorator, and of the routers above it up to a mount."""
        if method_of(route.layers[0]) in _STARLETTE_REGISTRATIONS:
            return []
        found = self.parameter_dependencies(program, route.handler)
        for layer in takewhile(lambda layer: method_of(layer) != "mount", route.layers):
            for element in elements(program, argument(layer, "dependencies")):
                for source in sources_of(program, element):
                    is_marker = isinstance(source, ast.Call) and refers_to(source, *_DEPENDS)
                    given = argument(source, "dependency", 0) if isinstance(source, ast.Call) else None
                    found.append(given if given and is_marker else source)
        return found


def _markers(program: Program, param: Param) -> list[ast.Call]:
    """The calls such as `Depends(...)` or `Header()` in a default, or in an `Annotated` type or its alias."""
    written = [param.default] if param.default else []
    for hint in sources_of(program, param.annotation) if param.annotation else ():
        if isinstance(hint, ast.Subscript) and refers_to(hint, "typing.Annotated"):
            written += getattr(hint.slice, "elts", [])[1:]
    return [
        origin for node in written for origin in sources_of(program, node) if isinstance(origin, ast.Call)
    ]
