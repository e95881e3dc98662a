"""Django's URL tables, views and settings."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.frameworks.web.route_record import METHODS, WRITE_METHODS, Route
from blastradius.frameworks.web.views import View, methods_in, served_by
from blastradius.semantic.constants import HOLE, text
from blastradius.semantic.definitions import decorators_of, values_given
from blastradius.semantic.inference.values import ModuleValue
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import class_setting, elements, sources_of
from blastradius.semantic.word_search import import_time_calls, source_containing, source_modules
from blastradius.syntax.ancestry import ancestors, module_of, nodes_in
from blastradius.syntax.nodes import argument, dotted, last_name, string_of
from blastradius.syntax.symbols import Module, Symbol

ENTRIES = ("path", "re_path", "url")
_ONLY = {"require_POST": ("POST",), "require_GET": ("GET",), "require_safe": ("GET",)}
_EDITING_VIEWS = ("CreateView", "UpdateView", "DeleteView", "FormView", "LoginView", "PasswordChangeView")
_READING_VIEWS = ("TemplateView", "ListView", "DetailView", "RedirectView", *_EDITING_VIEWS)
# A module's `urlpatterns`, a list of entries, or the call that builds a router.
Table = Module | ast.AST
TABLE_WORDS = ("urlpatterns", "DefaultRouter", "SimpleRouter")


class Mounting(NamedTuple):
    prefix: str = "/"
    namespace: str = ""
    layers: tuple[ast.Call, ...] = ()


def entries_in(module: Module) -> list[ast.Call]:
    return [call for call in import_time_calls(module, *ENTRIES) if argument(call, "view", 1)]


def plain_pattern(regex: str) -> str:
    """A regular expression in the notation of `path`, as far as that goes."""
    plain = regex.removeprefix("^").removesuffix("$").removesuffix("\\Z").replace("/?", "/")
    plain = re.sub(r"\((?:\?P<(\w+)>)?((?:[^()]|\([^()]*\))*)\)", _parameter, plain)
    return re.sub(r"\\([-./])", r"\1", re.sub(r"\.[*+]|[^/]*[\[?*+|][^/]*", HOLE, plain))


def _parameter(group: re.Match[str]) -> str:
    kind = {r"\d+": "int:", "[0-9]+": "int:", ".*": "path:", ".+": "path:"}.get(group[2], "")
    return f"<{kind}{group[1] or 'value'}>"


def mountings(
    program: Program, node: ast.AST, home: Module, below: tuple[ast.Call, ...] = ()
) -> list[Mounting]:
    """Every place at which `include` puts an entry or a router. Without one, it is at the root."""
    inclusions = _inclusions(program, home.path if program.layout.is_test(home.path) else "")
    around: list[Table] = [node, *(above for _, above in ancestors(node)), home]
    table = next((module for module in around if module in inclusions), None)
    found = []
    for entry in inclusions[table] if table else ():
        own = _namespace(program, entry, table)
        for outer in (
            mountings(program, entry, module_of(entry), (*below, entry)) if entry not in below else ()
        ):
            prefix = outer.prefix + _pattern_of(program, entry)
            found.append(Mounting(prefix, outer.namespace + (own and f"{own}:"), (entry, *outer.layers)))
    return found or [Mounting()]


def bare_routes(program: Program, entry: ast.Call, view: View) -> Iterator[Route]:
    """The entry at each of its places, before the view says which methods it takes."""
    name = text(program, argument(entry, "name", 3))
    for at in mountings(program, entry, module_of(entry)):
        path = at.prefix + _pattern_of(program, entry)
        yield Route(
            "django", (), path, name and at.namespace + name, view.symbol, (entry, *at.layers), view.wrappers
        )


def routes(program: Program, bare: Route) -> Iterator[Route]:
    view = bare.handler
    if view.kind == "class":
        supplied = [("GET", "get")] * program.classes.inherits(view, *_READING_VIEWS)
        supplied += [("POST", "post")] * program.classes.inherits(view, *_EDITING_VIEWS)
        yield from allowed(program, view, served_by(program, bare, view, supplied))
        return
    for decorator in (*decorators_of(view), *bare.wrappers):
        name = last_name(decorator)
        # `require_http_methods`, or a decorator of the project's that is given methods in the same way.
        given = (
            [*decorator.args, argument(decorator, "request_method_list")]
            if isinstance(decorator, ast.Call)
            else []
        )
        if listed := _ONLY.get(name) or tuple(
            method for node in given for method in methods_in(program, node)
        ):
            yield bare._replace(methods=listed)
            return
    yield bare._replace(methods=_expected_methods(view), takes_any_method=True)


def allowed(program: Program, view: Symbol, served: Iterator[Route]) -> Iterator[Route]:
    listed = methods_in(program, class_setting(program, view, "http_method_names"))
    return (route for route in served if not listed or route.methods[0] in listed)


@memoized
def setting(program: Program, name: str, user: str) -> list[ast.expr]:
    """Every value that a settings module outside the tests gives to the name, for code in the file `user`."""
    modules = [
        module for module in source_modules(program, name) if not program.layout.are_apart(module.path, user)
    ]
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


def _expected_methods(view: Symbol) -> tuple[str, ...]:
    tests = [
        comparison
        for comparison in nodes_in(view, ast.Compare)
        if dotted(comparison.left).endswith(".method")
    ]
    compared = {string_of(node) for test in tests for node in ast.walk(test)}
    if not compared & {*WRITE_METHODS} and any(
        attribute.attr in ("POST", "FILES") or dotted(attribute) == "request.body"
        for attribute in nodes_in(view, ast.Attribute)
    ):
        compared.add("POST")
    only_refuses = tests and all(isinstance(test.ops[0], ast.NotEq | ast.NotIn) for test in tests)
    if only_refuses or (compared and not tests):
        return tuple(method for method in METHODS if method in compared) or ("GET",)
    return tuple(method for method in METHODS if method in compared or method == "GET")


@memoized
def _inclusions(program: Program, test_path: str) -> dict[Table, list[ast.Call]]:
    """A table of the tests is looked for in its own file only."""
    paths = source_containing(program, "urlpatterns") & source_containing(program, "include", "urls")
    found: dict[Table, list[ast.Call]] = {}
    for module in program.files.modules([test_path] if test_path else sorted(paths)):
        for entry in entries_in(module) if "include" in module.text else ():
            for table in _tables_in(program, _included(entry)[0]):
                found.setdefault(table, []).append(entry)
    return found


def _included(entry: ast.Call) -> tuple[ast.expr | None, ast.expr | None]:
    """What the entry includes, and under which namespace."""
    call = argument(entry, "view", 1)
    if not isinstance(call, ast.Call) or last_name(call) != "include":
        return None, None
    table, namespace = argument(call, "arg", 0), argument(call, "namespace", 1)
    if isinstance(table, ast.Tuple) and len(table.elts) == 2:
        return table.elts[0], namespace or table.elts[1]
    return table, namespace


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


def _namespace(program: Program, entry: ast.Call, table: Table | None) -> str:
    app_name = table.symbol("app_name") if isinstance(table, Module) else None
    return text(
        program, _included(entry)[1] or (next(iter(values_given(app_name)), None) if app_name else None)
    )


def _pattern_of(program: Program, entry: ast.Call) -> str:
    written = text(program, argument(entry, "route", 0))
    return written if last_name(entry) == "path" else plain_pattern(written)
