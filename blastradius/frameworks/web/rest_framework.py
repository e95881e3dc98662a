"""Django REST framework's views, viewsets and routers."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from blastradius.frameworks.web import django
from blastradius.frameworks.web.protocol import Guard
from blastradius.frameworks.web.route_record import VERBS, Route
from blastradius.frameworks.web.url_paths import other_slash, parameters
from blastradius.frameworks.web.url_patterns import plain_pattern
from blastradius.frameworks.web.views import View, methods_in, served_by, view_in
from blastradius.semantic.constants import HOLE, text
from blastradius.semantic.definitions import classes_named, decorators_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import class_setting, elements, sources_of
from blastradius.semantic.word_search import import_time_calls, modules_serving
from blastradius.syntax.ancestry import module_of
from blastradius.syntax.nodes import argument, dotted, string_of, uncalled
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.signatures import Arguments
from blastradius.syntax.symbols import Module, Symbol

# Each action, its method, whether its path names one record, and the word in the bases that supply it.
_ACTIONS = (
    ("list", "GET", False, "List"),
    ("create", "POST", False, "Create"),
    ("retrieve", "GET", True, "Retrieve"),
    ("update", "PUT", True, "Update"),
    ("partial_update", "PATCH", True, "Update"),
    ("destroy", "DELETE", True, "Destroy"),
)


_REFUSALS = {"ValidationError": 400, "ParseError": 400, "NotAuthenticated": 401, "AuthenticationFailed": 401}
_REFUSALS |= {"PermissionDenied": 403, "NotFound": 404, "get_object_or_404": 404, "MethodNotAllowed": 405}
_REFUSALS |= {"NotAcceptable": 406, "UnsupportedMediaType": 415, "Throttled": 429}
_UNAUTHENTICATED = ("NotAuthenticated", "AuthenticationFailed")
# Without a challenge for the `WWW-Authenticate` header, the framework turns their 401 into 403.
_CHALLENGING = ("BasicAuthentication", "TokenAuthentication", "JWTAuthentication", "OAuth2Authentication")
_NOT_CHALLENGING = ("SessionAuthentication", "RemoteUserAuthentication", "BaseAuthentication")


class RestFramework(django.Django):
    landmark = "rest_framework/viewsets.py"
    marks = ("rest_framework",)
    table_words = mount_words = ("urlpatterns", "DefaultRouter", "SimpleRouter")
    settings = (*django.Django.settings, "REST_FRAMEWORK")
    statuses = {f"rest_framework.{name}": code for name, code in _REFUSALS.items()} | {
        ".permission_denied": 403
    }
    status_positions = {"rest_framework.Response": 1}
    json_responses = ("rest_framework.Response",)
    body_readers = ("json", "data")
    url_builders = ("rest_framework.reverse", "rest_framework.reverse_lazy")
    client_recipe = django.CLIENT._replace(body="data={}")

    def registered_in(self, program: Program, module: Module) -> Iterator[Route]:
        yield from super().registered_in(program, module)
        for call in import_time_calls(module, "register"):
            if isinstance(call.func, ast.Attribute) and argument(call, "viewset", 1):
                yield from self._router_routes(program, call, sources_of(program, call.func.value)[0])

    def serves(self, program: Program, view: Symbol) -> bool:
        if view.kind != "class":
            return _decorator(view, "api_view") is not None
        return any(name.endswith(("APIView", "ViewSet")) for name in _base_names(program, view))

    def interceptors(self, program: Program, route: Route) -> list[Symbol | str]:
        exempt = "django.contrib.auth.middleware.LoginRequiredMiddleware"
        return [middleware for middleware in super().interceptors(program, route) if middleware != exempt]

    def permissions(self, program: Program, route: Route) -> list[Guard]:
        from blastradius.frameworks.web.permissions import permission_demands

        return permission_demands(program, route, _policy(program, route, "permission_classes") or [])

    def other_paths(self, program: Program, route: Route) -> list[str]:
        paths = super().other_paths(program, route)
        if real_name(route.layers[0]) == "register" and _is_slash_optional(program, route.handler.path):
            return [*paths, *map(other_slash, [route.path, *paths])]
        return paths

    def sent_status(self, program: Program, route: Route, answer: ast.AST, code: int) -> int | None:
        raised = uncalled(answer)
        if code != 401 or not isinstance(raised, ast.expr):
            return code
        own = classes_named(program, raised)
        if real_name(raised) in _UNAUTHENTICATED or any(
            program.classes.inherits(cls, *_UNAUTHENTICATED) for cls in own
        ):
            return _unauthenticated_status(program, route)
        return code

    def refusal_statuses(self, program: Program, route: Route) -> set[int | None]:
        guards = self.permissions(program, route)
        found = {_unauthenticated_status(program, route)} if guards else set()
        return found | {403 for guard in guards if guard.grounds != "login"}

    def routes(self, program: Program, bare: Route) -> Iterator[Route]:
        view = bare.handler
        if view.kind != "class":
            listed = _decorator_argument(view, "api_view", "http_method_names")
            yield bare._replace(methods=methods_in(program, listed) or ("GET",))
            return
        as_view = View(view, bare.wrappers).as_view
        mapping = as_view and argument(as_view, "actions", 0)
        if isinstance(mapping, ast.Dict):
            for method, action in zip(mapping.keys, mapping.values, strict=True):
                yield _for_action(program, bare, (text(program, method).upper(),), text(program, action))
        else:
            supplied = [
                (method, action) for action, method, _, word in _ACTIONS if _supplies(program, view, word)
            ]
            yield from django.allowed(program, view, served_by(program, bare, view, supplied))

    def url_variables(self, program: Program, route: Route) -> Arguments:
        found = super().url_variables(program, route)
        if real_name(route.layers[0]) != "register" or not route.view:
            return found
        lookup = text(program, class_setting(program, route.view, "lookup_field")) or "pk"
        keyword = text(program, class_setting(program, route.view, "lookup_url_kwarg")) or lookup
        is_detail = lookup in parameters(route.path) and HOLE not in keyword
        return found.after(Arguments((), ((keyword, None),) * is_detail))

    def lookup_variables(self, program: Program, route: Route) -> list[str]:
        view = route.view
        if (
            not view
            or route.handler is not view
            or route.action not in ("retrieve", "update", "partial_update", "destroy")
        ):
            return []
        if program.classes.lookup(view, "get_object"):
            return []
        given = class_setting(program, view, "lookup_url_kwarg") or class_setting(
            program, view, "lookup_field"
        )
        return [text(program, given) or "pk"]

    def _router_routes(self, program: Program, call: ast.Call, router: ast.expr) -> Iterator[Route]:
        """What `router.register(prefix, ViewSet)` adds."""
        view = view_in(program, argument(call, "viewset", 1))
        if not view or not isinstance(router, ast.Call) or not real_name(router).endswith("Router"):
            return
        viewset, prefix = view.symbol, plain_pattern(text(program, argument(call, "prefix", 0)))
        slash = "" if text(program, argument(router, "trailing_slash")) == "False" else "/"
        model = _model_behind(program, viewset)
        basename = text(program, argument(call, "basename", 2)) or (model.name.lower() if model else "")
        lookup = text(program, class_setting(program, viewset, "lookup_field")) or "pk"
        for at in django.mountings(program, router, module_of(call)):
            found = []
            for action, methods, is_detail, suffix, name in _viewset_actions(program, viewset):
                tail = "/".join(filter(None, [prefix, f"<{lookup}>" * is_detail, suffix]))
                bare = Route(self, (), at.prefix + (tail and tail + slash), "", viewset, (call, *at.layers))
                found.append(_for_action(program, at.named(bare, f"{basename}-{name}"), methods, action))
            yield from django.allowed(program, viewset, found)


def _policy(program: Program, route: Route, name: str) -> list[ast.expr] | None:
    """The classes in force: the action's, the view's, or else those of the settings. None if none are set."""
    as_view = View(route.handler, route.wrappers).as_view
    mapped = [program.classes.lookup(route.view, own) for own, _ in _mappings(route.handler) if route.view]
    written = (
        _decorator_argument(next(filter(None, mapped), route.handler), "action", name, None)
        or (as_view and argument(as_view, name))
        or class_setting(program, route.view, name)
        or (None if route.view else _decorator_argument(route.handler, name, name))
    )
    if written:
        return elements(program, written)
    settings = django.setting(program, "REST_FRAMEWORK", route.handler.path)
    defaults = [
        entry for value in settings for entry in django.dict_entries(value, f"DEFAULT_{name.upper()}")
    ]
    return [element for listed in defaults for element in elements(program, listed)] if defaults else None


def _unauthenticated_status(program: Program, route: Route) -> int | None:
    """The first authenticator decides, and by default that is the session's."""
    overrides = ("get_authenticate_header", "get_authenticators")
    if route.view and any(program.classes.lookup(route.view, name) for name in overrides):
        return None
    authenticators = _policy(program, route, "authentication_classes")
    if not authenticators:
        return 403
    first = authenticators[0]
    own = (
        django.named_by_text(program, first)
        if string_of(first)
        else next(iter(classes_named(program, first)), real_name(first))
    )
    if isinstance(own, Symbol) and program.classes.lookup(own, "authenticate_header"):
        return 401
    names = _base_names(program, own) if isinstance(own, Symbol) else [own.rpartition(".")[2]]
    if any(name in _CHALLENGING for name in names):
        return 401
    return 403 if all(name in _NOT_CHALLENGING for name in names) else None


@memoized
def _is_slash_optional(program: Program, path: str) -> bool:
    """Routers take no argument for that, so projects assign the attribute."""
    modules = modules_serving(program, path, "trailing_slash")
    return any(re.search(r"""\.trailing_slash\s*=\s*r?["']/\?["']""", module.text) for module in modules)


def _for_action(program: Program, bare: Route, methods: tuple[str, ...], action: str) -> Route:
    handler = program.classes.lookup(bare.handler, action) or bare.handler
    return bare._replace(methods=methods, handler=handler, view=bare.handler, action=action)


def _viewset_actions(
    program: Program, viewset: Symbol
) -> Iterator[tuple[str, tuple[str, ...], bool, str, str]]:
    """Each action with its methods, whether it is about one record, the end of its path, and its name."""
    for action, method, is_detail, word in _ACTIONS:
        if program.classes.lookup(viewset, action) or _supplies(program, viewset, word):
            yield action, (method,), is_detail, "", "detail" if is_detail else "list"
    for symbol in (member for cls in program.classes.lineage(viewset) for member in cls.members):
        if _decorator(symbol, "action") and program.classes.lookup(viewset, symbol.name) is symbol:
            methods = methods_in(program, _decorator_argument(symbol, "action", "methods")) or ("GET",)
            is_detail = text(program, _decorator_argument(symbol, "action", "detail", 1)) == "True"
            suffix = string_of(_decorator_argument(symbol, "action", "url_path", 2)) or symbol.name
            name = string_of(_decorator_argument(symbol, "action", "url_name", 3)) or symbol.name.replace(
                "_", "-"
            )
            for action, served in {symbol.name: methods, **_mapped(program, viewset, symbol)}.items():
                yield action, served, is_detail, plain_pattern(suffix), name


def _mapped(program: Program, viewset: Symbol, action: Symbol) -> dict[str, tuple[str, ...]]:
    """The functions that `@action.mapping.delete` and its like add to an action, with their methods."""
    found = {}
    for member in (member for cls in program.classes.lineage(viewset) for member in cls.members):
        if methods := tuple(method for name, method in _mappings(member) if name == action.name):
            found[member.name] = methods
    return found


def _mappings(function: Symbol) -> list[tuple[str, str]]:
    """The action and the method that each of its `mapping` decorators names."""
    is_spelled = not {*function.decorators}.isdisjoint(VERBS)
    written = [dotted(decorator).split(".") for decorator in (decorators_of(function) if is_spelled else ())]
    return [(parts[-3], parts[-1].upper()) for parts in written if parts[1:][-2:-1] == ["mapping"]]


def _supplies(program: Program, view: Symbol, word: str) -> bool:
    return any(
        name == "ModelViewSet"
        or (name == "ReadOnlyModelViewSet" and word in ("List", "Retrieve"))
        or (word in name and name.endswith(("APIView", "ModelMixin")))
        for name in _base_names(program, view)
    )


def _base_names(program: Program, view: Symbol) -> list[str]:
    return [base.rpartition(".")[2] for base in program.classes.outside_bases(view)]


def _decorator_argument(symbol: Symbol, name: str, keyword: str, position: int | None = 0) -> ast.expr | None:
    call = _decorator(symbol, name)
    return call and argument(call, keyword, position)


def _decorator(symbol: Symbol, name: str) -> ast.Call | None:
    is_spelled = not {*symbol.decorators}.isdisjoint(symbol.module.spellings(name))
    calls = [call for call in decorators_of(symbol) if isinstance(call, ast.Call)] if is_spelled else []
    return next((call for call in calls if refers_to(call, f"rest_framework.{name}")), None)


def _model_behind(program: Program, view: Symbol) -> Symbol | None:
    """The model behind a generic view of Django or of the REST framework."""
    written = class_setting(program, view, "model") or class_setting(program, view, "queryset")
    named = (
        cls
        for node in (ast.walk(written) if written else ())
        if isinstance(node, ast.expr) and dotted(node)
        for cls in classes_named(program, node)
    )
    return next(named, None)
