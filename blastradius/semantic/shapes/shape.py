"""The outward form of a value, and what syntax and annotations alone say about it."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from blastradius.semantic.inference.type_hints import arguments_of, described, unquoted
from blastradius.semantic.inference.values import NONE, Container, External, Instance, Marker
from blastradius.semantic.inference.values import Literal as Written
from blastradius.semantic.program import SHALLOW, Program
from blastradius.syntax.nodes import dotted, is_none, last_name, string_of, unsubscripted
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


_OF_CONSTANT: dict[type, Kind] = {type(None): "none", bool: "bool", str: "str", bytes: "bytes"}
_OF_TYPE: dict[str, Kind] = {"int": "number", "float": "number", "bool": "bool", "str": "str", "set": "set"}
_OF_TYPE |= {"bytes": "bytes", "tuple": "tuple", "list": "list", "dict": "dict"}
_OF_BUILTIN: dict[str, Kind] = {
    **_OF_TYPE,
    "sorted": "list",
    "len": "number",
    "round": "number",
    "repr": "str",
}
_OF_BUILTIN |= {"any": "bool", "all": "bool", "map": "iterator", "filter": "iterator", "zip": "iterator"}
_OF_BUILTIN |= {"iter": "iterator", "reversed": "iterator", "enumerate": "iterator"}
_OF_DISPLAY: dict[type, Kind] = {ast.List: "list", ast.ListComp: "list", ast.Set: "set", ast.SetComp: "set"}
_OF_DISPLAY |= {ast.GeneratorExp: "iterator", ast.DictComp: "dict", ast.JoinedStr: "str", ast.Tuple: "tuple"}
_FIND_OR_NONE = {"first", "afirst", "last", "one_or_none", "scalar_one_or_none", "fetchone", "find_one"}
_OUTSIDE_OR_NONE = ("re.", "shutil.")
_NOT_MAPPINGS = ("client", "session", "http", "requests", "httpx", "api", "objects", "queue", "app")


def written_shape(node: ast.expr) -> Shape | None:
    """For a constant, or a display other than a dict's."""
    if isinstance(node, ast.Constant):
        return Shape("unknown" if node.value is ... else _OF_CONSTANT.get(type(node.value), "number"), node)
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return Shape("bool", node)
    if isinstance(node, ast.UnaryOp) and isinstance(node.operand, ast.Constant):
        return Shape("number", node)
    if isinstance(node, ast.Compare):
        return Shape("bool", node)
    if isinstance(node, ast.BinOp) and _is_arithmetic(node):
        return Shape("number", node)
    if type(node) not in _OF_DISPLAY:
        return None
    parts = tuple(getattr(node, "elts", ())) or ((node.elt,) if hasattr(node, "elt") else ())
    is_fixed = isinstance(node, ast.Tuple) and not any(isinstance(part, ast.Starred) for part in parts)
    return Shape(_OF_DISPLAY[type(node)], node, parts if is_fixed else None, elements=parts)


def _is_arithmetic(node: ast.BinOp) -> bool:
    """Both sides must show it: with one unknown side it may be an array, a date or a path."""
    sides = [
        last_name(expression) in ("len", "int", "float")
        or type(getattr(expression, "value", None)) in (int, float)
        for expression in (node.left, node.right)
    ]
    return all(sides)


def library_shapes(program: Program, call: ast.Call) -> list[Shape]:
    """For a call that runs none of the project's functions."""
    name = dotted(call.func)
    if name in _OF_BUILTIN and program.outside_names(call.func) == [f"builtins.{name}"]:
        return [Shape(_OF_BUILTIN[name], call)]
    return [Shape("unknown", call), *([Shape("none", call)] if _may_give_none(program, call) else [])]


def _may_give_none(program: Program, call: ast.Call) -> bool:
    name, count = last_name(call), len(call.args)
    if name in ("next", "getattr", "pop", "get", "getenv") and count > 1 and is_none(call.args[-1]):
        return count == 3 if name == "getattr" else True
    if name in ("match", "search", "fullmatch", "which"):
        return any(it.startswith(_OUTSIDE_OR_NONE) for it in program.outside_names(call.func))
    if call.keywords or not isinstance(call.func, ast.Attribute):
        return False
    if name == "get" and count == 2:  # an ORM session's look-up by class and key
        return any(symbol.kind == "class" for symbol in program.named(call.args[0], 1))
    if name == "get" and count == 1:
        return _is_mapping(program, call.func.value) and "/" not in (string_of(call.args[0]) or "")
    return (name == "getenv" and count == 1) or (name in _FIND_OR_NONE and count <= (name == "find_one"))


def _is_mapping(program: Program, receiver: ast.expr) -> bool:
    values = [
        value for value in program.inference.evaluate(receiver, SHALLOW) if not isinstance(value, Marker)
    ]
    if any(isinstance(value, Written | Container) for value in values):
        return True
    is_other = any(
        isinstance(value, Instance) or (isinstance(value, External) and value.subject) for value in values
    )
    return not is_other and not last_name(receiver).lower().endswith(_NOT_MAPPINGS)


def declared_shapes(program: Program, annotation: ast.expr) -> list[Shape]:
    node = unquoted(annotation)
    if isinstance(node, ast.BinOp):
        return declared_shapes(program, node.left) + declared_shapes(program, node.right)
    name = last_name(unsubscripted(node))
    parts = tuple(arguments_of(node)) if isinstance(node, ast.Subscript) else ()
    if name in ("Optional", "Union", "Mapped"):
        found = [shape for part in parts for shape in declared_shapes(program, part)]
        return [*found, Shape("none", node)] if name == "Optional" else found
    is_builtin = name in _OF_TYPE or name in ("Tuple", "List", "Dict", "Set")
    if is_builtin and not program.named(unsubscripted(node), 1):
        kind = _OF_TYPE[name.lower()]
        is_fixed = kind == "tuple" and parts and getattr(parts[-1], "value", None) is not ...
        is_plain = not any(isinstance(part, ast.Starred) for part in parts)
        return [Shape(kind, node, parts if is_fixed and is_plain else None, elements=parts[:1])]
    may_be_none = NONE in described(program.inference, node, SHALLOW)
    return [Shape("unknown", node)] * (not is_none(node)) + [Shape("none", node)] * may_be_none
