"""What an expression may evaluate to. An answer is a tuple of these, in a stable order."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from blastradius.syntax.symbols import Symbol


class Marker(Enum):
    UNKNOWN = "it may also be anything else"
    GUESS = "the other values are inferred, not proved"
    NONE = "it may be None"

    __hash__ = object.__hash__


UNKNOWN, GUESS, NONE = Marker.UNKNOWN, Marker.GUESS, Marker.NONE


class ModuleValue(NamedTuple):
    """A module of the repository. A namespace package has no path."""

    path: str
    stem: str
    is_package: bool

    @classmethod
    def of(cls, path: str) -> ModuleValue:
        folder, _, name = path.rpartition("/")
        is_package = name.startswith("__init__.")
        return cls(path, folder if is_package else path.rpartition(".")[0], is_package)


class ClassValue(NamedTuple):
    """A class of the repository or, unless `exact`, a subclass. `is_self` marks a method's own `cls`."""

    symbol: Symbol
    exact: bool = True
    is_self: bool = False


class Instance(NamedTuple):
    symbol: Symbol
    exact: bool = False
    is_self: bool = False
    type_arguments: tuple[Values, ...] = ()


class Function(NamedTuple):
    """A function of the repository, and the instance or class that it was looked up on."""

    symbol: Symbol
    receiver: Instance | ClassValue | None = None

    @property
    def is_bound(self) -> bool:
        """Whether a call supplies the first parameter by itself."""
        symbol = self.symbol
        if self.receiver is None or "staticmethod" in symbol.decorators or symbol.name == "__new__":
            return False
        return isinstance(self.receiver, Instance) or takes_class(symbol)


class Super(NamedTuple):
    after: Symbol
    receiver: Instance | ClassValue


class Partial(NamedTuple):
    """`functools.partial(target, ...)`, as made by `call`."""

    target: Value
    call: ast.Call


class Prefixed(NamedTuple):
    """`getattr(receiver, prefix + something)`."""

    receiver: Value
    prefix: str


class Literal(NamedTuple):
    """A constant, display, comprehension or lambda, whose parts are evaluated when they are needed."""

    node: ast.expr


class Container(NamedTuple):
    """A generic from outside, such as `list` or `dict`, and what each type argument may be."""

    kind: str
    items: tuple[Values, ...]


class ContainerMethod(NamedTuple):
    container: Literal | Container
    name: str


class Parameter(NamedTuple):
    """Whatever is passed for a parameter. It stays symbolic until something is asked of it."""

    node: ast.arg


class TypeVariable(NamedTuple):
    name: str
    bound: Values
    is_class: bool = False


class External(NamedTuple):
    """Something from outside the repository, by the way that leads to it: `flask.Flask().route`.

    `subject` is the project's class that it is about, as for `Order.objects` or `session.query(Order)`.
    """

    name: str
    subject: Symbol | None = None


Value = (
    Marker
    | ModuleValue
    | ClassValue
    | Instance
    | Function
    | Super
    | Partial
    | Prefixed
    | Literal
    | Container
    | ContainerMethod
    | Parameter
    | TypeVariable
    | External
)
Values = tuple[Value, ...]

ANYTHING: Values = (UNKNOWN,)
_MOST_VALUES = 96


def union(answers: Iterable[Iterable[Value]]) -> Values:
    """All the values of several answers, each once."""
    merged = tuple(dict.fromkeys([value for answer in answers for value in answer]))
    return merged if len(merged) <= _MOST_VALUES else tuple(dict.fromkeys((*merged[:_MOST_VALUES], UNKNOWN)))


def guessed(values: Iterable[Value]) -> Values:
    """The same values, marked as inferred and not proved."""
    return union([values, [GUESS]])


def is_informative(values: Values) -> bool:
    """Whether any value says more than that it is unknown or None."""
    return any(type(value) is not Marker for value in values)


def takes_class(method: Symbol) -> bool:
    """Whether the method's first parameter is its class."""
    implicit = method.name in ("__new__", "__init_subclass__", "__class_getitem__")
    return implicit or any(name in ("classmethod", "classproperty") for name in method.decorators)
