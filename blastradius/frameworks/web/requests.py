"""Requests of test clients and HTTP clients, URLs built by name, and the routes that they reach."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterable
from posixpath import dirname, join
from typing import NamedTuple

from blastradius.frameworks.web.address_keys import Key, request_keys, route_keys
from blastradius.frameworks.web.route_record import VERBS, Route
from blastradius.frameworks.web.routes import all_routes, framework_folders, routes_of
from blastradius.frameworks.web.supported import FRAMEWORKS, SERVER_NAMES, TEST_CLIENT_NAMES, URL_BUILDERS
from blastradius.frameworks.web.url_paths import fits, gives_way, host_and_path, other_slash, outline
from blastradius.semantic.constants import HOLE, text
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.references.call_places import calls_near_words, modules_spelling
from blastradius.semantic.references.uses import UNBOUNDED, Budget
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import call_of, module_of, nodes_in, symbol_of
from blastradius.syntax.nodes import argument
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Module

_CLIENT_VERBS = (*VERBS, "head", "options")
SENDERS = (*_CLIENT_VERBS, "request", "open", "generic", "urlopen")
# What an API client calls the methods that put its base URL before a path.
_WRAPPERS = tuple(f"_{word}" for word in (*VERBS, "request"))
_BY_NAME = tuple(dict.fromkeys(key.rpartition(".")[2] for key in URL_BUILDERS))
_LIBRARIES = ("requests", "httpx", "aiohttp", "urllib", "urllib3", "niquests")
_NOT_CLIENTS = ("factory", "mock", "responses", "respx", "router", "cache", "redis")
_NOT_CLIENT_CLASSES = (*(framework.family for framework in FRAMEWORKS), "blueprint", "router", "factory")


class Request(NamedTuple):
    call: ast.Call
    # Empty where the call only builds a URL, as `url_for` does, or where the method is computed.
    method: str
    # Empty for a relative URL; `HOLE` stands for computed parts, here and in `path`.
    host: str = ""
    path: str = ""
    # The route's name, where the URL is built from that.
    name: str = ""

    @property
    def is_sent(self) -> bool:
        return real_name(self.call) in (*SENDERS, *_WRAPPERS)


@memoized
def request_of(program: Program, call: ast.Call) -> Request | None:
    """What the call asks for, if it sends a request or builds a URL."""
    verb = real_name(call)
    if verb in _BY_NAME:
        return _by_name(program, call)
    if verb in _WRAPPERS:
        return _through_wrapper(program, call)
    if verb not in SENDERS or not (isinstance(call.func, ast.Attribute) or verb == "urlopen"):
        return None
    method_first = verb in ("request", "generic")
    url = argument(call, "url", int(method_first)) or argument(call, "path")
    if url is None or not _is_client(program, call.func):
        return None
    given = argument(call, "method", 0 if method_first else None)
    method = verb if verb in _CLIENT_VERBS else text(program, given).replace(HOLE, "") if given else "GET"
    builder = sources_of(program, url)[0]
    if isinstance(builder, ast.Call) and (named := _by_name(program, builder)):
        return named._replace(call=call, method=method.upper())
    return Request(call, method.upper(), *host_and_path(_base_url(program, call.func) + text(program, url)))


def requests_behind(program: Program, response: ast.expr) -> list[Request]:
    """The requests whose response the expression is, also through a helper that returns it."""
    calls = [origin for origin in sources_of(program, response) if isinstance(origin, ast.Call)]
    helpers = [node for node in calls if real_name(node) in _WRAPPERS or not request_of(program, node)]
    helped = [origin for call in helpers for origin in sources_of(program, call, True, 3)]
    found = [
        request_of(program, node) for node in dict.fromkeys([*calls, *helped]) if isinstance(node, ast.Call)
    ]
    return [request for request in found if request and request.is_sent]


def is_outside_request(program: Program, request: Request) -> bool:
    """Whether an HTTP library sends it, and not a test client."""
    names = program.outside_names(request.call.func, 4)
    return any(
        name.partition(".")[0] in _LIBRARIES and not name.startswith(TEST_CLIENT_NAMES) for name in names
    )


def routes_reached(program: Program, request: Request, among: Iterable[Route] | None = None) -> list[Route]:
    """The routes that answer the request: of several that fit, those that spell out most of the path."""
    routes = _routes_near(program, request) if among is None else among
    fitting = [
        route for route in routes if route.takes(request.method) and _addresses(program, request, route)
    ]
    paths = {route.path for route in fitting}
    return [
        route for route in fitting if request.name or not any(gives_way(route.path, other) for other in paths)
    ]


def _is_address_of(program: Program, request: Request, route: Route) -> bool:
    if request.name.startswith("."):
        return _is_sibling(program, request, route)
    if request.name:
        return request.name in route.names
    if not _is_own_host(request.host, route):
        return False
    paths = [request.path]
    if route.framework.forgives_slash:
        paths.append(other_slash(request.path))
    served = [route.path, *route.framework.other_paths(program, route)]
    return any(fits(own, path, may_lack_prefix=request.host == HOLE) for own in served for path in paths)


def requests_to(program: Program, route: Route, budget: Budget = UNBOUNDED) -> list[Request]:
    """The requests and the URLs built by name that lead to the route."""
    words = telling_words(route)
    paths = {path for word in words or ["client"] for path in program.files.containing(word)}
    if route.name and not words:  # the path is "/", but its URL may be built by name
        paths |= program.files.containing(max(re.split(r"\W", route.name), key=len)) & {
            path for word in _BY_NAME for path in program.files.containing(word)
        }
    clients = program.files.containing("client")
    if budget.test_files == UNBOUNDED.test_files:  # the URL may be a constant of another file
        if len(clients) <= program.cuts.limits.many:
            paths, words = paths | clients, []
        else:
            program.cuts.record("files that may send a request to a URL which they do not spell")
    visible = [path for path in paths if _can_see(program, path, route)]
    names = (*_verbs_for(route), *_BY_NAME)
    found = [
        request
        for module in modules_spelling(program, route.handler, budget, names, words, visible)
        for request in _requests_near(route, _requests_by_key(program, module, budget, names, tuple(words)))
        if routes_reached(program, request, [route])
    ]
    return [
        request
        for request in found
        # Where a word stands for a parameter, as in `/users/me`, another route may spell it out.
        if request.name
        or re.sub(r"\b\d+\b", HOLE, request.path) == re.sub(r"\b\d+\b", HOLE, outline(route.path))
        or route in routes_reached(program, request, [route, *_routes_near(program, request)])
    ]


@memoized
def _requests_by_key(
    program: Program, module: Module, budget: Budget, names: tuple[str, ...], words: tuple[str, ...]
) -> dict[Key, dict[int, Request]]:
    """Each request is numbered by its place in the file."""
    index: dict[Key, dict[int, Request]] = {}
    for number, call in enumerate(calls_near_words(program, module, budget, module.spellings(*names), words)):
        if request := request_of(program, call):
            for key in request_keys(request.name, request.host, request.path):
                index.setdefault(key, {})[number] = request
    return index


def _requests_near(route: Route, index: dict[Key, dict[int, Request]]) -> list[Request]:
    near: dict[int, Request] = {}
    for keys in route_keys(route):
        fewest = min((index.get(key, {}) for key in keys), key=len)
        near.update(fewest)
    return [near[number] for number in sorted(near)]


@memoized
def _routes_by_key(program: Program) -> dict[Key, list[int]]:
    """Each route's place in `all_routes`, under the rarest key of each of its groups."""
    groups = [(at, keys) for at, route in enumerate(all_routes(program)) for keys in route_keys(route)]
    counts = Counter(key for _, keys in groups for key in keys)
    index: dict[Key, list[int]] = {}
    for at, keys in groups:
        index.setdefault(min(reversed(keys), key=counts.__getitem__), []).append(at)
    return index


def _routes_near(program: Program, request: Request) -> list[Route]:
    routes, index = all_routes(program), _routes_by_key(program)
    keys = request_keys(request.name, request.host, request.path)
    return [routes[at] for at in sorted({at for key in keys for at in index.get(key, ())})]


def _verbs_for(route: Route) -> tuple[str, ...]:
    verbs = _CLIENT_VERBS if route.takes_any_method else [method.lower() for method in route.methods]
    return (*verbs, *SENDERS[len(_CLIENT_VERBS) :], *_WRAPPERS)


def telling_words(route: Route) -> list[str]:
    """One word that every URL of the route has, and one of its name."""
    segments = [part for part in outline(route.path).split("/") if re.search(r"\w", part)]
    parts = [*segments[-1:], re.split("[.:]", route.name)[-1]] if segments else []
    return list(dict.fromkeys(max(words, key=len) for part in parts if (words := re.findall(r"\w+", part))))


def _by_name(program: Program, call: ast.Call) -> Request | None:
    names = (framework.url_name(call) for framework in FRAMEWORKS)
    written = text(program, next(filter(None, names), None))
    if written.startswith("/"):
        return Request(call, "GET", *host_and_path(written))
    return Request(call, "", name=written) if re.fullmatch(r"[-\w.:]+", written) else None


def _through_wrapper(program: Program, call: ast.Call) -> Request | None:
    verb = real_name(call)[1:]
    at = int(verb == "request")
    path = text(program, call.args[at]) if len(call.args) > at else ""
    method = text(program, call.args[0]).replace(HOLE, "") if at and path else verb
    for helper in program.named(call.func) if path.startswith("/") else ():
        for inner in (node for node in nodes_in(helper, ast.Call) if real_name(node) in SENDERS):
            sent = request_of(program, inner)
            if sent and is_outside_request(program, sent) and sent.host:
                prefix = sent.path.rstrip(f"/{HOLE}")
                return Request(
                    call, method.upper(), sent.host.rstrip(HOLE) or HOLE, host_and_path(prefix + path)[1]
                )
    return None


def _is_client(program: Program, method: ast.expr) -> bool:
    if not isinstance(method, ast.Attribute):
        return True
    receiver = real_name(method.value).lower()
    if any(word in receiver for word in _NOT_CLIENTS):
        return False
    if receiver.endswith("client") or receiver.startswith("client") or receiver in _LIBRARIES:
        return True
    built = [
        real_name(origin).lower()
        for origin in sources_of(program, method.value)
        if isinstance(origin, ast.Call)
    ]
    if any(name.endswith(("client", "testapp")) for name in built):
        return True
    outside = program.outside_names(method, 3)
    if any(name.startswith(SERVER_NAMES) for name in outside):
        return False
    if any(name.partition(".")[0] in _LIBRARIES for name in outside):
        return True
    call = call_of(method)
    is_path = call is not None and bool(call.args) and text(program, call.args[0]).startswith("/")
    is_sent = call is not None and call not in getattr(symbol_of(call).node, "decorator_list", ())
    is_known = any(name.endswith(_NOT_CLIENT_CLASSES) for name in built)
    return (
        is_path
        and is_sent
        and not is_known
        and receiver not in ("app", "bp")
        and method.attr in _CLIENT_VERBS
    )


def _base_url(program: Program, method: ast.expr) -> str:
    built = sources_of(program, method.value) if isinstance(method, ast.Attribute) else []
    given = [argument(node, "base_url") for node in built if isinstance(node, ast.Call)]
    base = text(program, given[0]).rstrip("/") if given else ""
    return host_and_path(base)[1].rstrip("/") if "://" in base and _is_in_process(built[0]) else base


def _is_in_process(client: ast.expr) -> bool:
    return isinstance(client, ast.Call) and (
        real_name(client) == "TestClient"
        or any(keyword.arg in ("app", "transport") for keyword in client.keywords)
    )


def _is_own_host(host: str, route: Route) -> bool:
    name = host.partition(":")[0]
    if "." not in name or name.endswith((".local", ".internal", ".test", ".localhost", ".0.1", ".0.0")):
        return True
    return not set(name.split(".")[:-1]).isdisjoint({*route.handler.path.split("/")} - {"api", "app"})


def _is_sibling(program: Program, request: Request, route: Route) -> bool:
    """Flask's `url_for(".edit")` means the blueprint of the current request."""
    here = routes_of(program, symbol_of(request.call))
    return any(route.name == other.name.rpartition(".")[0] + request.name for other in here)


def _can_see(program: Program, path: str, route: Route) -> bool:
    """A route that a test declares serves that file, or that folder if a URL table declares it."""
    home = module_of(route.layers[0]).path
    if not program.layout.is_test(home):
        # The tests of one project in a repository do not talk to the application of another.
        theirs, ours = _project_of(program, path), _project_of(program, home)
        return (
            theirs == ours or not program.layout.is_test(path) or not (theirs or framework_folders(program))
        )
    return path == home or (not program.layout.is_test_file(home) and path.startswith(dirname(home)))


@memoized
def _project_of(program: Program, path: str) -> str:
    while path := dirname(path):
        if any(join(path, name) in program.snapshot.files for name in ("pyproject.toml", "setup.py")):
            break
    return path


def _addresses(program: Program, request: Request, route: Route) -> bool:
    """Whether the request's name or URL is the route's, whatever its method."""
    return _is_address_of(program, request, route) and _can_see(program, module_of(request.call).path, route)
