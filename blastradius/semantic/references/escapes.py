"""Follows a function or class as a value, from where it is named to where it may be called.

This only nominates calls. Whether the value really arrives is for inference to say.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from blastradius.semantic.inference.calls import held_arguments
from blastradius.semantic.inference.containers import ADD_MANY, ADD_ONE, TAKE_ONE
from blastradius.semantic.inference.evaluator import Inference
from blastradius.semantic.inference.values import ClassValue, External, Function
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
from blastradius.syntax.nodes import DefinitionNode, last_name, targets_of
from blastradius.syntax.signatures import RECEIVER, Arguments, Signature
from blastradius.syntax.symbols import Symbol

_MOST_HOPS = 5
_MOST_NODES = 120
_MOST_FILES = 8
_INFERENCE_DEPTH = 3
_CARRIERS = (ast.List, ast.Tuple, ast.Set, ast.Dict, ast.Starred, ast.IfExp, ast.BoolOp, ast.Await, ast.BinOp)
_CARRIERS += (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)  # type: ignore[assignment]
_CARRYING_METHODS = (*TAKE_ONE, "values", "items", "copy")
_KEEP_NOTHING = {"isinstance", "issubclass", "super", "hasattr", "callable", "raises", "len", "str", "repr"}


def calls_reached(inference: Inference, starts: Iterable[ast.AST]) -> list[ast.expr]:
    """The called expressions and decorators that a value can get to from the starting nodes."""
    return [
        node for node in _places_reached(inference, starts) if isinstance(node, ast.expr) and _is_called(node)
    ]


def is_handed_outside(inference: Inference, starts: Iterable[ast.AST]) -> bool:
    """Whether a value gets to be an argument of a library, which may then call its methods."""
    for node in _places_reached(inference, starts):
        above = parent(node)
        call = parent(above) if isinstance(above, ast.keyword) else above
        if isinstance(call, ast.Call) and call.func is not node:
            callees = [
                value.name
                for value in inference.evaluate(call.func, _INFERENCE_DEPTH)
                if isinstance(value, External)
            ]
            if any(not name.startswith(("builtins.", "typing.", "copy.")) for name in callees):
                return True
    return False


def _is_called(node: ast.AST) -> bool:
    return bool(call_of(node) or decorated_by(node))


def _places_reached(inference: Inference, starts: Iterable[ast.AST]) -> list[ast.AST]:
    hops = dict.fromkeys(starts, 0)
    pending = list(hops)
    most = len(pending) + _MOST_NODES
    for node in pending:
        if not _is_called(node) and hops[node] < _MOST_HOPS and len(pending) < most:
            for onward, cost in _next_places(inference, node):
                if onward not in hops:
                    hops[onward] = hops[node] + cost
                    pending.append(onward)
    return pending


def _next_places(inference: Inference, node: ast.AST) -> Iterator[tuple[ast.AST, int]]:
    above = parent(node)
    if isinstance(node, DefinitionNode):
        for decorator in node.decorator_list:
            yield from ((inner, 1) for inner in _in_callee(inference, decorator, Arguments((None,)), None))
    elif isinstance(above, _CARRIERS) or (isinstance(above, ast.Subscript) and above.value is node):
        if above is not None and not in_annotation(above):
            yield above, 0
    elif isinstance(above, ast.Attribute):
        if above.attr in _CARRYING_METHODS and (call := call_of(above)):
            yield call, 0
    else:
        yield from ((inner, 1) for inner in _received(inference, node, above))
        if isinstance(above, ast.Call) and last_name(above) not in _KEEP_NOTHING:
            yield above, 1  # `partial(f)`, `cast(T, f)` and `table.get(key, f)` give it back


def _received(inference: Inference, node: ast.AST, above: ast.AST | None) -> list[ast.AST]:
    """The reads of whichever variable, parameter or result takes the node's value."""
    if isinstance(above, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.For) and isinstance(node, ast.expr):
        if in_annotation(node) or not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return []
        return [read for target in targets_of(above) for read in _reads(inference, target)]
    if isinstance(above, ast.NamedExpr | ast.comprehension):
        names = [inner for inner in ast.walk(above.target) if isinstance(inner, ast.Name)]
        return [read for name in names for read in _reads(inference, name)]
    if isinstance(above, ast.Return | ast.Yield):
        function = symbol_of(above)
        named = _spelled(inference, function.name, function, is_shared=not function.is_local)
        return named if function.is_property else [call for inner in named if (call := call_of(inner))]
    if isinstance(above, ast.arguments) and isinstance(function_node := parent(above), ast.FunctionDef):
        defaulted = [param.name for param in Signature.of(function_node).params if param.default is node]
        return [
            inner
            for name in defaulted
            for inner in _spelled(inference, name, defined_by(function_node), False)
        ]
    taker = parent(above) if isinstance(above, ast.keyword) else above
    return _passed_on(inference, node, taker) if isinstance(taker, ast.Call) else []


def _passed_on(inference: Inference, node: ast.AST, call: ast.Call) -> list[ast.AST]:
    if last_name(call) in _KEEP_NOTHING:
        return []
    if isinstance(call.func, ast.Attribute) and call.func.attr in ADD_ONE + ADD_MANY:
        return _reads(inference, call.func.value) + _in_callee(inference, call.func, Arguments.of(call), node)
    return _in_callee(inference, call.func, Arguments.of(call), node)


def _in_callee(
    inference: Inference, callee: ast.expr, arguments: Arguments, passed: ast.AST | None
) -> list[ast.AST]:
    found = []
    for value in inference.evaluate(callee, _INFERENCE_DEPTH):
        if isinstance(value, External):
            continue
        function = value.symbol if isinstance(value, Function) else None
        if isinstance(value, ClassValue):
            function = inference.classes.lookup(value.symbol, "__init__")
        if function and function.function:
            held = held_arguments(value) if isinstance(value, Function) else RECEIVER
            given = Signature.of(function.function).bind(arguments.after(held)).given
            names = [name for name, node in list(given.items())[len(held.positional) :] if node is passed]
            found += [read for name in names for read in _spelled(inference, name, function, False)]
    return found


def _reads(inference: Inference, target: ast.expr) -> list[ast.AST]:
    while isinstance(target, ast.Subscript):
        target = target.value
    around = symbol_of(target)
    if isinstance(target, ast.Name) and around.kind == "function" and not around.module.symbol(target.id):
        return _loads(chunk_of(target).named[target.id])
    name = last_name(target)
    return _spelled(inference, name, module_of(target).scope, is_shared=True) if name else []


def _spelled(inference: Inference, name: str, home: Symbol, is_shared: bool) -> list[ast.AST]:
    """Reads of a name: in the chunk of `home` or, if shared, in its file and the few others that have it."""
    if not is_shared:
        return _loads(chunk_of(home.node).named.get(name, [])) if home.node else []
    others = inference.files.containing(name, WordContext.AFTER_DOT, WordContext.IMPORTED) - {home.path}
    modules = inference.files.modules(sorted(others)) if len(others) <= _MOST_FILES else []
    return _loads([node for module in (home.module, *modules) for node in module.mentions(name)])


def _loads(nodes: list[ast.AST]) -> list[ast.AST]:
    return [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Load)]
