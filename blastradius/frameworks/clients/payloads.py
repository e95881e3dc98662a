"""The keys that a route answers with and those that it takes, from its models, serializers and dicts."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.frameworks.clients.serializers import is_serializer, serializer_fields
from blastradius.frameworks.records import record_of
from blastradius.frameworks.web.json_responses import answer_shapes
from blastradius.frameworks.web.route_record import Route
from blastradius.semantic.definitions import classes_named, declaration, source_of
from blastradius.semantic.inference.type_hints import arguments_of, unquoted
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.shapes.returns import shapes_of
from blastradius.semantic.shapes.shape import Shape
from blastradius.semantic.sources import class_setting, sources_of
from blastradius.syntax.ancestry import ancestors, nodes_in, parent
from blastradius.syntax.nodes import argument, dotted, passed_values, string_of, uncalled
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.signatures import Signature
from blastradius.syntax.symbols import Symbol

# In a path of keys, any element of a list.
ELEMENT = "[]"
_LISTS = ("list", "List", "Sequence", "set", "Set")
_BODIES = ("json", "get_json", "form", "POST", "data", "post", "body")
_DUMPS = ("dict", "json", "model_dump", "model_dump_json")
_BRANCHES = (ast.If, ast.IfExp, ast.BoolOp, ast.Try, ast.For, ast.Match)
_GENERIC_ACTIONS = ("list", "retrieve", "create", "update", "partial_update")


class Body(NamedTuple):
    known: frozenset[str]
    required: frozenset[str]
    # Whether no other key has an effect. A handler may read more of a dict than we see.
    is_closed: bool = True
    forbids_others: bool = False


@memoized
def answer_keys(program: Program, route: Route, path: tuple[str, ...]) -> frozenset[str] | None:
    """The keys of the object at this path in the answers that are no error; None unless all are known."""
    shapes = [
        _opened(program, shape) for whole in _answers(program, route) for shape in _undumped(program, whole)
    ]
    for key in path:
        shapes = [_opened(program, part) for shape in shapes for part in _parts(program, shape, key)]
        shapes = [shape for shape in shapes if shape.kind != "none"]
    if not shapes or any(shape.keys is None for shape in shapes):
        return None
    return frozenset(key for shape in shapes for key in shape.keys or ())


@memoized
def body_of(program: Program, route: Route) -> Body | None:
    """What the route takes from a request's body, if that can be told."""
    function = route.handler.function
    if function and route.framework.validates_by_annotation:
        params = Signature.of(function).params
        written = [param for param in params if not route.framework.dependency_of(program, param)]
        shapes = [
            shape for param in written if param.annotation for shape in _hinted(program, param.annotation)
        ]
        records = [record for shape in shapes if shape.cls and (record := record_of(program, shape.cls))]
        if records:
            is_embedded = len(records) > 1 or any(real_name(param.default) == "Body" for param in params)
            if is_embedded or records[0].fills_gaps or not records[0].is_plain:
                return None
            fields = [field.param for field in records[0].fields.values() if field.param]
            required = frozenset(field.name for field in fields if not field.default)
            known, extra = frozenset(field.name for field in fields), records[0].extra
            return Body(
                known, required, extra != "allow", extra == "forbid" and records[0].style == "pydantic"
            )
    if found := _validating_serializer(program, route):
        declared = serializer_fields(program, found[0])
        required = frozenset(name for name, field in (declared or {}).items() if field.is_required)
        return None if declared is None else Body(frozenset(declared), frozenset() if found[1] else required)
    reads = list(body_reads(program, route.handler)) if function else []
    required = frozenset(key for key, _ in reads) - {key for key, is_needed in reads if not is_needed}
    return Body(frozenset(key for key, _ in reads), required, is_closed=False) if reads else None


def may_read(program: Program, handler: Symbol, key: str) -> bool:
    """Whether the handler spells the key, or a function that it hands the body to does."""
    helpers = [
        callee.symbol
        for call in nodes_in(handler, ast.Call)
        if any(is_body(source) for value in passed_values(call) for source in sources_of(program, value))
        for callee in program.callees(call)
    ]
    spelled = re.compile(rf"""["']{re.escape(key)}["']""")
    return any(spelled.search(source_of(reader)) for reader in (handler, *helpers))


def _answers(program: Program, route: Route) -> list[Shape]:
    if function := route.handler.function:
        hint = argument(route.layers[0], "response_model") or function.returns
        hinted = _hinted(program, hint) if hint and route.framework.validates_by_annotation else []
        is_declared = any(shape.cls or shape.rows for shape in hinted)
        if is_declared:
            return hinted
        return [shape for shape in answer_shapes(program, route) if string_of(shape.node) != ""]
    cls = _own_serializer(program, route)
    if cls is None or cls.node is None or route.action not in _GENERIC_ACTIONS:
        return []
    one = Shape("instance", cls.node, cls=cls)
    return [Shape("list", cls.node, rows=(one,)) if route.action == "list" else one]


def _undumped(program: Program, shape: Shape) -> list[Shape]:
    """What `json.dumps` is given, where the handler writes the JSON itself."""
    node = shape.node
    if isinstance(node, ast.Call) and node.args and real_name(node).endswith("Response"):
        node = sources_of(program, node.args[0])[0]
    is_dumped = isinstance(node, ast.Call) and refers_to(node, "json.dumps")
    given = argument(node, "obj", 0) if isinstance(node, ast.Call) and is_dumped else None
    return shapes_of(program, given) if given else [shape]


def _own_serializer(program: Program, route: Route) -> Symbol | None:
    """That of a generic view, unless the view chooses one for each request."""
    view = route.view
    if view is None or any(program.classes.lookup(view, f"get_serializer{end}") for end in ("", "_class")):
        return None
    written = class_setting(program, view, "serializer_class")
    return next(iter(classes_named(program, written)), None) if written else None


def _opened(program: Program, shape: Shape) -> Shape:
    """With the keys of an instance of a model or a serializer."""
    node = shape.node
    if isinstance(node, ast.Attribute) and node.attr == "data":
        made = sources_of(program, node.value)
        shape = _serialized(program, made[0]) if len(made) == 1 else shape
    elif isinstance(node, ast.Call) and (dumped := _dumped_model(program, node)):
        shape = Shape("instance", node, cls=dumped)
    cls = shape.cls
    if cls and is_serializer(program, cls):
        fields = serializer_fields(program, cls)
        is_known = fields is not None and not program.classes.lookup(cls, "to_representation")
        return shape._replace(
            keys={key: one.call for key, one in (fields or {}).items()} if is_known else None
        )
    record = record_of(program, cls) if cls else None
    if cls is None or record is None:
        return shape
    members = [member for owner in program.classes.lineage(cls) for member in owner.members]
    if (
        not record.is_plain
        or record.extra == "allow"
        or any("model_serializer" in one.decorators for one in members)
    ):
        return shape
    found: dict[str, ast.expr | None] = {
        one.name: None for one in members if "computed_field" in one.decorators
    }
    for name, field in record.fields.items():
        found[field.dumped_as or name] = declaration(field.symbol)[1]
    return shape._replace(keys=found)


def _dumped_model(program: Program, call: ast.Call) -> Symbol | None:
    """The class in `Model(...)`, also behind `.model_dump()` or `json.loads(....json())`."""
    inner = call.args[0] if refers_to(call, "json.loads") and call.args else call
    if isinstance(inner, ast.Call) and isinstance(inner.func, ast.Attribute) and inner.func.attr in _DUMPS:
        inner = sources_of(program, inner.func.value)[0]
    classes = classes_named(program, inner.func) if isinstance(inner, ast.Call) else []
    return next((cls for cls in classes if record_of(program, cls)), None)


def _serialized(program: Program, call: ast.expr) -> Shape:
    classes = [cls for cls in classes_named(program, uncalled(call)) if is_serializer(program, cls)]
    if len(classes) != 1 or not isinstance(call, ast.Call):
        return Shape("unknown", call)
    one = Shape("instance", call, cls=classes[0])
    return Shape("list", call, rows=(one,)) if argument(call, "many") else one


def _parts(program: Program, shape: Shape, key: str) -> list[Shape]:
    unknown = [Shape("unknown", shape.node)]
    if key == ELEMENT:
        elements = [part for element in shape.elements for part in shapes_of(program, element)]
        return [*shape.rows, *elements] or unknown
    if key == "results" and shape.rows:  # a list that a paginator has wrapped
        return [shape]
    if shape.keys is not None and key not in shape.keys:
        return []
    value = (shape.keys or {}).get(key)
    if value is None:
        return unknown
    if shape.cls and not is_serializer(program, shape.cls):
        return _hinted(program, value)
    return [_serialized(program, value)] if shape.cls else shapes_of(program, value) or unknown


def _hinted(program: Program, hint: ast.expr) -> list[Shape]:
    hint = unquoted(hint)
    inner = [hint.left, hint.right] if isinstance(hint, ast.BinOp) else []
    if isinstance(hint, ast.Subscript):
        name, inner = real_name(hint.value), arguments_of(hint)
        if name in _LISTS:
            return [Shape("list", hint, rows=tuple(_hinted(program, inner[0])))]
        inner = inner[:1] if name == "Annotated" else inner if name in ("Optional", "Union") else []
    if inner:
        return [shape for part in inner for shape in _hinted(program, part)]
    if isinstance(hint, ast.Constant) and hint.value is None:
        return []
    records = [cls for cls in classes_named(program, hint) if record_of(program, cls)]
    return [Shape("instance", hint, cls=cls) for cls in records] or [Shape("unknown", hint)]


def _validating_serializer(program: Program, route: Route) -> tuple[Symbol, bool] | None:
    """The serializer that is given the request's data, and whether it takes a part of its fields."""
    if route.handler.kind == "class":
        cls = _own_serializer(program, route)
        return (cls, route.action == "partial_update") if cls else None
    for call in nodes_in(route.handler, ast.Call):
        if dotted(argument(call, "data") or call).endswith("request.data"):
            is_own = real_name(call) in ("get_serializer", "serializer_class")
            cls = (
                _own_serializer(program, route)
                if is_own
                else next(iter(classes_named(program, call.func)), None)
            )
            if cls and is_serializer(program, cls):
                return cls, argument(call, "partial") is not None
    return None


def body_reads(
    program: Program, handler: Symbol, parts: tuple[str, ...] = _BODIES
) -> Iterator[tuple[str, bool]]:
    """Each key that the handler looks up in the body, and whether it surely fails without it."""
    for constant in nodes_in(handler, ast.Constant):
        key, above = string_of(constant), parent(constant)
        holder: ast.expr | None = None
        if isinstance(above, ast.Subscript) and isinstance(above.ctx, ast.Load):
            holder = above.value
        elif isinstance(above, ast.Call) and isinstance(above.func, ast.Attribute):
            is_lookup = above.func.attr in ("get", "getlist", "pop") and above.args[:1] == [constant]
            holder = above.func.value if is_lookup else None
        elif isinstance(above, ast.Compare):
            holder = above.comparators[0]
        if key and holder and any(is_body(source, parts) for source in sources_of(program, holder)):
            branches = [node for _, node in ancestors(constant) if isinstance(node, _BRANCHES)]
            is_sure = all(
                isinstance(node, ast.If) and ".method" in ast.unparse(node.test) for node in branches
            )
            yield key, isinstance(above, ast.Subscript) and is_sure


def is_body(node: ast.expr, parts: tuple[str, ...] = _BODIES) -> bool:
    """Whether the expression is one of these parts of the request, also once decoded."""
    if isinstance(node, ast.Await):
        return is_body(node.value, parts)
    if isinstance(node, ast.BoolOp):
        return is_body(node.values[0], parts)
    if isinstance(node, ast.Call) and real_name(node) == "loads" and node.args:
        return is_body(node.args[0], parts)
    part = uncalled(node)
    if isinstance(part, ast.Attribute) and part.attr in ("to_dict", "decode"):
        return is_body(part.value, parts)
    return isinstance(part, ast.Attribute) and part.attr in parts and real_name(part.value) == "request"
