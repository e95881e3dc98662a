"""The JSON that a route's handler answers with, and where a client reads it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from blastradius.frameworks.web.requests import requests_to
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.statuses import error_status
from blastradius.frameworks.web.supported import FRAMEWORKS
from blastradius.semantic.definitions import classes_named, results, source_of
from blastradius.semantic.program import Program
from blastradius.semantic.shapes.results import result_uses
from blastradius.semantic.shapes.returns import returned_shapes, shapes_of
from blastradius.semantic.shapes.shape import Shape
from blastradius.syntax.ancestry import call_of, in_annotation
from blastradius.syntax.nodes import argument
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.symbols import Symbol

_ENVELOPES = [key for framework in FRAMEWORKS for key in framework.json_responses]


def answer_shapes(program: Program, route: Route) -> list[Shape]:
    """Of the answers that are no error."""
    if model := argument(route.layers[0], "response_model"):
        return _declared(program, model)
    returns = route.handler.function.returns if route.handler.function else None
    if returns and route.framework.validates_by_annotation:
        if lists := [shape for shape in _declared(program, returns) if any(row.keys for row in shape.rows)]:
            return lists
    shapes = returned_shapes(program, route.handler)
    # An annotation such as `HttpResponse` would stand in for the very calls that hold the JSON.
    is_vague = any(shape.kind == "unknown" and shape.node is returns for shape in shapes)
    if returns and is_vague and not classes_named(program, returns):
        shapes = [shape for result in results(route.handler) for shape in shapes_of(program, result)]
    return [form for shape in shapes for form in _opened(program, shape)]


def answer_reads(program: Program, route: Route) -> Iterator[ast.expr]:
    """Each `response.json()` and the like, of the requests that reach the route."""
    for request in requests_to(program, route):
        for use in result_uses(request.call, through_await=True) if request.is_sent else ():
            if (
                use.is_sole
                and isinstance(use.by, ast.Attribute)
                and use.by.attr in route.framework.body_readers
            ):
                yield call_of(use.by) or use.by


def _declared(program: Program, model: ast.expr) -> list[Shape]:
    if isinstance(model, ast.Subscript) and refers_to(
        model, "builtins.list", "typing.List", "typing.Sequence", "collections.Sequence"
    ):
        return [Shape("list", model, rows=tuple(_declared(program, model.slice)))]
    classes = classes_named(program, model)
    return [_serialized(program, Shape("instance", model, cls=cls)) for cls in classes]


def _opened(program: Program, shape: Shape) -> list[Shape]:
    node = shape.node
    if error_status(node) or shape.kind == "none":
        return []
    inner = shape.items[0] if shape.items and not shape.cls else None
    if isinstance(node, ast.Call) and refers_to(node, *_ENVELOPES):
        inner = argument(node, "content", 0) or argument(node, "data")
        keys: dict[str, ast.expr | None] = {keyword.arg or "": keyword.value for keyword in node.keywords}
        if refers_to(node, "flask.jsonify") and not node.args and "" not in keys:
            return [Shape("dict", node, keys=keys)]
    if inner:
        return [form for part in shapes_of(program, inner) for form in _opened(program, part)]
    return [shape if shape.kind in ("dict", "list") else _serialized(program, shape)]


def _serialized(program: Program, shape: Shape) -> Shape:
    classes = program.classes
    named = (
        program.named(shape.node) if isinstance(shape.node, ast.Name) and in_annotation(shape.node) else []
    )
    cls = shape.cls or next((symbol for symbol in named if symbol.kind == "class"), None)
    if cls is None or not (classes.inherits(cls, "BaseModel", "SQLModel") or "dataclass" in cls.decorators):
        return Shape("unknown", shape.node)
    members = [member for ancestor in classes.lineage(cls) for member in ancestor.members]
    keys = None if any(map(_may_rename, members)) else dict.fromkeys(member.name for member in members)
    return Shape("dict", shape.node, keys=keys)


def _may_rename(member: Symbol) -> bool:
    source = source_of(member)
    return "model_serializer" in member.decorators or "alias" in source or "extra" in source
