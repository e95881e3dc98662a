"""Follows a function or class as a value, from where it is named to where it may be called.

This only nominates calls. Whether the value really arrives is for inference to say.
"""

import ast
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, filterfalse, starmap
from typing import NamedTuple

from blastradius.model.limits import NO_LIMIT, Limits
from blastradius.semantic.inference.calls import held_arguments
from blastradius.semantic.inference.containers import ADD_MANY, ADD_ONE, TAKE_ONE
from blastradius.semantic.inference.evaluator import Inference
from blastradius.semantic.inference.values import ClassValue, External, Function
from blastradius.semantic.layout import stem_of
from blastradius.syntax.ancestry import (
    call_of,
    chunk_of,
    decorated_by,
    defined_by,
    in_annotation,
    module_of,
    parent,
    symbol_of,
)
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import Comprehension, DefinitionNode, last_name, targets_of
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.signatures import Arguments, Signature
from blastradius.syntax.symbols import Module, Symbol

_MOST_HOPS = 5
_INFERENCE_DEPTH = 3
# In more files than this, a name is mostly another's, unless the file imports it or names its module.
_COMMON_FROM = 8
_CARRIERS = (
    ast.List
    | ast.Tuple
    | ast.Set
    | ast.Dict
    | ast.Starred
    | ast.IfExp
    | ast.BoolOp
    | ast.Await
    | ast.BinOp
    | Comprehension
)
_CARRYING_METHODS = (*TAKE_ONE, "values", "items", "copy")
_KEEP_NOTHING = [
    "pytest.raises",
    *(f"builtins.{name}" for name in "isinstance issubclass super hasattr callable len str repr".split()),
]


def is_handed_outside(inference: Inference, starts: Iterable[ast.AST]) -> bool:
    """Whether a value may get to be an argument of a library, which may then call its methods."""
    escapes = Escapes(inference, Limits(), set())
    for node in escapes.places_reached(starts):
        above = parent(node)
        call = parent(above) if isinstance(above, ast.keyword) else above
        if isinstance(call, ast.Call) and call.func is not node:
            for value in inference.evaluate(call.func, _INFERENCE_DEPTH):
                if isinstance(value, External) and not value.name.startswith(
                    ("builtins.", "typing.", "copy.")
                ):
                    return True
    return bool(escapes.left_out)


class _Shared(NamedTuple):
    """Stands for the reads of a constant, an attribute or a function, in its own file and in the others."""

    name: str
    home: Module
    # For a function: its calls, and not its other reads.
    are_calls: bool = False


_Place = ast.AST | _Shared


class Escapes:
    """`left_out` gains the files in which a limit kept the value from being followed."""

    def __init__(self, inference: Inference, limits: Limits, left_out: set[str]) -> None:
        self.left_out = left_out
        self._ways = inference.shared(_Ways)
        self._limits = limits

    def calls_reached(self, starts: Iterable[ast.AST]) -> list[ast.expr]:
        """The called expressions and decorators that a value can get to from the starting nodes."""
        called = filter(self._ways.is_called, self.places_reached(starts))
        return [node for node in called if isinstance(node, ast.expr)]

    def places_reached(self, starts: Iterable[ast.AST]) -> list[ast.AST]:
        """The starting nodes, and those that their value can get to."""
        hops = dict.fromkeys(starts, 0)
        pending, taken = list(hops), set[object]()
        most = len(pending) + self._limits.many
        for node in pending:
            if (done := hops[node]) >= _MOST_HOPS:
                continue
            if len(pending) >= most:
                if not _is_called(node):
                    self.left_out.add(module_of(node).path)
                continue
            for place, cost in self._ways.onward(node):
                for onward in self._untaken(place, taken) if isinstance(place, _Shared) else (place,):
                    if onward not in hops:
                        hops[onward] = done + cost
                        pending.append(onward)
        return pending

    def _untaken(self, shared: _Shared, taken: set[object]) -> Iterable[ast.AST]:
        """Many assignments lead to the same reads, which are gone through once."""
        if shared in taken:
            return []
        taken.add(shared)
        others = self._ways.other_readers(shared)
        if len(others) > self._limits.few:
            self.left_out.update(others)
            others = []
        parts = [(shared.name, shared.are_calls, path) for path in (shared.home.path, *others)]
        fresh = list(filterfalse(taken.__contains__, parts))
        taken.update(fresh)
        # Most reads lead nowhere. They matter only to the count of a limited search.
        reads = self._ways.live_reads if self._limits.many == NO_LIMIT else self._ways.reads_in_file
        return chain.from_iterable(starmap(reads, fresh))


class _Ways:
    """Where a value goes from each place. That does not depend on the value, so it is worked out once."""

    def __init__(self, inference: Inference) -> None:
        self._inference = inference.plain
        self.is_called = cache(_is_called)
        self.onward = cache(self._onward)
        self.other_readers = cache(self._other_readers)
        self.reads_in_file = cache(self._reads_in_file)
        self.live_reads = cache(self._live_reads)

    def _onward(self, node: ast.AST) -> tuple[tuple[_Place, int], ...]:
        """The next places, each with the hops that it takes."""
        return () if _is_called(node) else tuple(self._next_places(node))

    def _other_readers(self, shared: _Shared) -> list[str]:
        name, home, containing = shared.name, shared.home.path, self._inference.files.containing
        others = containing(name, WordContext.AFTER_DOT, WordContext.IMPORTED) - {home}
        if len(others) > _COMMON_FROM:
            others &= containing(name, WordContext.IMPORTED) | containing(stem_of(home))
        return sorted(others)

    def _reads_in_file(self, name: str, are_calls: bool, path: str) -> Sequence[ast.AST]:
        reads = _loads(self._inference.files.module(path).mentions(name))
        return _calls_among(reads) if are_calls else reads

    def _live_reads(self, name: str, are_calls: bool, path: str) -> Sequence[ast.AST]:
        reads = self._reads_in_file(name, are_calls, path)
        return [read for read in reads if _is_called(read) or self.onward(read)]

    def _next_places(self, node: ast.AST) -> Iterator[tuple[_Place, int]]:
        above = parent(node)
        if isinstance(node, DefinitionNode):
            for decorator in node.decorator_list:
                yield from ((read, 1) for read in self._in_callee(decorator, Arguments((None,)), None))
        elif isinstance(above, _CARRIERS) or (isinstance(above, ast.Subscript) and above.value is node):
            if not in_annotation(above):
                yield above, 0
        elif isinstance(above, ast.Attribute):
            if above.attr in _CARRYING_METHODS and (call := call_of(above)):
                yield call, 0
        else:
            yield from ((read, 1) for read in self._received(node, above))
            if isinstance(above, ast.Call) and not refers_to(above, *_KEEP_NOTHING):
                yield above, 1  # `partial(f)`, `cast(T, f)` and `table.get(key, f)` give it back

    def _received(self, node: ast.AST, above: ast.AST | None) -> Sequence[_Place]:
        """The reads of whichever variable, parameter or result takes the node's value."""
        if isinstance(above, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.For) and isinstance(
            node, ast.expr
        ):
            if in_annotation(node) or not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
                return []
            return [read for target in targets_of(above) for read in _reads(target)]
        if isinstance(above, ast.NamedExpr | ast.comprehension):
            names = [name for name in ast.walk(above.target) if isinstance(name, ast.Name)]
            return [read for name in names for read in _reads(name)]
        if isinstance(above, ast.Return | ast.Yield):
            function = symbol_of(above)
            if not function.is_local:
                return [_Shared(function.name, function.module, are_calls=not function.is_property)]
            named = _reads_in(function, function.name)
            return named if function.is_property else _calls_among(named)
        if isinstance(above, ast.arguments) and isinstance(definition := parent(above), ast.FunctionDef):
            defaulted = [param.name for param in Signature.of(definition).params if param.default is node]
            return [read for name in defaulted for read in _reads_in(defined_by(definition), name)]
        call = parent(above) if isinstance(above, ast.keyword) else above
        if not isinstance(call, ast.Call) or refers_to(call, *_KEEP_NOTHING):
            return []
        in_callee = self._in_callee(call.func, Arguments.of(call), node)
        if isinstance(call.func, ast.Attribute) and call.func.attr in ADD_ONE + ADD_MANY:
            return [*_reads(call.func.value), *in_callee]
        return in_callee

    def _in_callee(self, callee: ast.expr, arguments: Arguments, passed: ast.AST | None) -> list[ast.AST]:
        found = []
        for value in self._inference.evaluate(callee, _INFERENCE_DEPTH):
            function = value.symbol if isinstance(value, Function) else None
            if isinstance(value, ClassValue):
                function = self._inference.classes.lookup(value.symbol, "__init__")
            if function and function.function:
                held = held_arguments(value)
                given = Signature.of(function.function).bind(arguments.after(held)).given
                names = [name for name, node in list(given.items())[len(held.positional) :] if node is passed]
                found += [read for name in names for read in _reads_in(function, name)]
        return found


def _reads(target: ast.expr) -> Sequence[_Place]:
    while isinstance(target, ast.Subscript):
        target = target.value
    around = symbol_of(target)
    if isinstance(target, ast.Name) and around.kind == "function" and not around.module.symbol(target.id):
        return _loads(chunk_of(target).named[target.id])
    name = last_name(target)
    return [_Shared(name, around.module)] if name else []


def _calls_among(reads: list[ast.AST]) -> Sequence[ast.AST]:
    return list(filter(None, map(call_of, reads)))


def _is_called(node: ast.AST) -> bool:
    return bool(call_of(node) or decorated_by(node))


def _reads_in(function: Symbol, name: str) -> list[ast.AST]:
    return _loads(chunk_of(function.node).named.get(name, [])) if function.node else []


def _loads(nodes: list[ast.AST]) -> list[ast.AST]:
    return [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Load)]
