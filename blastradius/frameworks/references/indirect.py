"""Ways to a view or a form that neither call it nor send a request to a URL which is spelled out."""

import ast
import re
from collections.abc import Iterator

from blastradius.frameworks.callbacks.class_hooks import hook_of
from blastradius.frameworks.web.requests import (
    SENDERS,
    Request,
    request_of,
    routes_reached,
    telling_words,
)
from blastradius.frameworks.web.route_record import VERBS, Route
from blastradius.frameworks.web.routes import has_routes, routes_of
from blastradius.frameworks.web.url_paths import host_and_path, may_fit
from blastradius.frameworks.web.views import view_in
from blastradius.semantic.constants import HOLE, text
from blastradius.semantic.definitions import functions_named
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.references.call_places import calls_spelling, chunks_near_words, modules_spelling
from blastradius.semantic.references.uses import IMPLICIT, Budget, Use
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import nodes_in, parent, span_of, symbol_of
from blastradius.syntax.chunks import Chunk
from blastradius.syntax.flow import is_parameter
from blastradius.syntax.nodes import argument, last_name, passed_values
from blastradius.syntax.symbols import Symbol


def built_with_hooks(program: Program, symbol: Symbol, budget: Budget) -> list[Use]:
    """The calls that give data to a form, a serializer or a filter set, which then runs this method."""
    hook = hook_of(program, symbol) if symbol.owner and has_routes(program) else None
    if not hook or not hook.data or not symbol.owner:
        return []
    uses, unsearched, _ = program.search(symbol.owner, budget)
    if unsearched:
        program.cuts.record(f"files that may build a {symbol.owner.name}")
    return [_use(symbol, use.node, "hook") for use in uses if use.call and argument(use.call, *hook.data)]


def views_called(program: Program, symbol: Symbol, budget: Budget) -> list[Use]:
    """The tests that make a function of the view's class with `as_view()`, and so need no URL."""
    routes = [route for route in routes_of(program, symbol) if route.view] if symbol.owner else []
    found = []
    for view in dict.fromkeys(route.view for route in routes if route.view):
        methods = {method.lower() for route in routes if route.view is view for method in route.methods}
        paths = _tests_among(program, program.files.containing(view.name))
        for call in calls_spelling(program, view, budget, ("as_view",), [view.name], paths):
            called, made = view_in(program, call), _requests_made(symbol_of(call))
            if called and called.symbol is view and (not made or made & methods):
                found.append(_use(symbol, call.func, "route"))
    return found


def roundabout_requests(program: Program, symbol: Symbol, budget: Budget) -> list[Use]:
    """The tests that hand the route's URL to a helper or an unknown client, or compute a fixed part of it."""
    found: dict[ast.AST, None] = {}
    for route in routes_of(program, symbol) if symbol.kind == "function" else ():
        words = telling_words(route)
        paths = _tests_among(program, {path for word in words for path in program.files.containing(word)})
        for module in modules_spelling(program, symbol, budget, words, words, paths):
            for chunk in chunks_near_words(program, module, budget, (*SENDERS, *words), words):
                requests = _requests_in(program, chunk)
                found |= {
                    request.call.func: None for request in requests if _may_reach(program, request, route)
                }
    return [_use(symbol, node, "route") for node in found]


def unknown_request(program: Program, view: Symbol, budget: Budget) -> str:
    """The place of one of the nearest requests of tests whose URL is not known, if there is any."""
    paths = _tests_among(program, program.files.containing("client"))
    for call in calls_spelling(program, view, budget, SENDERS, ["client"], paths):
        request = request_of(program, call)
        if request and not request.name and not re.search(r"\w", request.path) and HOLE in request.path:
            return "{0.path}:{0.line}".format(span_of(call))
    return ""


def _may_reach(program: Program, request: Request, route: Route) -> bool:
    if not request_of(program, request.call) and routes_reached(program, request, [route]):
        # Where a word stands for a parameter, another route may spell it out.
        return bool(request.name) or route in routes_reached(program, request)
    is_near = route.takes(request.method) and may_fit(route.path, request.path)
    return is_near and not routes_reached(program, request, [route])


@memoized
def _requests_in(program: Program, chunk: Chunk) -> list[Request]:
    """Those that `requests_to` cannot place."""
    return [
        request
        for node in chunk.nodes
        if isinstance(node, ast.Call)
        for request in _requests_by(program, node)
    ]


def _requests_by(program: Program, call: ast.Call) -> Iterator[Request]:
    name = last_name(call)
    if request := request_of(program, call):
        if request.is_sent and HOLE in request.path:
            yield request
        return
    if name.startswith("assert") or isinstance(parent(call), ast.Compare):
        return
    for passed in passed_values(call):
        origin = sources_of(program, passed, depth=2)[0] if not isinstance(passed, ast.Constant) else passed
        built = request_of(program, origin) if isinstance(origin, ast.Call) else None
        if built and built.is_sent:
            continue
        url = text(program, origin) if isinstance(origin, ast.Constant | ast.JoinedStr | ast.BinOp) else ""
        if built or url.startswith("/"):
            asked = built or Request(call, "", *host_and_path(url))
            methods = [name] if built and name in VERBS else _methods_sent_by(program, call)
            if "factory" not in last_name(getattr(call.func, "value", None)).lower():
                yield from (asked._replace(call=call, method=method.upper()) for method in methods)


def _methods_sent_by(program: Program, call: ast.Call) -> list[str]:
    """The methods of the requests that a helper of the tests sends to a URL which it is given."""
    helpers = [helper for helper in functions_named(program, call.func) if program.is_test(helper)]
    return [
        request.method
        for helper in helpers
        for inner in nodes_in(helper, ast.Call)
        if (request := request_of(program, inner)) and any(map(is_parameter, passed_values(inner)))
    ]


def _requests_made(test: Symbol) -> set[str]:
    """The methods for which the function asks a request factory."""
    return {
        node.attr
        for node in nodes_in(test, ast.Attribute)
        if node.attr in VERBS and re.search(r"(?i)factory|^a?rf$", last_name(node.value))
    }


def _tests_among(program: Program, paths: frozenset[str] | set[str]) -> list[str]:
    return [path for path in paths if program.layout.is_test(path)]


def _use(symbol: Symbol, node: ast.AST, origin: str) -> Use:
    return Use(symbol, node, "call", "likely", IMPLICIT, origin=origin)
