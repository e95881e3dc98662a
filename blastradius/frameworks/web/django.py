"""Django's URL tables, views and settings."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from blastradius.frameworks.web.protocol import ClientRecipe, Grounds, WebFramework
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.url_paths import other_slash, parameters
from blastradius.frameworks.web.url_patterns import plain_pattern, plain_patterns
from blastradius.frameworks.web.views import (
    View,
    expected_methods,
    methods_in,
    served_by,
    view_decorators,
    view_in,
)
from blastradius.semantic.constants import HOLE, text
from blastradius.semantic.definitions import decorators_of, values_given
from blastradius.semantic.inference.values import ModuleValue
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import class_setting, elements, sources_of
from blastradius.semantic.word_search import (
    import_time_calls,
    modules_serving,
    source_containing,
    source_modules,
)
from blastradius.syntax.ancestry import ancestors, module_of
from blastradius.syntax.nodes import argument, passed_values, string_of
from blastradius.syntax.packed_arguments import entries_of, open_ended, packed
from blastradius.syntax.qualified import key_of, real_name, refers_to
from blastradius.syntax.signatures import Arguments
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Binding, Module, Symbol

_BY_REGEX = ("django.re_path", "django.url")
# Of the paths, and of the names, that lead to one route.
_MOST_WAYS = 32
_OF_REDIRECT = ("to", "permanent", "preserve_request")
_ONLY = {"django.require_POST": "POST", "django.require_GET": "GET", "django.require_safe": "GET"}
_EDITING_VIEWS = ("CreateView", "UpdateView", "DeleteView", "FormView", "LoginView", "PasswordChangeView")
_READING_VIEWS = ("TemplateView", "ListView", "DetailView", "RedirectView", *_EDITING_VIEWS)
# A module's `urlpatterns`, a list of entries, or the call that builds a router.
Table = Module | ast.AST
_RESPONSES = {"PermanentRedirect": 301, "Redirect": 302, "BadRequest": 400, "Forbidden": 403, "NotFound": 404}
_RESPONSES |= {"NotAllowed": 405, "Gone": 410, "ServerError": 500, "NotModified": 304}
_IMPLIED = {"redirect": 302, "redirect_to_login": 302, "BadRequest": 400, "ValidationError": 400}
_IMPLIED |= {"PermissionDenied": 403, "Http404": 404, "get_object_or_404": 404, "get_list_or_404": 404}
CLIENT = ClientRecipe(
    "type({})()",
    "self.client",
    imports={"TestCase": "from django.test import TestCase"},
    test_class='class EndpointTests(TestCase):\n    """Each test is rolled back."""',
    body="data={}, content_type='application/json'",
    storage="django",
)


class Django(WebFramework):
    family = "django"
    landmark = "django/urls/conf.py"
    marks: tuple[str, ...] = ("urlpatterns",)
    table_words: tuple[str, ...] = marks
    mount_words: tuple[str, ...] = marks
    settings: tuple[str, ...] = ("MIDDLEWARE", "DATABASES")
    transaction_settings = ("DATABASES",)
    checks: Mapping[str, Grounds] = {"django.redirect_to_login": "login"}
    guarding_bases: Mapping[str, Grounds] = {"django.contrib.auth.views.PasswordChangeView": "login"}
    # The last two are the REST framework's: a view whose base is out of sight may be one of its views.
    request_parts = ("GET", "POST", "FILES", "body", "COOKIES", "headers", "META", "data", "query_params")
    statuses = {f"django.HttpResponse{name}": code for name, code in _RESPONSES.items()}
    statuses |= {f"django.{name}": code for name, code in _IMPLIED.items()} | {".handle_no_permission": 403}
    flagged_statuses = {"permanent": {302: 301}, "preserve_request": {301: 308, 302: 307}}
    json_responses: tuple[str, ...] = ("django.JsonResponse",)
    url_builders: tuple[str, ...] = (
        "django.reverse",
        "django.reverse_lazy",
        "django.redirect",
        "django.resolve_url",
        "django.HttpResponseRedirect",
        "django.HttpResponsePermanentRedirect",
    )
    url_errors = ("NoReverseMatch",)
    client_recipe = CLIENT

    def registered_in(self, program: Program, module: Module) -> Iterator[Route]:
        for entry, view in _views_in(program, module):
            if self.serves(program, view.symbol):
                name = text(program, argument(entry, "name", 3))
                for at in mountings(program, entry, module):
                    path, layers = at.prefix + _pattern_of(program, entry), (entry, *at.layers)
                    bare = Route(self, (), path, "", view.symbol, layers, view.wrappers)
                    yield from self.routes(program, at.named(bare, name))

    def serves(self, program: Program, view: Symbol) -> bool:
        """Whether the view is of this framework's kind."""
        return True

    def routes(self, program: Program, bare: Route) -> Iterator[Route]:
        """An entry of a URL table, with the methods that its view takes."""
        view = bare.handler
        if view.kind == "class":
            supplied = [("GET", "get")] * program.classes.inherits(view, *_READING_VIEWS)
            supplied += [("POST", "post")] * program.classes.inherits(view, *_EDITING_VIEWS)
            yield from allowed(program, view, served_by(program, bare, view, supplied))
            return
        for decorator in (*decorators_of(view), *bare.wrappers):
            # `require_http_methods`, or a decorator of the project's that is given methods in the same way.
            given = passed_values(decorator) if isinstance(decorator, ast.Call) else []
            listed = tuple(method for node in given for method in methods_in(program, node))
            if (only := _ONLY.get(key_of(decorator, _ONLY))) or listed:
                yield bare._replace(methods=(only,) if only else listed)
                return
        yield bare._replace(methods=expected_methods(view), takes_any_method=True)

    def was_unreadable(self, base: Program, route: Route) -> bool:
        entry = route.layers[0]
        table = base.module(module_of(entry).path)
        key = structure_key(argument(entry, "route", 0)), route.handler.name
        return table is not None and key in _unreadable_entries(base, table)

    def interceptors(self, program: Program, route: Route) -> list[Symbol | str]:
        if any(refers_to(node, "django.login_not_required") for node in view_decorators(program, route)):
            return []
        values = setting(program, "MIDDLEWARE", route.handler.path)
        return [named_by_text(program, element) for value in values for element in elements(program, value)]

    def view_arguments(self, program: Program, route: Route) -> Arguments | None:
        return self.url_variables(program, route).after(Arguments((None,)))

    def url_variables(self, program: Program, route: Route) -> Arguments:
        found = Arguments()
        for entry in route.layers:
            if refers_to(entry, "django.path", "django.re_path", "django.url"):
                found = found.after(_captured(program, entry))
            else:  # a router, whose lookups and format suffixes are settings of the view
                found = open_ended(found._replace(keywords=()))
        return found if _is_root(program, module_of(route.layers[-1])) else open_ended(found)

    def lookup_variables(self, program: Program, route: Route) -> list[str]:
        view = route.view
        if not view or route.handler is not view or program.classes.lookup(view, "get_object"):
            return []
        generic = [base for base in program.classes.outside_bases(view) if base.startswith("django.views")]
        if not any(base.endswith((".DetailView", ".UpdateView", ".DeleteView")) for base in generic):
            return []
        return [
            text(program, class_setting(program, view, f"{name}_url_kwarg")) or name
            for name in ("pk", "slug")
        ]

    def url_values(self, call: ast.Call) -> Arguments:
        if refers_to(call, "django.redirect", "django.resolve_url"):
            given = Arguments.of(call, skip=1)
            return given._replace(
                keywords=tuple(pair for pair in given.keywords if pair[0] not in _OF_REDIRECT)
            )
        return packed(call, 2 if refers_to(call, "django.reverse", "django.reverse_lazy") else 1)

    def other_paths(self, program: Program, route: Route) -> list[str]:
        return _spelled_paths(program, route)

    def usual_paths(self, program: Program, route: Route) -> list[str]:
        paths = super().usual_paths(program, route)
        if not route.path.startswith(f"/{HOLE}") or not _may_be_empty(program, route.layers[-1]):
            return paths
        return [path.replace(HOLE, "", path.startswith(f"/{HOLE}")) for path in paths]

    def is_atomic(self, program: Program, route: Route) -> bool:
        if any(refers_to(node, "django.non_atomic_requests") for node in view_decorators(program, route)):
            return False
        return any(
            re.search(r"(?m)^[^#\n]*ATOMIC_REQUESTS\W*[:=,]\s*(?!\s|False)", module.text)
            for module in modules_serving(program, route.handler.path, "ATOMIC_REQUESTS")
        )

    def autocommits(self, program: Program, path: str) -> bool:
        return bool(setting(program, "DATABASES", path) or setting(program, "ROOT_URLCONF", path))


class Mounting(NamedTuple):
    prefix: str = "/"
    # What may stand before a route's name: the instances' namespaces first, then with the applications'.
    namespaces: tuple[str, ...] = ("",)
    layers: tuple[ast.Call, ...] = ()

    def named(self, route: Route, name: str) -> Route:
        """The route with every name that it has here."""
        full, *others = (namespace + name for namespace in self.namespaces)
        return route._replace(name=full, aliases=tuple(others)) if name else route


@memoized
def _spelled_paths(program: Program, route: Route) -> list[str]:
    """The paths that the optional parts and alternatives of the route's regular expressions allow."""
    entries = [layer for layer in route.layers if refers_to(layer, "django.path", *_BY_REGEX)]
    if not any(refers_to(entry, *_BY_REGEX) for entry in entries):
        return []
    paths, known = ["/"], "/"
    for entry in reversed(entries):
        written = text(program, argument(entry, "route", 0))
        ways = plain_patterns(written) if refers_to(entry, *_BY_REGEX) else [written]
        paths = [start + way for start in paths for way in ways][:_MOST_WAYS]
        known += _pattern_of(program, entry)
    paths = [path + route.path.removeprefix(known) for path in paths]  # what a router adds
    if refers_to(route.layers[0], *_BY_REGEX) and not written.endswith(("$", r"\Z")):
        paths += [other_slash(path) for path in paths if not path.endswith("/")]
    return paths


@memoized
def _may_be_empty(program: Program, entry: ast.Call) -> bool:
    """Whether the entry starts with a variable or a setting for which the empty string is written."""
    pattern = argument(entry, "route", 0)
    first = getattr(pattern.values[0], "value", None) if isinstance(pattern, ast.JoinedStr) else pattern
    if not isinstance(first, ast.Name | ast.Attribute):
        return False
    table, name = module_of(entry), real_name(first)
    own = table.symbol(name) if isinstance(first, ast.Name) else None
    values = values_given(own) if own else setting(program, name, table.path)
    return any(string_of(node) == "" for value in values for node in ast.walk(value))


def _captured(program: Program, entry: ast.Call) -> Arguments:
    """What one entry adds to the arguments of a view."""
    written = text(program, argument(entry, "route", 0))
    if refers_to(entry, "django.path"):
        names, unnamed = list(parameters(written)), 0
    else:
        names = re.findall(r"\(\?P<(\w+)>", written)
        unnamed = 0 if names else re.sub(r"\\.|\[[^]]*\]|\(\?", "", written).count("(")
    found = Arguments((None,) * unnamed, tuple((name, None) for name in names))
    if extra := argument(entry, "kwargs", 2):
        found = entries_of(extra).after(found)
    return open_ended(found) if HOLE in written else found


@memoized
def _is_root(program: Program, table: Module) -> bool:
    """Whether no table that is out of sight can put a prefix before this one."""
    roots = [text(program, value) for value in setting(program, "ROOT_URLCONF", table.path)]
    tables = (module for module in source_modules(program, "urlpatterns") if module.symbol("urlpatterns"))
    is_only = not roots and list(tables) == [table]
    return is_only or program.layout.module_name(table.path) in roots


def _entries_in(module: Module) -> list[ast.Call]:
    calls = import_time_calls(module, "path", "re_path", "url") if "urlpatterns" in module.text else []
    return [call for call in calls if argument(call, "view", 1)]


@memoized
def _views_in(program: Program, table: Module) -> list[tuple[ast.Call, View]]:
    entries = [entry for entry in _entries_in(table) if not _included(entry)[0]]
    return [(entry, view) for entry in entries if (view := view_in(program, argument(entry, "view", 1)))]


@memoized
def _unreadable_entries(program: Program, table: Module) -> set[object]:
    unread = {*_entries_in(table)} - {entry for entry, _ in _views_in(program, table)}
    return {
        (structure_key(argument(entry, "route", 0)), real_name(argument(entry, "view", 1)))
        for entry in unread
    }


def named_by_text(program: Program, node: ast.expr) -> Symbol | str:
    """The definition behind a dotted path of the settings, or the path itself if that leads outside."""
    name = text(program, node)
    found, rest = program.names.dotted_path(name, module_of(node).path)
    return found[0].symbol if found and not rest and isinstance(found[0], Binding) else name


def mountings(
    program: Program, node: ast.AST, home: Module, below: tuple[ast.Call, ...] = ()
) -> list[Mounting]:
    """Every place at which `include` puts an entry or a router. Without one, it is at the root."""
    inclusions = _inclusions(program, home.path if program.layout.is_test(home.path) else "")
    around: list[Table] = [node, *(above for _, above in ancestors(node)), home]
    table = next((module for module in around if module in inclusions), None)
    found = []
    for entry in inclusions[table] if table else ():
        own = [f"{name}:" for name in _namespaces(program, entry, table)] or [""]
        for outer in (
            mountings(program, entry, module_of(entry), (*below, entry)) if entry not in below else ()
        ):
            prefix = outer.prefix + _pattern_of(program, entry)
            namespaces = tuple(above + name for above in outer.namespaces for name in own)
            found.append(Mounting(prefix, namespaces[:_MOST_WAYS], (entry, *outer.layers)))
    return found or [Mounting()]


def allowed(program: Program, view: Symbol, served: Iterable[Route]) -> Iterator[Route]:
    """The routes that the view's `http_method_names` leave."""
    listed = methods_in(program, class_setting(program, view, "http_method_names"))
    return (route for route in served if not listed or route.methods[0] in listed)


@memoized
def setting(program: Program, name: str, user: str) -> list[ast.expr]:
    """Every value that a settings module outside the tests gives to the name, for code in the file `user`."""
    modules = modules_serving(program, user, name)
    return [value for module in modules if (symbol := module.symbol(name)) for value in values_given(symbol)]


def dict_entries(node: ast.AST, key: str) -> list[ast.expr]:
    """The values under this key in a dictionary display, at any depth."""
    displays = [inner for inner in ast.walk(node) if isinstance(inner, ast.Dict)]
    return [
        value
        for display in displays
        for name, value in zip(display.keys, display.values, strict=True)
        if string_of(name) == key
    ]


@memoized
def _inclusions(program: Program, test_path: str) -> dict[Table, list[ast.Call]]:
    """A table of the tests is looked for in its own file only."""
    paths = source_containing(program, "urlpatterns") & source_containing(program, "include", "urls")
    found: dict[Table, list[ast.Call]] = {}
    for module in program.files.modules([test_path] if test_path else sorted(paths)):
        for entry in _entries_in(module) if "include" in module.text else ():
            for table in _tables_in(program, _included(entry)[0]):
                found.setdefault(table, []).append(entry)
    return found


def _included(entry: ast.Call) -> tuple[ast.expr | None, ast.expr | None, ast.expr | None]:
    """What the entry includes, and the namespaces that it gives to the instance and to the application."""
    call = argument(entry, "view", 1)
    if not isinstance(call, ast.Call) or not refers_to(call, "django.include"):
        return None, None, None
    table, namespace = argument(call, "arg", 0), argument(call, "namespace", 1)
    if isinstance(table, ast.Tuple) and len(table.elts) == 2:
        return table.elts[0], namespace, table.elts[1]
    return table, namespace, None


def _tables_in(program: Program, node: ast.expr | None, depth: int = 4) -> list[Table]:
    found: list[Table] = []
    for origin in sources_of(program, node) if node and depth else ():
        if isinstance(origin, ast.List | ast.Tuple):
            found.append(origin)
        elif isinstance(origin, ast.BinOp):
            found += _tables_in(program, origin.left, depth - 1) + _tables_in(
                program, origin.right, depth - 1
            )
        elif name := string_of(origin):
            found += _modules(program, program.layout.find(name, module_of(origin).path))
        elif modules := _modules(program, program.values(origin, 1)):
            found += modules
        elif isinstance(origin, ast.Attribute) and origin.attr == "urls":
            found += elements(program, origin.value)
    return found


def _modules(program: Program, values: tuple[object, ...]) -> list[Table]:
    return [
        module
        for value in values
        if isinstance(value, ModuleValue) and (module := program.module(value.path))
    ]


def _namespaces(program: Program, entry: ast.Call, table: Table | None) -> list[str]:
    """The instance's, then the application's. A module's own `app_name` comes before the entry's."""
    _, instance, application = _included(entry)
    if app_name := table.symbol("app_name") if isinstance(table, Module) else None:
        application = next(iter(values_given(app_name)), application)
    return list(dict.fromkeys(filter(None, (text(program, instance), text(program, application)))))


def _pattern_of(program: Program, entry: ast.Call) -> str:
    written = text(program, argument(entry, "route", 0))
    return plain_pattern(written) if refers_to(entry, *_BY_REGEX) else written
