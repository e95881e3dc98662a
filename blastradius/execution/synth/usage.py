"""Guesses the shape of a parameter that has no annotation from what the function does with it."""

from __future__ import annotations

import ast
from typing import Any

from blastradius.syntax.nodes import last_name, string_of

Shape = dict[str, Any]

_DEEPEST = 3
_TEXT_METHODS = frozenset(dir(str)) - frozenset(dir(list)) - frozenset(dir(dict))
_TAKE_ITERABLES = ("sum", "sorted", "min", "max", "enumerate", "reversed", "zip")


def shape_from_usage(function: ast.AST, text: str, depth: int = 0) -> Shape:
    """`text` is the source of the value: a parameter's name or, further in, `order['lines']`."""

    def inner(node: ast.AST) -> Shape:
        return shape_from_usage(function, ast.unparse(node), depth + 1)

    def is_it(node: ast.AST) -> bool:
        return (
            isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
            and ast.unparse(node) == text
        )

    keys, attributes, kind = {}, {}, "unknown"
    for node in ast.walk(function) if depth <= _DEEPEST else ():
        match node:
            case ast.For(target, iterable) | ast.comprehension(target, iterable) if is_it(iterable):
                if isinstance(target, ast.Tuple):
                    return {"kind": "list", "of": [{"kind": "tuple", "of": list(map(inner, target.elts))}]}
                return {"kind": "list", "of": [inner(target)]}
            case ast.Subscript(value, key) if is_it(value) and string_of(key):
                keys[string_of(key)] = inner(node)
            case ast.Call(ast.Attribute(value, "get"), [key, *_]) if is_it(value) and string_of(key):
                keys[string_of(key)] = inner(node)
            case ast.Attribute(value, name) if is_it(value):
                attributes[name] = inner(node)
            case ast.Call(args=[first, *_]) if is_it(first) and last_name(node) in _TAKE_ITERABLES:
                kind = "list"
            case ast.BinOp(left, ast.Sub() | ast.Mult() | ast.Div() | ast.FloorDiv(), right):
                kind = "int" if is_it(left) or is_it(right) else kind
    if keys:
        return {"kind": "keys", "keys": keys}
    if attributes.keys() & {"items", "keys", "values", "get"} and attributes.keys() <= set(dir(dict)):
        return {"kind": "dict", "of": [{"kind": "str"}, {"kind": "int"}]}
    if attributes and attributes.keys() <= _TEXT_METHODS:
        return {"kind": "str"}
    if attributes and not attributes.keys() <= set(dir(list)):
        return {"kind": "attributes", "keys": attributes}
    return {"kind": "list", "of": [{"kind": "int"}]} if attributes or kind == "list" else {"kind": kind}
