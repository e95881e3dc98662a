"""The calls that running a function leads to, as a small tree, so that a fact can be traced along them."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cached_property

from blastradius.semantic.inference.attributes import is_task
from blastradius.semantic.inference.values import Instance, is_informative
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import only_method_named
from blastradius.syntax.ancestry import nodes_in
from blastradius.syntax.flow import assigned_expressions
from blastradius.syntax.nodes import argument, last_name
from blastradius.syntax.signatures import RECEIVER, Arguments, Signature
from blastradius.syntax.symbols import Symbol

_DEPTH = 4
_INFERENCE_DEPTH = 5


class Frame:
    """One function, as called from one place."""

    def __init__(
        self,
        function: Symbol,
        caller: Frame | None = None,
        call: ast.Call | None = None,
        arguments: Arguments | None = None,
    ) -> None:
        self.function = function
        self.caller = caller
        self.call = call
        self.depth: int = caller.depth + 1 if caller else 0
        # What each call in this function runs; several frames are alternatives.
        self.below: dict[ast.Call, list[Frame]] = {}
        self._arguments = arguments

    @cached_property
    def given(self) -> dict[str, ast.expr]:
        """What the caller passes for each parameter, the receiver included."""
        node = self.function.function
        if not (node and self.call and self._arguments):
            return {}
        receiver = self.call.func.value if isinstance(self.call.func, ast.Attribute) else None
        bound = Signature.of(node).bind(self._arguments).given
        return {name: passed for name, expression in bound.items() if (passed := expression or receiver)}

    def upward(self) -> Iterator[Frame]:
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.caller


@memoized
def frames_from(program: Program, function: Symbol, depth: int = _DEPTH) -> list[Frame]:
    """The function's own frame first, then those of its callees, nearest first and bounded."""
    frames = [Frame(function)]
    for frame in frames:
        above = [outer.function for outer in frame.upward()]
        for call in calls_in(program, frame.function) if frame.depth < depth else ():
            for callee, arguments in run_by(program, call):
                if callee in above:
                    continue
                if len(frames) >= program.cuts.limits.many:
                    program.cuts.record(f"calls below {function.qualname}")
                    return frames
                frames.append(Frame(callee, frame, call, arguments))
                frame.below.setdefault(call, []).append(frames[-1])
    return frames


@memoized
def calls_in(program: Program, function: Symbol) -> list[ast.Call]:
    """The calls in the function's own code, in the order of the text."""
    return nodes_in(function, ast.Call)


@memoized
def run_by(program: Program, call: ast.Call) -> list[tuple[Symbol, Arguments]]:
    found = [(callee.symbol, callee.arguments) for callee in program.callees(call, _INFERENCE_DEPTH)]
    if not found and isinstance(call.func, ast.Attribute):
        found = _run_indirectly(program, call, call.func)
    return [
        (symbol, arguments)
        for symbol, arguments in found
        if symbol.kind == "function"
        and not (is_task(symbol) and last_name(call) != symbol.name)  # it runs later, in a worker
    ]


def _run_indirectly(
    program: Program, call: ast.Call, method: ast.Attribute
) -> list[tuple[Symbol, Arguments]]:
    receivers = program.values(method.value, _INFERENCE_DEPTH)
    if method.attr == "save":
        classes = [
            receiver.symbol
            for receiver in receivers
            if isinstance(receiver, Instance) and "Serializer" in receiver.symbol.name
        ]
        name = "update" if _is_given_a_record(method.value) else "create"
        return [(symbol, RECEIVER) for cls in classes if (symbol := program.classes.lookup(cls, name))]
    if is_informative(receivers) and not any(
        "Depends" in name for name in program.outside_names(method.value, _INFERENCE_DEPTH)
    ):
        return []
    # An injected service has no type that we can see, but the name of its method may tell.
    found = only_method_named(program, method.attr)
    return [(found, Arguments.of(call).after(RECEIVER))] if found else []


def _is_given_a_record(serializer: ast.expr) -> bool:
    built = assigned_expressions(serializer) if isinstance(serializer, ast.Name) else [serializer]
    return any(isinstance(node, ast.Call) and argument(node, "instance", 0) for node in built)
