"""Makes up a request for a route that no test calls."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from blastradius.execution.synth.request_fixtures import RequestFixture, request_in
from blastradius.execution.synth.surroundings import Surroundings
from blastradius.frameworks.web.protocol import ClientRecipe
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.url_paths import outline
from blastradius.semantic.constants import HOLE
from blastradius.semantic.program import Program
from blastradius.syntax.nodes import last_name, string_of
from blastradius.syntax.symbols import Symbol

_NUMBER_NAME = re.compile(r"(^|_)(id|amount|quantity|qty|count|price|total|cents|number|age|size)$")
_BY_ANNOTATION = {
    "int": 1,
    "float": 1,
    "decimal": 1,
    "bool": True,
    "list": [],
    "dict": {},
    "date": "2030-01-02",
}


def request_arguments(route: Route, recipe: ClientRecipe, program: Program) -> str:
    """Each part of the path is 1, and the body has the keys that the handler reads or its schema declares."""
    address = repr(outline(route.path).replace(HOLE, "1"))
    body = dict(_fields(route.handler, program))
    if not body:
        return address
    text = ast.unparse(route.handler.function) if route.handler.function else ""
    if "request.form" in text or "request.POST" in text:
        return f"{address}, data={body!r}"
    return f"{address}, {recipe.body.format(body)}"


def bare_fixtures(
    method: str, arguments: str, recipe: ClientRecipe, program: Program
) -> Iterator[RequestFixture]:
    """Through a client of our own making, for a project whose tests have none."""
    if recipe.test_class:
        request = request_in(f"{recipe.client}.{method}({arguments})")
        yield RequestFixture(
            request, (), Surroundings(recipe.imports, "def {name}(self):", (), recipe.test_class)
        )
        return
    for maker in (maker for name in recipe.applications for maker in _applications(name, program)):
        client = recipe.client.format(maker.name + "()" * (maker.kind == "function"))
        imports = {maker.name: f"from {program.layout.module_name(maker.path)} import {maker.name}"}
        yield RequestFixture(
            request_in(f"client.{method}({arguments})"), (f"client = {client}",), Surroundings(imports)
        )


def _applications(class_name: str, program: Program) -> Iterator[Symbol]:
    """The module's variable or the factory that holds the application."""
    paths = sorted(path for path in program.files.containing(class_name) if not program.layout.is_test(path))
    for module in program.files.modules(paths):
        for symbol in module.scope.members:
            text = "\n".join(module.lines[symbol.line - 1 : symbol.end_line])
            if symbol.kind in ("variable", "function") and re.search(rf"\b{class_name}\(", text):
                yield symbol


def _fields(handler: Symbol, program: Program) -> Iterator[tuple[str, object]]:
    for node in ast.walk(handler.function) if handler.function else ():
        match node:
            case ast.Subscript(slice=key, ctx=ast.Load()) | ast.Call(ast.Attribute(attr="get"), [key, *_]):
                name = string_of(key)
                if name and name.isidentifier():
                    yield name, _example(name, "")
            case ast.arg(annotation=ast.Name() | ast.Attribute() as annotation):
                yield from _declared(annotation, program)


def _declared(annotation: ast.expr, program: Program) -> Iterator[tuple[str, object]]:
    for schema in program.named(annotation):
        is_user = "user" in last_name(annotation).lower() and "create" not in last_name(annotation).lower()
        for member in schema.members if schema.kind == "class" and not is_user else ():
            declared = schema.module.lines[member.line - 1].partition(":")[2]
            if member.kind == "variable" and declared:
                yield member.name, _example(member.name, declared.partition("=")[0].lower())


def _example(name: str, annotation: str) -> object:
    if "email" in name:
        return "someone@example.com"
    for word, value in sorted(_BY_ANNOTATION.items(), key=lambda entry: entry[0] not in ("list", "dict")):
        if word in annotation:
            return value
    return 1 if not annotation and _NUMBER_NAME.search(name) else "example"
