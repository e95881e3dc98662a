"""What `value.name` may be."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from blastradius.model.limits import NEAREST_SUBCLASS_FILES
from blastradius.semantic.classes import UNSEEN
from blastradius.semantic.inference import assignments, calls, libraries, type_hints
from blastradius.semantic.inference.substitution import substituted
from blastradius.semantic.inference.values import (
    ANYTHING,
    GUESS,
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
    ModuleValue,
    Parameter,
    Super,
    TypeVariable,
    Value,
    Values,
    guessed,
    is_informative,
    union,
)
from blastradius.syntax.ancestry import nodes_in
from blastradius.syntax.nodes import dotted
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.symbols import Binding, Symbol

if TYPE_CHECKING:
    from blastradius.semantic.inference.evaluator import Inference

TASK_CALLS = ("delay", "s", "si", "send", "kiq", "defer", "enqueue")
_TASK_DECORATORS = ("task", "shared_task", "periodic_task", "actor", "job", "db_task")
QUEUED_JOB = External("tasks.QueuedJob()")


def attribute(inference: Inference, value: Value, name: str, depth: int) -> Values:
    """What `value.name` may be."""
    if isinstance(value, Instance | ClassValue):
        return _of_object(inference, value, name, depth)
    if isinstance(value, ModuleValue):
        return inference.of_referents(inference.names.member(value, name), depth)
    if isinstance(value, External):
        return libraries.attribute(value, name)
    if isinstance(value, Super):
        member = inference.classes.lookup(value.receiver.symbol, name, value.after)
        if member is None:
            return _from_outside(inference, value.receiver, name) or ANYTHING
        return _member_value(inference, member, value.receiver, depth)
    if isinstance(value, Literal | Container):
        return (ContainerMethod(value, name),)
    if isinstance(value, TypeVariable):
        return union(inference.attribute(option, name, depth) for option in value.bound)
    if isinstance(value, Function) and (name == "__call__" or (name in TASK_CALLS and is_task(value.symbol))):
        return (value,)
    if isinstance(value, Marker):
        return () if value is NONE else (value,)
    return ANYTHING


def is_task(function: Symbol) -> bool:
    """Whether a decorator makes the function a job of a task queue."""
    return any(name in _TASK_DECORATORS for name in function.decorators)


def queues(call: ast.Call, function: Symbol) -> bool:
    """Whether the call only orders the task, as `.delay()` does, and so does not give its result."""
    method = getattr(call.func, "attr", "")
    return method in TASK_CALLS and method != function.name and is_task(function)


def stores_of(cls: Symbol, name: str) -> list[ast.Attribute]:
    """The assignments to `self.name` in the class's own methods."""
    return [
        node
        for line in dict.fromkeys(cls.stores.get(name, ()))
        for node in cls.module.chunk_at(line).named.get(name, ())
        if isinstance(node, ast.Attribute) and node.lineno == line and isinstance(node.ctx, ast.Store)
        if isinstance(node.value, ast.Name)
    ]


def proxied(inference: Inference, receiver: Instance, depth: int) -> Values:
    """The objects that a `__getattr__` of the form `getattr(target, name)` hands look-ups to."""
    hook = inference.classes.lookup(receiver.symbol, "__getattr__")
    if hook is None or hook.function is None or len(hook.function.args.args) != 2:
        return ()
    asked = hook.function.args.args[1].arg
    targets = [
        call.args[0]
        for call in nodes_in(hook, ast.Call)
        if refers_to(call, "builtins.getattr") and len(call.args) > 1 and dotted(call.args[1]) == asked
    ]
    return union(inference.values(target, depth - 1) for target in targets)


def _of_object(inference: Inference, receiver: Instance | ClassValue, name: str, depth: int) -> Values:
    if name == "__class__" and isinstance(receiver, Instance):
        return (type_hints.class_of(receiver),)
    classes = inference.classes
    member = classes.lookup(receiver.symbol, name)
    if member and member.kind != "variable":
        found = _member_value(inference, member, receiver, depth)
        if member.is_property or not any(name in base.stores for base in classes.lineage(receiver.symbol)):
            return guessed(found) if classes.may_be_shadowed(receiver.symbol, member) else found
    if said := _declared(inference, receiver, name, depth):
        return said
    found = _written(inference, member, classes.lineage(receiver.symbol), receiver, name, depth)
    may_vary = not is_informative(found) or any(isinstance(value, ClassValue | Function) for value in found)
    may_be_replaced = not receiver.exact and may_vary and depth > 2
    if may_be_replaced and (found or not classes.outside_bases(receiver.symbol)):
        for cls in classes.subclasses(receiver.symbol, NEAREST_SUBCLASS_FILES):
            below = receiver._replace(symbol=cls, is_self=False)
            if replaced := _written(inference, cls.member(name), [cls], below, name, depth - 1):
                found = guessed([*found, *replaced])
    if found:
        return found if is_informative(found) else (*found, UNKNOWN)
    return _supplied_otherwise(inference, receiver, name, depth)


def _declared(inference: Inference, receiver: Instance | ClassValue, name: str, depth: int) -> Values:
    for cls in inference.classes.lineage(receiver.symbol) if depth > 0 else ():
        member = cls.member(name)
        bindings = (
            [binding.node for binding in member.bindings if binding.kind == "variable"] if member else []
        )
        for binding in filter(None, [*bindings, *stores_of(cls, name)]):
            if said := assignments.declared(inference, binding, depth - 1):
                return _through_descriptors(
                    inference, substituted(inference, said, receiver, depth), None, depth
                )
        if member:
            break
    return ()


def _written(
    inference: Inference,
    member: Symbol | None,
    lineage: list[Symbol],
    receiver: Instance | ClassValue,
    name: str,
    depth: int,
) -> Values:
    """The member's value, and everything that the methods of these classes assign to the attribute."""
    found = [_member_value(inference, member, receiver, depth)] if member else []
    for cls in lineage:
        for store in stores_of(cls, name):
            stored = inference.once(assignments.bound_value, inference, store, depth - 1)
            # A parameter of the storing method must not be taken for one of the method that reads it.
            found.append(substituted(inference, stored, receiver, depth))
            if any(isinstance(value, Parameter) for value in stored):
                found.append((GUESS,))
    return union(found)


def _member_value(
    inference: Inference, member: Symbol, receiver: Instance | ClassValue, depth: int
) -> Values:
    if member.is_property:
        is_read = isinstance(receiver, Instance) or "class" in " ".join(member.decorators)
        return calls.result(inference, Function(member, receiver), None, depth) if is_read else ANYTHING
    referents = inference.names.follow(member)
    if len(referents) == 1 and isinstance(referents[0], Binding) and referents[0].kind == "function":
        return (Function(referents[0].symbol, receiver),)
    return _through_descriptors(inference, inference.of_referents(referents, depth), receiver, depth)


def _through_descriptors(
    inference: Inference, values: Values, receiver: Instance | ClassValue | None, depth: int
) -> Values:
    found: list[Values] = []
    for value in values:
        if isinstance(value, Function) and value.receiver is None and receiver:
            found.append((Function(value.symbol, receiver),))
        elif isinstance(value, Container) and value.kind == "property":
            getters = [
                option._replace(receiver=receiver) if isinstance(option, Function) else option
                for option in value.items[0]
            ]
            found += [calls.result(inference, getter, None, depth - 1) for getter in getters]
        elif isinstance(value, Instance) and (get := inference.classes.lookup(value.symbol, "__get__")):
            got = calls.result(inference, Function(get, value), None, depth - 1)
            found.append(guessed(got if receiver else (*got, value)))
        else:
            found.append((value,))
    return union(found)


def _supplied_otherwise(
    inference: Inference, receiver: Instance | ClassValue, name: str, depth: int
) -> Values:
    if isinstance(receiver, ClassValue):
        metaclass = inference.classes.metaclass(receiver.symbol)
        if isinstance(metaclass, Symbol) and inference.classes.lookup(metaclass, name):
            return inference.attribute(Instance(metaclass), name, depth - 1)
    elif targets := proxied(inference, receiver, depth):
        return guessed(union(inference.attribute(target, name, depth - 1) for target in targets))
    return _from_outside(inference, receiver, name) or ANYTHING


def _from_outside(inference: Inference, receiver: Instance | ClassValue, name: str) -> Values:
    bases = inference.classes.outside_bases(receiver.symbol)
    if not bases or UNSEEN in bases:
        return ()
    called = "()" if isinstance(receiver, Instance) else ""
    return (External(f"{bases[0]}{called}.{name}", receiver.symbol),)
