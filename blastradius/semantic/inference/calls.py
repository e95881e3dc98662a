"""What calling a value gives."""

from __future__ import annotations

import ast
from functools import partial
from typing import TYPE_CHECKING

from blastradius.semantic.inference import containers, libraries, type_hints
from blastradius.semantic.inference.decorators import KEEP_THE_RESULT
from blastradius.semantic.inference.substitution import substituted
from blastradius.semantic.inference.values import (
    ANYTHING,
    NONE,
    UNKNOWN,
    ClassValue,
    Container,
    ContainerMethod,
    External,
    Function,
    Instance,
    Literal,
    Marker,
    Partial,
    TypeVariable,
    Value,
    Values,
    guessed,
    is_informative,
    union,
)
from blastradius.syntax.ancestry import is_generator, nodes_in, scope_of
from blastradius.syntax.nodes import FunctionNode, last_name
from blastradius.syntax.operators import BINARY
from blastradius.syntax.qualified import real_name
from blastradius.syntax.signatures import RECEIVER, Arguments, Signature
from blastradius.syntax.symbols import Symbol

if TYPE_CHECKING:
    from blastradius.semantic.inference.evaluator import Inference


def result(inference: Inference, callee: Value, call: ast.Call | None, depth: int) -> Values:
    """What calling the value may give."""
    if isinstance(callee, Function):
        return _function_result(inference, callee, call, depth)
    if isinstance(callee, ClassValue):
        return _constructed(inference, callee)
    if isinstance(callee, External):
        return libraries.result(inference, callee, call, depth)
    if isinstance(callee, ContainerMethod):
        return containers.method_result(inference, callee, call, depth)
    if isinstance(callee, Instance):
        return method_result(inference, callee, "__call__", call, depth - 1)
    if isinstance(callee, Partial):
        return result(inference, callee.target, None, depth)
    if isinstance(callee, Literal) and isinstance(callee.node, ast.Lambda):
        return inference.evaluate(callee.node.body, depth - 1)
    if isinstance(callee, Container):
        return callee.items[-1]
    if isinstance(callee, TypeVariable):
        return union(result(inference, value, call, depth) for value in callee.bound)
    if isinstance(callee, Marker):
        return () if callee is NONE else (callee,)
    return ANYTHING


def method_result(
    inference: Inference, receiver: Value, name: str, call: ast.Call | None, depth: int
) -> Values:
    """What calling the receiver's method of this name may give."""
    methods = inference.attribute(receiver, name, depth)
    return union(
        result(inference, method, call, depth) if isinstance(method, Function) else ANYTHING
        for method in methods
    )


def entered(inference: Inference, manager: Value, depth: int) -> Values:
    """What `with manager as` binds."""
    if isinstance(manager, Instance):
        for name in ("__enter__", "__aenter__"):
            if inference.classes.lookup(manager.symbol, name):
                return method_result(inference, manager, name, None, depth)
        return guessed([manager])
    if isinstance(manager, Container):
        return manager.items[0]
    return (manager,) if isinstance(manager, External | Marker) else ANYTHING


def operated(inference: Inference, node: ast.BinOp, depth: int) -> Values:
    """What a binary operation may give."""
    if isinstance(node.left, ast.BinOp) and isinstance(node.left.left, ast.BinOp):
        return ANYTHING  # a long chain nests deeply, and is rarely a receiver
    found: list[Values] = []
    for left in inference.evaluate(node.left, depth):
        if isinstance(left, Instance):
            found.append(guessed(method_result(inference, left, f"__{BINARY[type(node.op)]}__", None, depth)))
        elif isinstance(left, Literal | Container) and not containers.is_scalar(left):
            found += [(left,), inference.evaluate(node.right, depth) if isinstance(node.op, ast.Add) else ()]
        else:
            found.append((External("builtins.str()"),) if containers.is_text(left) else ANYTHING)
    return union(found)


def returned(inference: Inference, function: Symbol, depth: int) -> Values:
    """What the function may return, whoever calls it."""
    if function.function is None:
        return ANYTHING
    if annotation := _return_annotation(inference, function):
        said = type_hints.described(inference, annotation, depth)
        says_callable = any(isinstance(value, Container) and value.kind == "callable" for value in said)
        if is_informative(said) and not says_callable:
            return said
    if is_generator(function):
        return (Container("iterable", (yielded(inference, function, depth),)),)
    found = union(
        inference.evaluate(node.value, depth) if node.value else (NONE,)
        for node in nodes_in(function, ast.Return)
    )
    return found if is_informative(found) else (*found, UNKNOWN)


def yielded(inference: Inference, function: Symbol, depth: int) -> Values:
    """What the generator may yield."""
    found = [inference.evaluate(node.value, depth) for node in nodes_in(function, ast.Yield) if node.value]
    for node in nodes_in(function, ast.YieldFrom):
        found.append(containers.elements(inference, inference.evaluate(node.value, depth), depth))
    return union(found) or ANYTHING


def provided(inference: Inference, fixture: Symbol, depth: int) -> Values:
    """What a test receives from a fixture."""
    found = substituted(inference, inference.returns(fixture, depth), None, depth)
    return containers.elements(inference, found, depth) if is_generator(fixture) else found


def held_arguments(callee: Value) -> Arguments:
    """What the callable supplies by itself, before the arguments of a call."""
    if isinstance(callee, Partial):
        return Arguments.of(callee.call, skip=1).after(held_arguments(callee.target))
    return Arguments() if isinstance(callee, Function) and not callee.is_bound else RECEIVER


def _return_annotation(inference: Inference, function: Symbol) -> ast.expr | None:
    """Its own, or else that of its stub."""
    if function.function and function.function.returns:
        return function.function.returns
    stub = f"{function.path}i"
    twin = inference.files.module(stub).symbol(function.qualname) if stub in inference.files else None
    return twin.function.returns if twin and twin.function else None


def _constructed(inference: Inference, cls: ClassValue) -> Values:
    if inference.classes.is_metaclass(cls.symbol):
        return ANYTHING
    made = Instance(cls.symbol, cls.exact, cls.is_self)
    return (
        guessed([made._replace(exact=False)]) if inference.classes.lookup(cls.symbol, "__new__") else (made,)
    )


def _function_result(inference: Inference, callee: Function, call: ast.Call | None, depth: int) -> Values:
    symbol = callee.symbol
    node = symbol.function if depth > 0 else None
    if node is None:
        return ANYTHING
    general = inference.returns(symbol, depth - 1)
    supplied = partial(_supplied, inference, callee, node, call, depth) if call else None
    found = substituted(inference, general, callee.receiver, depth, supplied)
    may_be_overridden = callee.receiver is not None and not callee.receiver.exact and node.returns is None
    is_wrapped = not symbol.is_property and not KEEP_THE_RESULT.issuperset(symbol.decorators)
    returns_self = all(isinstance(value, Instance) and value.is_self for value in general)
    return guessed(found) if is_wrapped or (may_be_overridden and not returns_self) else found


def _supplied(
    inference: Inference,
    callee: Function,
    node: FunctionNode,
    call: ast.Call,
    depth: int,
    wanted: ast.arg | str,
) -> Values:
    if isinstance(wanted, ast.arg) and scope_of(wanted) is not node:
        return ()
    signature = Signature.of(node)
    given = signature.bind(Arguments.of(call).after(held_arguments(callee))).given
    for param in signature.params:
        passed = given.get(param.name, param.default)
        if isinstance(wanted, ast.arg):
            if param.name == wanted.arg:
                return inference.evaluate(passed, depth - 1) if passed else ANYTHING
        elif param.annotation is not None:
            annotation = type_hints.unquoted(param.annotation)
            is_class = False
            if isinstance(annotation, ast.Subscript) and real_name(annotation.value) in ("type", "Type"):
                annotation, is_class = annotation.slice, True
            if last_name(annotation) == wanted:
                own = (callee.receiver,) if callee.receiver else ()
                values = inference.evaluate(passed, depth - 1) if passed else own
                return tuple(map(type_hints.instance_of, values)) if is_class else values
    return ()
