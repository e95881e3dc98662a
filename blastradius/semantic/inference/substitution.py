"""Turns what a function returns in general into what it returns for one receiver and one call."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from blastradius.semantic.inference import type_hints
from blastradius.semantic.inference.values import (
    ClassValue,
    Container,
    Function,
    Instance,
    Parameter,
    TypeVariable,
    Value,
    Values,
    is_informative,
    union,
)
from blastradius.syntax.symbols import Symbol

if TYPE_CHECKING:
    from blastradius.semantic.inference.evaluator import Inference

# What a call gives for a parameter, or for a type variable by its name; empty if it does not say.
Supplied = Callable[[ast.arg | str], Values]


def substituted(
    inference: Inference,
    values: Values,
    receiver: Instance | ClassValue | None,
    depth: int,
    supplied: Supplied | None = None,
) -> Values:
    """The values, with `self`, parameters and type variables replaced by what they stand for here."""

    def replace(value: Value) -> Values:
        if isinstance(value, Instance | ClassValue) and value.is_self:
            if receiver is None or not inference.classes.is_subclass(receiver.symbol, value.symbol):
                return (value._replace(is_self=False),)
            if isinstance(value, type(receiver)):
                return (receiver,)
            return (type(value)(receiver.symbol, receiver.exact, receiver.is_self),)
        if isinstance(value, Instance) and value.type_arguments:
            return (value._replace(type_arguments=tuple(map(replace_all, value.type_arguments))),)
        if isinstance(value, Container):
            return (Container(value.kind, tuple(map(replace_all, value.items))),)
        if isinstance(value, Function) and value.receiver and value.receiver.is_self:
            (bound_to,) = replace(value.receiver)
            return (
                Function(value.symbol, bound_to if isinstance(bound_to, Instance | ClassValue) else None),
            )
        if isinstance(value, Parameter) and supplied:
            return supplied(value.node) or (value,)
        if isinstance(value, TypeVariable):
            given = type_arguments(inference, receiver, depth).get(value.name, ()) if receiver else ()
            if not is_informative(given) and supplied:
                given = supplied(value.name)
            if not is_informative(given):
                return value.bound
            return tuple(map(type_hints.class_of, given)) if value.is_class else given
        return (value,)

    def replace_all(several: Values) -> Values:
        return union(map(replace, several))

    return replace_all(values)


def type_arguments(inference: Inference, receiver: Instance | ClassValue, depth: int) -> Mapping[str, Values]:
    """What each type variable of the receiver's class, and of its generic bases, stands for."""
    own = receiver.type_arguments if isinstance(receiver, Instance) else ()
    known = dict(zip(type_hints.type_parameters(receiver.symbol), own, strict=False))
    for cls in inference.classes.lineage(receiver.symbol):
        for base, given in _generic_bases(inference, cls, depth):
            for name, values in zip(type_hints.type_parameters(base), given, strict=False):
                filled = union(
                    known.get(value.name, ()) if isinstance(value, TypeVariable) else [value]
                    for value in values
                )
                known.setdefault(name, filled)
    return known


def _generic_bases(inference: Inference, cls: Symbol, depth: int) -> list[tuple[Symbol, tuple[Values, ...]]]:
    written = cls.node.bases if isinstance(cls.node, ast.ClassDef) else []
    return [
        (value.symbol, value.type_arguments)
        for base in written
        if isinstance(base, ast.Subscript)
        for value in type_hints.described(inference, base, depth - 1)
        if isinstance(value, Instance)
    ]
