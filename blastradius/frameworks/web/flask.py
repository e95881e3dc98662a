"""Flask's routes: decorators, `add_url_rule`, `MethodView`, blueprints and Flask-RESTful resources."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping

from blastradius.frameworks.web.protocol import ClientRecipe, Grounds
from blastradius.frameworks.web.route_record import METHODS, Route
from blastradius.frameworks.web.routers import Layers, RouterFramework, method_of, routers_in
from blastradius.frameworks.web.url_paths import other_slash
from blastradius.frameworks.web.views import View, methods_in, served_by
from blastradius.semantic.constants import text
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import class_setting
from blastradius.semantic.word_search import modules_serving, source_containing
from blastradius.syntax.nodes import argument
from blastradius.syntax.packed_arguments import entries_of, open_ended
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.signatures import Arguments

_REFUSALS = {"BadRequest": 400, "Unauthorized": 401, "Forbidden": 403, "NotFound": 404}
_REFUSALS |= {"MethodNotAllowed": 405, "Conflict": 409, "Gone": 410, "UnprocessableEntity": 422}
_REFUSALS |= {"NotAcceptable": 406, "PreconditionFailed": 412, "RequestEntityTooLarge": 413, "Locked": 423}
_REFUSALS |= {"UnsupportedMediaType": 415, "TooManyRequests": 429, "InternalServerError": 500}
_REFUSALS |= {"BadGateway": 502, "ServiceUnavailable": 503, "GatewayTimeout": 504}


class Flask(RouterFramework):
    family = "flask"
    landmark = "flask/blueprints.py"
    marks = ("flask", "quart", "flask_restful", "flask_restx")
    applications = ("flask.Flask", "quart.Quart", "apiflask.APIFlask")
    routers = tuple(
        "flask.Blueprint quart.Blueprint apiflask.APIBlueprint flask_restful.Api flask_restx.Api "
        "flask_restx.Namespace flask_smorest.Api flask_smorest.Blueprint".split()
    )
    registrations = {"add_url_rule": ("view_func", 2), "add_resource": ("resource", 0)}
    mounts = {"register_blueprint": ("blueprint", 0), "add_namespace": ("ns", 0)}
    hooks = ("before_request",)
    global_hooks = ("before_app_request",)
    checks: Mapping[str, Grounds] = {"flask_jwt_extended.verify_jwt_in_request": "login"}
    request_parts = tuple(
        "args form json get_json values files data get_data view_args cookies headers".split()
    )
    path_part = "view_args"
    passes_only_path = True
    statuses = {f"werkzeug.{name}": code for name, code in _REFUSALS.items()}
    statuses |= {"flask.redirect": 302, ".unauthorized": 401, ".get_or_404": 404, ".first_or_404": 404}
    status_positions = {"flask.abort": 0, ".abort": 0, "flask.make_response": 1, "flask.Response": 1}
    status_positions |= {"flask.redirect": 1}
    json_responses = ("flask.jsonify", "flask.make_response", "flask.Response")
    file_responses = ("flask.send_file", "quart.send_file")
    url_builders = ("flask.url_for", ".url_for", "flask.redirect")
    url_errors = ("BuildError",)
    builds_query = True
    server_names = ("flask.Blueprint",)
    client_recipe = ClientRecipe("{}.application.test_client()", "{}.test_client()", ("Flask",))

    def routes(self, program: Program, view: View, layers: Layers) -> Iterator[Route]:
        call, symbol = layers[0], view.symbol
        verb = method_of(call).upper()
        listed = (verb,) if verb in METHODS else methods_in(program, argument(call, "methods"))
        prefix, namespace = self._prefix_and_namespace(program, layers[1:])
        for rule in call.args[1:] if verb == "ADD_RESOURCE" else [argument(call, "rule", 0)]:
            path = _joined(prefix, text(program, rule)) or "/"
            name = namespace + _endpoint(program, call, view)
            route = Route(self, listed or ("GET",), path, name, symbol, layers, view.wrappers)
            if symbol.kind == "function":
                yield route
            elif served := list(served_by(program, route, symbol)):
                yield from (other for other in served if not listed or other.methods[0] in listed)
            elif dispatch := program.classes.lookup(symbol, "dispatch_request"):
                methods = listed or methods_in(program, class_setting(program, symbol, "methods"))
                yield route._replace(methods=methods or ("GET",), handler=dispatch, view=symbol)

    def other_paths(self, program: Program, route: Route) -> list[str]:
        given = argument(route.layers[0], "strict_slashes")
        is_lenient = text(program, given) != "True" if given else _is_lenient(program, route.handler.path)
        return [other_slash(route.path)] if is_lenient else []

    def view_arguments(self, program: Program, route: Route) -> Arguments | None:
        # Such a hook usually takes a variable out before the view gets it.
        is_edited = source_containing(program, "url_value_preprocessor")
        return None if is_edited else self.url_variables(program, route)

    def url_variables(self, program: Program, route: Route) -> Arguments:
        found = super().url_variables(program, route)
        for layer in route.layers:
            for keyword in layer.keywords:
                if keyword.arg in ("defaults", "url_defaults"):
                    found = entries_of(keyword.value).after(found)
                elif keyword.arg in ("subdomain", "host"):
                    host = route._replace(path=text(program, keyword.value))
                    found = super().url_variables(program, host).after(found)
                elif keyword.arg is None:
                    found = found._replace(unpacks_keywords=True)
        return found

    def url_values(self, call: ast.Call) -> Arguments:
        is_completed = not refers_to(call, "flask.url_for")
        return open_ended(Arguments()) if is_completed else super().url_values(call)

    def extended(self, program: Program, router: ast.Call) -> list[ast.Call]:
        is_api = self.constructor_of(program, router).endswith(".Api")
        return routers_in(program, self, argument(router, "app", 0))[:1] if is_api else []

    def _prefix_and_namespace(self, program: Program, layers: Layers) -> tuple[str, str]:
        prefix = namespace = ""
        for router, mount in zip(layers, (*layers[1:], None), strict=True):
            kind = self.constructor_of(program, router)
            if kind.endswith("Blueprint"):
                # What the registration says replaces what the blueprint says.
                own = (mount and argument(mount, "url_prefix")) or argument(router, "url_prefix")
                name = (mount and argument(mount, "name")) or argument(router, "name", 0)
                prefix, namespace = _joined(text(program, own), prefix), f"{text(program, name)}.{namespace}"
            elif kind.endswith(".Api"):
                prefix = _joined(text(program, argument(router, "prefix")), prefix)
            elif kind.endswith(".Namespace"):
                own = (mount and argument(mount, "path", 1)) or argument(router, "path")
                prefix = text(program, own) or f"/{text(program, argument(router, 'name', 0))}"
        return prefix, namespace


@memoized
def _is_lenient(program: Program, path: str) -> bool:
    """Whether the application that serves the file has turned `strict_slashes` off for all its rules."""
    modules = modules_serving(program, path, "strict_slashes")
    return any(
        re.search(r"(?m)^[^#\n]*\.strict_slashes\s*=\s*(?!\s|True)", module.text) for module in modules
    )


def _endpoint(program: Program, call: ast.Call, view: View) -> str:
    given = argument(call, "endpoint", 1 if method_of(call) == "add_url_rule" else None)
    named = text(program, given) or text(program, view.as_view and argument(view.as_view, "name", 0))
    return named or (view.symbol.name.lower() if view.symbol.kind == "class" else view.symbol.name)


def _joined(prefix: str, rule: str) -> str:
    return f"{prefix.rstrip('/')}/{rule.lstrip('/')}" if prefix and rule else prefix or rule
