"""The outward form of a value: a view of the evaluator's values that keeps the node which made each."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from blastradius.semantic.inference.nullness import admits_none, may_find_nothing
from blastradius.semantic.inference.type_hints import arguments_of, unquoted
from blastradius.semantic.inference.values import NONE, External, Value
from blastradius.semantic.inference.values import Literal as Written
from blastradius.semantic.program import Program
from blastradius.syntax.nodes import is_none, unsubscripted
from blastradius.syntax.qualified import key_of, keys_in, qualified_name, refers_to
from blastradius.syntax.symbols import Symbol

Kind = Literal[
    "none",
    "bool",
    "number",
    "str",
    "bytes",
    "tuple",
    "list",
    "set",
    "dict",
    "iterator",
    "instance",
    "unknown",
]
CONTAINERS = ("tuple", "list", "set", "dict", "iterator")


class Shape(NamedTuple):
    """One form that a value can have. Its parts are expressions or annotations, for `shapes_of`."""

    kind: Kind
    # What makes it so: an expression, an annotation, a bare `return`, or a function that runs off its end.
    node: ast.AST
    # For a tuple of known length.
    items: tuple[ast.expr, ...] | None = None
    # For a dict that can have no other keys than these.
    keys: Mapping[str, ast.expr | None] | None = None
    # What iteration gives, as far as it is known.
    elements: tuple[ast.expr, ...] = ()
    # For an instance or a named tuple.
    cls: Symbol | None = None
    # For a list whose elements no expression shows, such as serialized models.
    rows: tuple[Shape, ...] = ()

    @property
    def outline(self) -> tuple[object, ...]:
        """Equal for shapes that look the same from outside, in either revision."""
        length = None if self.items is None else len(self.items)
        return self.kind, length, self.keys and tuple(sorted(self.keys)), self.cls and self.cls.name

    def described(self) -> str:
        if self.items is not None:
            return f"a tuple of {len(self.items)}"
        if self.cls:
            return f"an instance of {self.cls.name}"
        return {"none": "None", "bytes": "bytes", "iterator": "an iterator"}.get(self.kind, f"a {self.kind}")


def without_none(shapes: Iterable[Shape]) -> list[Shape]:
    """The shapes that remain after a check for None."""
    return [shape for shape in shapes if shape.kind != "none"]


def has_none(shapes: Iterable[Shape]) -> bool:
    """Whether None is among the shapes."""
    return any(shape.kind == "none" for shape in shapes)


_OF_CONSTANT: dict[type, Kind] = {type(...): "unknown", bool: "bool", str: "str", bytes: "bytes"}
_OF_TYPE: dict[str, Kind] = {
    key: kind
    for kind in ("bool", "str", "bytes", "tuple", "list", "set", "dict")
    for key in (f"builtins.{kind}", f"typing.{kind.title()}")
}
_OF_TYPE |= dict.fromkeys(keys_in("builtins", "int float"), "number")
_OF_CALL: dict[str, Kind] = {**_OF_TYPE, "builtins.sorted": "list", "builtins.repr": "str"}
_OF_CALL |= dict.fromkeys(keys_in("builtins", "len round"), "number")
_OF_CALL |= dict.fromkeys(keys_in("builtins", "any all"), "bool")
_OF_CALL |= dict.fromkeys(keys_in("builtins", "map filter zip iter reversed enumerate"), "iterator")
_OF_DISPLAY: dict[type, Kind] = {ast.List: "list", ast.ListComp: "list", ast.Set: "set", ast.SetComp: "set"}
_OF_DISPLAY |= {ast.GeneratorExp: "iterator", ast.DictComp: "dict", ast.JoinedStr: "str", ast.Tuple: "tuple"}
# What the evaluator can tell from the expression alone.
EVIDENT = (ast.Constant, ast.Compare, ast.UnaryOp, *_OF_DISPLAY)


def shape_of(value: Value, node: ast.expr) -> Shape:
    """One of the evaluator's values for the node, as a shape."""
    if isinstance(value, External):
        return Shape(_OF_CALL.get(value.name.removesuffix("()"), "unknown"), node)
    if not isinstance(value, Written):
        return Shape("none" if value is NONE else "unknown", node)
    if isinstance(written := value.node, ast.Constant):
        return Shape(_OF_CONSTANT.get(type(written.value), "number"), node)
    parts = tuple(getattr(written, "elts", ())) or ((written.elt,) if hasattr(written, "elt") else ())
    is_fixed = isinstance(written, ast.Tuple) and not any(isinstance(part, ast.Starred) for part in parts)
    return Shape(_OF_DISPLAY.get(type(written), "unknown"), node, parts if is_fixed else None, elements=parts)


def is_arithmetic(node: ast.BinOp) -> bool:
    """Whether both sides are plainly numbers. With one unknown side it may be an array, a date or a path."""
    return all(
        type(getattr(side, "value", None)) in (int, float)
        or (isinstance(side, ast.Call) and _OF_CALL.get(qualified_name(side)) == "number")
        for side in (node.left, node.right)
    )


def library_shapes(program: Program, call: ast.Call) -> list[Shape]:
    """What a call gives that runs none of the project's functions."""
    kind = _OF_CALL.get(qualified_name(call), "unknown") if isinstance(call.func, ast.Name) else "unknown"
    return [Shape(kind, call), *[Shape("none", call)] * may_find_nothing(program.inference, call)]


def declared_shapes(program: Program, annotation: ast.expr) -> list[Shape]:
    """What an annotation allows."""
    nones = [Shape("none", annotation)] * admits_none(program.inference, annotation)
    return [*_declared(program, annotation), *nones]


def _declared(program: Program, annotation: ast.expr) -> list[Shape]:
    """None aside. The evaluator's containers tell neither a list from a set nor which node made a part."""
    node = unquoted(annotation)
    parts = tuple(arguments_of(node)) if isinstance(node, ast.Subscript) else ()
    if isinstance(node, ast.BinOp) or refers_to(
        node, "typing.Optional", "typing.Union", "sqlalchemy.orm.Mapped"
    ):
        members = (node.left, node.right) if isinstance(node, ast.BinOp) else parts
        return [shape for member in members for shape in _declared(program, member)]
    kind = _OF_TYPE.get(key_of(node, _OF_TYPE))
    if not kind or program.named(unsubscripted(node), 1):
        return [] if is_none(node) else [Shape("unknown", node)]
    is_open = any(isinstance(part, ast.Starred) or getattr(part, "value", None) is ... for part in parts)
    return [
        Shape(kind, node, parts if kind == "tuple" and parts and not is_open else None, elements=parts[:1])
    ]
