"""Follows a function or class as a value, from where it is named to where it may be called.

This only nominates calls. Whether the value really arrives is for inference to say.
"""

import ast
from collections.abc import Iterable, Iterator

from blastradius.model.limits import Limits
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


class Escapes:
    """`left_out` gains the files in which a limit kept the value from being followed."""

    def __init__(self, inference: Inference, limits: Limits, left_out: set[str]) -> None:
        self.left_out = left_out
        self._inference = inference
        self._limits = limits

    def calls_reached(self, starts: Iterable[ast.AST]) -> list[ast.expr]:
        """The called expressions and decorators that a value can get to from the starting nodes."""
        return [
            node for node in self.places_reached(starts) if isinstance(node, ast.expr) and _is_called(node)
        ]

    def places_reached(self, starts: Iterable[ast.AST]) -> list[ast.AST]:
        """The starting nodes, and those that their value can get to."""
        hops = dict.fromkeys(starts, 0)
        pending = list(hops)
        most = len(pending) + self._limits.many
        for node in pending:
            if _is_called(node) or hops[node] >= _MOST_HOPS:
                continue
            if len(pending) >= most:
                self.left_out.add(module_of(node).path)
                continue
            for onward, cost in self._next_places(node):
                if onward not in hops:
                    hops[onward] = hops[node] + cost
                    pending.append(onward)
        return pending

    def _next_places(self, node: ast.AST) -> Iterator[tuple[ast.AST, int]]:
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

    def _received(self, node: ast.AST, above: ast.AST | None) -> list[ast.AST]:
        """The reads of whichever variable, parameter or result takes the node's value."""
        if isinstance(above, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.For) and isinstance(
            node, ast.expr
        ):
            if in_annotation(node) or not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
                return []
            return [read for target in targets_of(above) for read in self._reads(target)]
        if isinstance(above, ast.NamedExpr | ast.comprehension):
            names = [name for name in ast.walk(above.target) if isinstance(name, ast.Name)]
            return [read for name in names for read in self._reads(name)]
        if isinstance(above, ast.Return | ast.Yield):
            function = symbol_of(above)
            named = (
                _reads_in(function, function.name)
                if function.is_local
                else self._shared_reads(function.name, function.module)
            )
            return named if function.is_property else list(filter(None, map(call_of, named)))
        if isinstance(above, ast.arguments) and isinstance(definition := parent(above), ast.FunctionDef):
            defaulted = [param.name for param in Signature.of(definition).params if param.default is node]
            return [read for name in defaulted for read in _reads_in(defined_by(definition), name)]
        call = parent(above) if isinstance(above, ast.keyword) else above
        if not isinstance(call, ast.Call) or refers_to(call, *_KEEP_NOTHING):
            return []
        in_callee = self._in_callee(call.func, Arguments.of(call), node)
        if isinstance(call.func, ast.Attribute) and call.func.attr in ADD_ONE + ADD_MANY:
            return self._reads(call.func.value) + in_callee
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

    def _reads(self, target: ast.expr) -> list[ast.AST]:
        while isinstance(target, ast.Subscript):
            target = target.value
        around = symbol_of(target)
        if isinstance(target, ast.Name) and around.kind == "function" and not around.module.symbol(target.id):
            return _loads(chunk_of(target).named[target.id])
        name = last_name(target)
        return self._shared_reads(name, around.module) if name else []

    def _shared_reads(self, name: str, home: Module) -> list[ast.AST]:
        """The reads of a constant, an attribute or a function, in its own file and in the others."""
        files = self._inference.files
        others = files.containing(name, WordContext.AFTER_DOT, WordContext.IMPORTED) - {home.path}
        if len(others) > _COMMON_FROM:
            others &= files.containing(name, WordContext.IMPORTED) | files.containing(stem_of(home.path))
        if len(others) > self._limits.few:
            self.left_out |= others
            others = frozenset()
        return _loads(
            [node for module in (home, *files.modules(sorted(others))) for node in module.mentions(name)]
        )


def _is_called(node: ast.AST) -> bool:
    return bool(call_of(node) or decorated_by(node))


def _reads_in(function: Symbol, name: str) -> list[ast.AST]:
    return _loads(chunk_of(function.node).named.get(name, [])) if function.node else []


def _loads(nodes: list[ast.AST]) -> list[ast.AST]:
    return [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Load)]
