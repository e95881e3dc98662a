"""Checks that a handler makes on request data before it hands the data to a service."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.frameworks.orm.queries import model_class
from blastradius.frameworks.web.auth_rejections import conditions_of, statuses_in, tests_in
from blastradius.frameworks.web.field_types import has_limits, is_constrained
from blastradius.frameworks.web.request_data import RequestFlow, Sources, overlap, request_flow
from blastradius.frameworks.web.route_record import Route
from blastradius.rules.web.route_effects import changes_something
from blastradius.semantic.call_tree import Frame
from blastradius.semantic.constants import HOLE, text
from blastradius.semantic.definitions import classes_named
from blastradius.semantic.inference.values import ClassValue, Instance
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import nodes_in, symbol_of
from blastradius.syntax.flow import assigned_expressions
from blastradius.syntax.nodes import dotted, is_none, last_name, passed_values, string_of, uncalled
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.scopes import local_bindings
from blastradius.syntax.signatures import Signature
from blastradius.syntax.symbols import Symbol
from blastradius.syntax.vocabulary import words_of

_CLAMPS = ("builtins.max", "builtins.min", "builtins.abs")


class Handover(NamedTuple):
    """Request data that a route passes for one parameter of a function that changes something."""

    service: Symbol
    parameter: str
    call: ast.Call
    # `here`: by a test that only this route makes. `elsewhere`: by a schema, or by the service itself.
    is_checked_here: bool
    is_checked_elsewhere: bool
    # The test may be about other data: it is far from the call, or the value may be any of several fields.
    is_blurred: bool

    def is_like(self, program: Program, call: ast.Call) -> bool:
        """False where a generic function is aimed at one model or table here and at another there."""
        mine, theirs = _aim_of(program, self.call), _aim_of(program, call)
        return mine <= theirs or theirs <= mine

    @property
    def is_unchecked(self) -> bool:
        return not (self.is_checked_here or self.is_checked_elsewhere)


@memoized
def handovers(program: Program, route: Route) -> list[Handover]:
    flow = request_flow(program, route)
    found = []
    rejecting = [(frame, parts) for frame in flow.frames if (parts := _rejected(flow, frame))]
    for frame in flow.frames:
        if not (frame.caller and frame.call):
            continue
        for name, given in frame.given.items():
            sources = flow.sources(frame.caller, given, "value")
            if sources and changes_something(program, frame.function) and not _is_composed(program, given):
                checking = [judge for judge, parts in rejecting if overlap(sources, parts)]
                inside = [judge for judge in checking if frame in judge.upward()]
                elsewhere = bool(inside) or _is_declared_valid(flow, frame.caller, given)
                here = len(checking) > len(inside)
                is_blurred = len(sources) > 2 or (here and not _is_tested_nearby(frame, sources, rejecting))
                found.append(Handover(frame.function, name, frame.call, here, elsewhere, is_blurred))
    return found


def _is_tested_nearby(frame: Frame, sources: Sources, rejecting: list[tuple[Frame, Sources]]) -> bool:
    """Whether the value or a part of it is tested on a short way to the call, or by a helper on that way."""
    way = [*frame.upward()][1:]
    tested = [part for judge, parts in rejecting if judge in way or judge.caller in way for part in parts]
    return frame.depth <= 2 and any(part[: len(source)] == source for part in tested for source in sources)


def passes_unchecked(program: Program, call: ast.Call, given: ast.expr) -> bool:
    """For a caller that is no route: whether it passes data from outside that it never looked at."""
    sources = sources_of(program, given)
    if all(isinstance(source, ast.Constant) for source in sources) or refers_to(sources[0], *_CLAMPS):
        return False
    if _is_composed(program, given):
        return False
    caller = symbol_of(call)
    tests: list[ast.AST] = [*tests_in(caller)]
    tests += [
        node
        for node in nodes_in(caller, ast.Call)
        if words_of(real_name(node)) & {"validate", "check", "ensure"}
    ]
    return _names([given, *sources]).isdisjoint(_names(tests))


def _is_composed(program: Program, given: ast.expr) -> bool:
    """Whether it is a text that the caller puts together with words of its own, or a constant."""
    texts = [(source, text(program, source)) for source in sources_of(program, given)]
    return all(
        written.replace(HOLE, "") or string_of(getattr(getattr(source, "func", None), "value", None))
        for source, written in texts
    )


def _aim_of(program: Program, call: ast.Call) -> set[object]:
    """The classes and table names that the receiver is made of, or that lead the arguments."""
    receiver = [call.func.value] if isinstance(call.func, ast.Attribute) else []
    values = [value for node in receiver for value in program.values(node)]
    aim: set[object] = {value.symbol for value in values if isinstance(value, Instance | ClassValue)}
    parts = [*call.args[:2]]
    for source in (source for node in receiver for source in sources_of(program, node, across=True)):
        parts += passed_values(source) if isinstance(source, ast.Call) else []
        aim |= {string_of(part) for part in getattr(source, "args", ())}
    aim |= {string_of(part) for part in call.args[:1]}
    for source in (source for part in parts for source in sources_of(program, part)):
        is_class = not isinstance(source, ast.Call) or model_class(program, source.func)
        aim.update(classes_named(program, uncalled(source)) if is_class else ())
    return aim - {None}


def _names(nodes: list[ast.AST]) -> set[str]:
    names = [inner for node in nodes for inner in ast.walk(node) if isinstance(inner, ast.Name)]
    return {name.id for name in names if local_bindings(name)} - {"self"}


def _rejected(flow: RequestFlow, frame: Frame) -> Sources:
    parts = _judged_values(flow.program, frame.function)
    return frozenset(source for part in parts for source in flow.sources(frame, part, "value"))


@memoized
def _judged_values(program: Program, function: Symbol) -> list[ast.expr]:
    """The values for which the function answers with an error, or which it leaves out."""
    coded = dict(statuses_in(program, function))
    refusing = [node for node, code in coded.items() if code in (400, 413, 422)]
    refusing += [statement for statement in nodes_in(function, ast.Raise) if statement.exc not in coded]
    refusing += nodes_in(function, ast.Continue)
    tests = [condition for node in refusing for condition in conditions_of(node)[:1]]
    tests += [statement.test for statement in nodes_in(function, ast.Assert)]
    return [part for test in tests for part in _about_values(test)]


def _about_values(test: ast.expr) -> Iterator[ast.expr]:
    """The parts of a test that look at a value, rather than at whether there is one."""
    if isinstance(test, ast.BoolOp):
        for value in test.values:
            yield from _about_values(value)
    elif isinstance(test, ast.UnaryOp):
        if last_name(test.operand) not in ("data", "payload", "body", "json"):
            yield from _about_values(test.operand)
    elif isinstance(test, ast.Call) and refers_to(test, "builtins.any", "builtins.all") and test.args:
        yield from _about_values(getattr(test.args[0], "elt", test.args[0]))
    elif isinstance(test, ast.Call) and not refers_to(test, ".get", ".exists", ".first", ".is_valid"):
        yield from (*test.args, *([test.func.value] if isinstance(test.func, ast.Attribute) else ()))
    elif not (isinstance(test, ast.Compare) and (is_none(test.comparators[0]) or _is_key_test(test))):
        yield test


def _is_key_test(test: ast.Compare) -> bool:
    return isinstance(test.ops[0], ast.In | ast.NotIn) and (string_of(test.left) or "").isidentifier()


def _is_declared_valid(flow: RequestFlow, frame: Frame, given: ast.expr) -> bool:
    program = flow.program
    assigned = assigned_expressions(given) if isinstance(given, ast.Name) else []
    for node in (inner for source in (given, *assigned) for inner in ast.walk(source)):
        if isinstance(node, ast.Attribute) and is_constrained(program, node.value, node.attr):
            return True
        if isinstance(node, ast.Subscript) and is_constrained(
            program, node.value, string_of(node.slice) or ""
        ):
            return True
        if isinstance(node, ast.Call) and refers_to(node, *_CLAMPS):
            return True
        if isinstance(node, ast.Name) and (function := frame.function.function):
            param = Signature.of(function).get(dotted(node))
            if param and has_limits(program, param.annotation, param.default):
                return True
    return False
