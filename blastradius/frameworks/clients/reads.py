"""The fields that a script reads from the answer to a request, and those that it sends."""

from __future__ import annotations

from typing import Literal, NamedTuple

from tree_sitter import Node

from blastradius.frameworks.clients.parsing import FUNCTIONS, TRANSPARENT, field, kind, parameters, parts
from blastradius.frameworks.clients.payloads import ELEMENT
from blastradius.frameworks.clients.requests import ClientRequest
from blastradius.frameworks.clients.values import (
    Value,
    assignments_to,
    function_around,
    key_of,
    resolved,
    results,
)
from blastradius.semantic.program import Program

_LONGEST_PATH = 6
_VISITORS = ("forEach", "map", "flatMap", "filter", "find", "findIndex", "some", "every", "sort")
_SAME_LIST = ("filter", "sort", "slice", "reverse")


class Key(NamedTuple):
    """`path` leads from the top of the JSON to the key, which is its last part."""

    path: tuple[str, ...]
    at: Value


class _Held(NamedTuple):
    """What an expression has, or promises: `fetch`'s response, axios's, or a part of the parsed body."""

    form: Literal["fetch", "axios", "body"]
    path: tuple[str, ...] = ()


def keys_read(program: Program, request: ClientRequest) -> list[Key]:
    """What the code around the request's calls reads from the answer, without what it has put there."""
    flow = _Flow(program)
    for callback in request.callbacks:
        flow.enter(callback, _Held("body"))
    held = {_Held("body" if request.library == "jquery" else request.library)}
    for call in request.calls:
        flow.waiting += [(call, one) for one in sorted(held)]
        flow.returned.clear()
        flow.run()
        held = {one for function, one in flow.returned if function == function_around(call.node)}
    return [key for key in flow.read if key.path not in flow.written]


def keys_sent(program: Program, request: ClientRequest) -> tuple[list[Key], bool]:
    """The keys of the body, if it is written as an object, and whether they are all of them."""
    given, body = request.body, resolved(program, request.body)
    if body and body.written.startswith(("JSON.stringify(", "new URLSearchParams(")) and body.arguments:
        given, body = body.arguments[0], resolved(program, body.arguments[0])
    if given is None or body is None or body.node.type != "object":
        return [], False
    names = [key_of(entry) for entry in parts(body.node)]
    plain = [name for name in names if name.type not in ("spread_element", "computed_property_name")]
    # An object that is kept in a variable, or handed on as one, may get more keys on the way.
    holder = body.node.parent
    variable = field(holder, "name") if kind(holder) == "variable_declarator" else None
    is_kept = len(body.script.uses(variable)) > 1 if variable else kind(holder) not in ("arguments", "pair")
    is_nested = kind(holder) == "pair" and body.script.key(field(holder, "key")) not in ("data", "body")
    is_edited = any(
        kind(use.parent) in ("member_expression", "subscript_expression")
        for parameter, _ in given.given
        for use in given.script.uses(parameter)
        if given.script.text(parameter) == given.written
    )
    keys = [Key((body.script.key(name),), body.at(name)) for name in plain]
    return keys, plain == names and not (is_kept or is_nested or is_edited)


class _Flow:
    """Follows an answer forward through promises, variables, patterns and loops."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.read: list[Key] = []
        self.written: set[tuple[str, ...]] = set()
        self.returned: list[tuple[Node, _Held]] = []
        self.waiting: list[tuple[Value, _Held]] = []
        self._seen: set[tuple[Node, _Held]] = set()

    def run(self) -> None:
        while self.waiting:
            value, held = self.waiting.pop()
            if (value.node, held) not in self._seen and len(held.path) <= _LONGEST_PATH and value.node.parent:
                self._seen.add((value.node, held))
                self._step(value, value.at(value.node.parent), held)

    def enter(self, callback: Value | None, held: _Held, position: int = 0) -> None:
        function = resolved(self.program, callback)
        if function and function.node.type in FUNCTIONS:
            for parameter in parameters(function.node)[position : position + 1]:
                self._bind(function.at(parameter), held)

    def _step(self, value: Value, above: Value, held: _Held) -> None:
        node, role = value.node, above.node.type
        if role in TRANSPARENT:
            self.waiting.append((above, held))
        elif role == "variable_declarator" and (target := above.child("name")) and target.node != node:
            self._bind(target, held)
        elif role == "assignment_expression" and (left := field(above.node, "left")) and left != node:
            declared = value.script.declaration(left)
            if declared and assignments_to(value.script, declared) == [left]:
                self.waiting += [(value.at(use), held) for use in value.script.uses(declared) if use != left]
        elif role == "for_in_statement" and field(above.node, "right") == node:
            if kind(field(above.node, "operator")) == "of" and (target := above.child("left")):
                self._bind(target, _within(held, ELEMENT))
        elif role == "member_expression" and (name := above.child("property")):
            call = above.node.parent
            if call and call.type == "call_expression" and field(call, "function") == above.node:
                self._call(above.at(call), name.written, held)
            else:
                self._take(above, name, held)
        elif role == "subscript_expression" and (index := above.child("index")) and index.node != node:
            if index.node.type == "string":
                self._take(above, index, held)
            else:
                self.waiting.append((above, _within(held, ELEMENT)))
        elif role == "arguments" and above.node.parent:
            call_value, position = above.at(above.node.parent), parts(above.node).index(node)
            if call_value.written.startswith(("$.each(", "jQuery.each(")):
                self.enter(call_value.arguments[-1], _within(held, ELEMENT), 1)
            elif call_value.script.text(field(call_value.node, "function")) == "await":
                self.waiting.append((call_value, held))  # the grammar takes `await (x)` for a call
            elif call_value.written.startswith(("JSON.parse(", "$.parseJSON(")):
                self.waiting += [(call_value, held)] * (held == _Held("body"))
            else:
                self.enter(call_value.child("function"), held, position)
        elif role in ("return_statement", "arrow_function") and (function := function_around(node)):
            self._return(value.at(function), held)

    def _return(self, function: Value, held: _Held) -> None:
        call = function.node.parent.parent if function.node.parent else None
        if call and function.script.text(field(field(call, "function"), "property")) == "then":
            self.waiting.append((function.at(call), held))
        elif len(results(function.node)) == 1 or held.path == ():
            self.returned.append((function.node, held))

    def _call(self, call: Value, method: str, held: _Held) -> None:
        callback = next(iter(call.arguments), None)
        if method in ("then", "done", "success"):
            self.enter(callback, held)
        if method in ("done", "success", "fail", "always", "catch", "finally", *_SAME_LIST):
            self.waiting.append((call, held))
        if method == "json" and held.form == "fetch":
            self.waiting.append((call, _Held("body")))
        if method in _VISITORS:
            self.enter(callback, _within(held, ELEMENT))
        if method in ("find", "at"):
            self.waiting.append((call, _within(held, ELEMENT)))

    def _take(self, access: Value, name: Value, held: _Held) -> None:
        above = access.node.parent
        if kind(above) == "assignment_expression" and field(above, "left") == access.node:
            self.written.add((*held.path, name.script.key(name.node)))
        elif inner := self._property(name, held, _has_alternative(access)):
            self.waiting.append((access, inner))

    def _property(self, name: Value, held: _Held, is_optional: bool = False) -> _Held | None:
        key = name.script.key(name.node)
        if held.form != "body":
            return _Held("body") if (held.form, key) == ("axios", "data") else None
        if not is_optional:
            self.read.append(Key((*held.path, key), name))
        return _within(held, key)

    def _bind(self, target: Value, held: _Held) -> None:
        if target.node.type == "object_pattern":
            for entry in parts(target.node):
                name = field(entry, "key") or field(entry, "left") or entry
                if name.type not in ("rest_pattern", "computed_property_name"):
                    if inner := self._property(target.at(name), held):
                        self._bind(target.at(field(entry, "value") or name), inner)
        elif target.script.declaration(target.node) and not assignments_to(target.script, target.node):
            self.waiting += [(target.at(use), held) for use in target.script.uses(target.node)]


def _within(held: _Held, key: str) -> _Held:
    return held._replace(path=(*held.path, key))


def _has_alternative(access: Value) -> bool:
    """Whether it is one side of `data.new ?? data.old`, which serves both versions of an answer."""
    above = access.node.parent
    holder = access.script.text(field(access.node, "object"))
    return kind(field(above, "operator")) in ("??", "||") and all(
        access.script.text(field(side, "object")) == holder for side in parts(above)
    )
