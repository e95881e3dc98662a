"""Flask's routes: decorators, `add_url_rule`, `MethodView`, blueprints and Flask-RESTful resources."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from blastradius.frameworks.web.route_record import METHODS, Route
from blastradius.frameworks.web.routers import Layers, constructor_name
from blastradius.frameworks.web.views import View, methods_in, served_by
from blastradius.semantic.constants import text
from blastradius.semantic.program import Program
from blastradius.semantic.sources import class_setting
from blastradius.syntax.nodes import argument, last_name

REGISTRATIONS = ("add_url_rule", "add_resource")


def registered_view(call: ast.Call) -> ast.expr | None:
    if last_name(call) == "add_resource":
        return argument(call, "resource", 0)
    return argument(call, "view_func", 2)


def routes(program: Program, view: View, layers: Layers) -> Iterator[Route]:
    call, symbol = layers[0], view.symbol
    verb = last_name(call).upper()
    listed = (verb,) if verb in METHODS else methods_in(program, argument(call, "methods"))
    prefix, namespace = _prefix_and_namespace(program, layers[1:])
    for rule in call.args[1:] if verb == "ADD_RESOURCE" else [argument(call, "rule", 0)]:
        path = _joined(prefix, text(program, rule)) or "/"
        name = namespace + _endpoint(program, call, view)
        route = Route("flask", listed or ("GET",), path, name, symbol, layers, view.wrappers)
        if symbol.kind == "function":
            yield route
        elif served := list(served_by(program, route, symbol)):
            yield from (other for other in served if not listed or other.methods[0] in listed)
        elif dispatch := program.classes.lookup(symbol, "dispatch_request"):
            methods = listed or methods_in(program, class_setting(program, symbol, "methods"))
            yield route._replace(methods=methods or ("GET",), handler=dispatch, view=symbol)


def _endpoint(program: Program, call: ast.Call, view: View) -> str:
    given = argument(call, "endpoint", 1 if last_name(call) == "add_url_rule" else None)
    named = text(program, given) or text(program, view.as_view and argument(view.as_view, "name", 0))
    return named or (view.symbol.name.lower() if view.symbol.kind == "class" else view.symbol.name)


def _prefix_and_namespace(program: Program, layers: Layers) -> tuple[str, str]:
    prefix = namespace = ""
    for router, mount in zip(layers, (*layers[1:], None), strict=True):
        kind = constructor_name(program, router)
        if kind.endswith("Blueprint"):
            # What the registration says replaces what the blueprint says.
            own = (mount and argument(mount, "url_prefix")) or argument(router, "url_prefix")
            name = (mount and argument(mount, "name")) or argument(router, "name", 0)
            prefix, namespace = _joined(text(program, own), prefix), f"{text(program, name)}.{namespace}"
        elif kind == "Api":
            prefix = _joined(text(program, argument(router, "prefix")), prefix)
        elif kind == "Namespace":
            own = (mount and argument(mount, "path", 1)) or argument(router, "path")
            prefix = text(program, own) or f"/{text(program, argument(router, 'name', 0))}"
    return prefix, namespace


def _joined(prefix: str, rule: str) -> str:
    return f"{prefix.rstrip('/')}/{rule.lstrip('/')}" if prefix and rule else prefix or rule
