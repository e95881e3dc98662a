"""aiohttp's server: route tables, `router.add_*`, class views, sub-applications and middleware."""

import ast
import re
from collections.abc import Iterator, Mapping
from functools import partial
from http import HTTPStatus

from blastradius.frameworks.web.protocol import Grounds, Search
from blastradius.frameworks.web.route_record import METHODS, VERBS, Route
from blastradius.frameworks.web.routers import (
    Layers,
    RouterFramework,
    interceptor_named,
    method_of,
    routers_in,
)
from blastradius.frameworks.web.views import View, expected_methods, served_by, view_in
from blastradius.semantic.constants import text
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import elements, sources_of
from blastradius.semantic.word_search import calls_named, source_containing, source_modules
from blastradius.syntax.ancestry import call_of, module_of, parent
from blastradius.syntax.nodes import argument, dotted
from blastradius.syntax.qualified import qualified_name, real_name
from blastradius.syntax.signatures import Arguments
from blastradius.syntax.symbols import Module, Symbol

# Each is a function of `web`, a decorator of a table and, after `add_`, a method of a router.
_DECLARATIONS = (*VERBS, "view", "route")
_DEFINITIONS = tuple(f"aiohttp.web.{name}" for name in _DECLARATIONS)
_CONVERTERS = {r"\d+": ":int", "[0-9]+": ":int", ".*": ":path", ".+": ":path"}


class Aiohttp(RouterFramework):
    family = "aiohttp"
    landmark = "aiohttp/web_app.py"
    marks = ("aiohttp",)
    applications = ("aiohttp.Application",)
    routers = ("aiohttp.RouteTableDef",)
    decorators = frozenset(_DECLARATIONS)
    # From the end, since `add_route` of a router takes a path before the handler, and a resource's does not.
    registrations = {f"add_{name}": ("handler", -1) for name in _DECLARATIONS}
    mounts = {"add_routes": ("routes", 0), "add_subapp": ("subapp", 1), "add_domain": ("subapp", 1)}
    checks: Mapping[str, Grounds] = {
        "aiohttp_security.check_authorized": "login",
        "aiohttp_security.check_permission": "role",
    }
    request_parts = tuple(
        "json post text read content multipart match_info query query_string rel_url.query url.query "
        "cookies headers".split()
    )
    path_part = "match_info"
    impersonal_parts = ("method", "app", "config_dict", "path", "url", "rel_url")
    statuses = {
        f"aiohttp.HTTP{name.title().replace('_', '')}": status.value
        for name, status in HTTPStatus.__members__.items()
    }
    json_responses = ("aiohttp.json_response",)
    file_responses = ("aiohttp.FileResponse",)
    url_builders = (".url_for",)
    builds_query = True
    server_names = ("aiohttp.web",)
    test_client_names = ("aiohttp.test_utils",)

    def __init__(self) -> None:
        super().__init__()
        self.table_words += self.marks
        self.wiring += (*_DEFINITIONS, ".middlewares", ".middleware", ".add_resource")

    def view_arguments(self, program: Program, route: Route) -> Arguments | None:
        return Arguments() if route.view else Arguments((None,))

    def url_values(self, call: ast.Call) -> Arguments:
        return Arguments.of(call)

    def is_used(self, search: Search) -> bool:
        return bool(search("aiohttp") & search("web"))  # most projects use only its client

    def registered_in(self, program: Program, module: Module) -> Iterator[Route]:
        yield from super().registered_in(program, module)
        imports_web = "aiohttp" in module.text and module.chunks_with("web")
        for call in calls_named(module, *_DECLARATIONS) if imports_web else ():
            if _is_definition(call) and (view := view_in(program, argument(call, "handler", -1))):
                for layers in self.placements(program, call):
                    yield from self.routes(program, view, layers)

    def routes(self, program: Program, view: View, layers: Layers) -> Iterator[Route]:
        call, symbol = layers[0], view.symbol
        verb = real_name(call).removeprefix("add_").upper()
        resource = _resource_of(program, call)
        path = text(program, argument(resource or call, "path", int(verb == "ROUTE" and not resource)))
        if verb == "ROUTE":
            given = argument(call, "method", 0)
            constant = qualified_name(given).partition("aiohttp.hdrs.METH_")[2]
            verb = constant or text(program, given).upper()
        for mount in (layer for layer in layers if method_of(layer) == "add_subapp"):
            path = text(program, argument(mount, "prefix", 0)).rstrip("/") + path
        path = re.sub(r"\{(\w+):((?:[^{}]|\{[^{}]*\})*)\}", _parameter, path) or "/"
        name = text(program, argument(resource or call, "name"))
        route = Route(self, (verb,), path, name, symbol, layers, view.wrappers)
        takes_all = verb not in (*METHODS, "HEAD", "OPTIONS")
        if symbol.kind == "class":
            yield from (one for one in served_by(program, route, symbol) if takes_all or verb in one.methods)
        elif takes_all:
            yield route._replace(methods=expected_methods(symbol), takes_any_method=True)
        elif verb in METHODS:
            yield route

    def receivers(self, program: Program, node: ast.expr) -> list[ast.Call]:
        return super().receivers(program, _resource_of(program, node) or node)

    def mounted(self, program: Program, mount: ast.Call) -> list[ast.Call]:
        """A definition such as `web.get(...)` counts as a router of one route."""
        given = argument(mount, "routes", 0) if method_of(mount) == "add_routes" else None
        lists = sources_of(program, given, across=True) if given else []
        listed = [element for source in lists for element in elements(program, source)]
        definitions = [call for call in listed if isinstance(call, ast.Call) and _is_definition(call)]
        tables = [table for element in listed for table in routers_in(program, self, element)]
        return list(dict.fromkeys([*super().mounted(program, mount), *definitions, *tables]))

    def seems_own(self, program: Program, call: ast.Call) -> bool:
        is_near = "aiohttp" in module_of(call).text or ".router.add_" in dotted(call.func)
        has_path = any(text(program, given).startswith("/") for given in call.args[:2])
        return is_near and has_path and self.is_used(partial(source_containing, program))

    def interceptors(self, program: Program, route: Route) -> list[Symbol | str]:
        listed = [argument(layer, "middlewares") for layer in route.layers]
        listed += [given for apps, given in _added(program, self) if not apps or apps & {*route.layers}]
        return [
            interceptor_named(program, source)
            for given in listed
            for element in elements(program, given)
            for source in sources_of(program, element)
        ]

    def url_name(self, call: ast.Call) -> ast.expr | None:
        """As in `app.router["name"].url_for()`."""
        resource = getattr(call.func, "value", None) if method_of(call) == "url_for" else None
        return resource.slice if isinstance(resource, ast.Subscript) else None


def _is_definition(call: ast.Call) -> bool:
    return qualified_name(call) in _DEFINITIONS


def _resource_of(program: Program, node: ast.expr) -> ast.Call | None:
    """For `resource.add_route(method, handler)`, the `add_resource` call that has the path."""
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)):
        return None
    built = sources_of(program, node.func.value)[0]
    return built if isinstance(built, ast.Call) and method_of(built) == "add_resource" else None


def _parameter(written: re.Match[str]) -> str:
    """`{name:regex}` with a converter in place of the regular expression."""
    admits_anything = re.search(r"(?<!\\)\.|\[\^|\\S", written[2])
    return f"{{{written[1]}{_CONVERTERS.get(written[2], '' if admits_anything else ':pattern')}}}"


@memoized
def _added(program: Program, framework: Aiohttp) -> list[tuple[set[ast.Call], ast.expr]]:
    """What `app.middlewares.append` and its kin are given, with the applications that are in sight."""
    return [
        ({*framework.receivers(program, node)}, call.args[-1])
        for module in source_modules(program, "middlewares")
        for node in module.mentions("middlewares", ".")
        if isinstance(node, ast.Attribute) and isinstance(method := parent(node), ast.Attribute)
        if method.attr in ("append", "insert", "extend") and (call := call_of(method)) and call.args
    ]
