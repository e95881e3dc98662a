"""What is inside lists, tuples, sets, dicts and iterators."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from blastradius.semantic.inference import calls, libraries
from blastradius.semantic.inference.values import (
    ANYTHING,
    GUESS,
    NONE,
    UNKNOWN,
    ClassValue,
    Container,
    ContainerMethod,
    External,
    Instance,
    Literal,
    Marker,
    Value,
    Values,
    guessed,
    union,
)
from blastradius.syntax.ancestry import call_of, chunk_of, module_of, parent, symbol_of
from blastradius.syntax.nodes import Comprehension, last_name, targets_of

if TYPE_CHECKING:
    from blastradius.semantic.inference.evaluator import Inference

ADD_ONE = ("append", "appendleft", "add", "insert", "setdefault", "put", "put_nowait")
ADD_MANY = ("extend", "update")
TAKE_ONE = ("get", "pop", "popleft", "setdefault", "get_nowait", "result", "__getitem__")
_TEXT: Values = (External("builtins.str()"),)


def is_scalar(value: Value) -> bool:
    """Whether the value is a constant, an f-string or a lambda."""
    return isinstance(value, Literal) and isinstance(value.node, ast.Constant | ast.JoinedStr | ast.Lambda)


def is_text(value: Value) -> bool:
    """Whether the value is known to be a string or bytes."""
    if isinstance(value, Literal):
        return isinstance(value.node, ast.JoinedStr) or isinstance(
            getattr(value.node, "value", None), str | bytes
        )
    return value == _TEXT[0]


def is_mapping(value: Value) -> bool:
    """Whether the value is known to be a dict or another mapping."""
    if isinstance(value, Literal):
        return isinstance(value.node, ast.Dict | ast.DictComp)
    return isinstance(value, Container) and value.kind == "mapping"


def elements(inference: Inference, values: Values, depth: int) -> Values:
    """What a loop over any of the values yields."""
    return union(inference.once(_elements, inference, value, depth) for value in values) or ANYTHING


def item(inference: Inference, values: Values, index: ast.expr, depth: int) -> Values:
    """`value[index]`."""
    found: list[Values] = []
    position = _position(index)
    for value in values:
        if isinstance(value, Instance) and inference.classes.lookup(value.symbol, "__getitem__"):
            found.append(calls.method_result(inference, value, "__getitem__", None, depth))
        elif isinstance(index, ast.Slice) or isinstance(value, ClassValue):
            found.append((value,))
        elif is_mapping(value):
            found.append(_mapped(inference, value, index, depth))
        elif position is not None:
            found.append(at_position(inference, (value,), position, depth))
        else:
            found.append(elements(inference, (value,), depth))
    return union(found)


def at_position(inference: Inference, values: Values, position: int, depth: int) -> Values:
    """What may stand at one position of any of the sequences."""
    found: list[Values] = []
    for value in values:
        written = value.node.elts if isinstance(value, Literal) and isinstance(value.node, ast.Tuple) else []
        if -len(written) <= position < len(written) and not any(
            isinstance(node, ast.Starred) for node in written
        ):
            found.append(inference.evaluate(written[position], depth - 1))
        elif isinstance(value, Container) and value.kind == "tuple":
            found.append(value.items[position] if -len(value.items) <= position < len(value.items) else ())
        else:
            found.append(elements(inference, (value,), depth))
    return union(found)


def method_result(inference: Inference, method: ContainerMethod, call: ast.Call | None, depth: int) -> Values:
    """What a method of a built-in container may give."""
    container, name = method
    arguments = call.args if call else []
    if is_scalar(container):
        return _TEXT
    if name in TAKE_ONE:
        if not is_mapping(container):
            return elements(inference, (container,), depth)
        default = inference.evaluate(arguments[1], depth) if len(arguments) > 1 else ()
        return union([_mapped(inference, container, arguments[0] if arguments else None, depth), default])
    if name in ("copy", "union", "difference", "intersection"):
        return (container,)
    if name in ("keys", "values", "items") and is_mapping(container):
        keys, values = elements(inference, (container,), depth), _mapped(inference, container, None, depth)
        pairs: Values = (Container("tuple", (keys, values)),)
        return (Container("iterable", ({"keys": keys, "values": values, "items": pairs}[name],)),)
    return ANYTHING


def _position(index: ast.expr) -> int | None:
    negative = isinstance(index, ast.UnaryOp) and isinstance(index.op, ast.USub)
    written = index.operand if isinstance(index, ast.UnaryOp) else index
    if isinstance(written, ast.Constant) and isinstance(written.value, int):
        return -written.value if negative else written.value
    return None


def _elements(inference: Inference, value: Value, depth: int) -> Values:
    if isinstance(value, Container):
        return union(value.items) if value.kind == "tuple" else value.items[0]
    if isinstance(value, Instance):
        if inference.classes.lookup(value.symbol, "__next__"):
            return calls.method_result(inference, value, "__next__", None, depth)
        return elements(inference, calls.method_result(inference, value, "__iter__", None, depth), depth - 1)
    if isinstance(value, External):
        return libraries.element(value)
    if isinstance(value, Marker):
        return () if value is NONE else (value,)
    if not isinstance(value, Literal):
        return ANYTHING
    node = value.node
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        written = [_spread(inference, element, depth - 1) for element in node.elts]
        return union(
            written if isinstance(node, ast.Tuple) else [*written, _added_later(inference, node, depth)]
        )
    if isinstance(node, ast.Dict):
        return union([*(inference.evaluate(key, depth - 1) for key in node.keys if key), ANYTHING])
    if isinstance(node, Comprehension):
        return inference.evaluate(node.key if isinstance(node, ast.DictComp) else node.elt, depth - 1)
    return _TEXT


def _spread(inference: Inference, node: ast.expr, depth: int) -> Values:
    if isinstance(node, ast.Starred):
        return elements(inference, inference.values(node.value, depth), depth)
    return inference.evaluate(node, depth)


def _mapped(inference: Inference, mapping: Value, key: ast.expr | None, depth: int) -> Values:
    if isinstance(mapping, Container):
        return mapping.items[-1]
    node = mapping.node if isinstance(mapping, Literal) and depth >= 0 else None
    if isinstance(node, ast.DictComp):
        return inference.evaluate(node.value, depth - 1)
    if not isinstance(node, ast.Dict):
        return ANYTHING
    found = [_added_later(inference, node, depth, key)]
    for written, value in zip(node.keys, node.values, strict=True):
        if written is None:
            found += [
                _mapped(inference, option, key, depth - 1) for option in inference.evaluate(value, depth - 1)
            ]
        elif _may_be_equal(written, key):
            found.append(inference.evaluate(value, depth - 1))
    return union(found)


def _may_be_equal(first: ast.expr | None, second: ast.expr | None) -> bool:
    both_written_out = isinstance(first, ast.Constant) and isinstance(second, ast.Constant)
    return not both_written_out or getattr(first, "value", None) == getattr(second, "value", None)


def _added_later(inference: Inference, display: ast.expr, depth: int, key: ast.expr | None = None) -> Values:
    """What the same function, or for a constant or an attribute the same file, puts into a display."""
    found: list[Values] = []
    is_shared = False
    for target in targets_of(parent(display)):
        name = last_name(target)
        is_shared = isinstance(target, ast.Attribute) or symbol_of(target).kind != "function"
        uses = module_of(target).mentions(name) if is_shared else chunk_of(target).named.get(name, [])
        for added, is_several in (addition for use in uses for addition in _additions(use, key)):
            values = inference.evaluate(added, depth - 1)
            if is_several and isinstance(display, ast.Dict):
                values = union(_mapped(inference, value, key, depth - 1) for value in values)
            elif is_several:
                values = elements(inference, values, depth - 1)
            found.append(values)
    is_empty = not (getattr(display, "elts", None) or getattr(display, "keys", None))
    return guessed(union([*found, [UNKNOWN if is_empty and (is_shared or not found) else GUESS]]))


def _additions(use: ast.AST, key: ast.expr | None) -> Iterator[tuple[ast.expr, bool]]:
    above = parent(use)
    if isinstance(above, ast.Subscript) and above.value is use and _may_be_equal(above.slice, key):
        statement = parent(above)
        if isinstance(statement, ast.Assign) and isinstance(above.ctx, ast.Store):
            yield statement.value, False
    elif isinstance(above, ast.Attribute) and above.attr in ADD_ONE + ADD_MANY:
        if (call := call_of(above)) and call.args:
            yield call.args[-1], above.attr in ADD_MANY
    elif isinstance(above, ast.AugAssign) and above.target is use:
        yield above.value, True
