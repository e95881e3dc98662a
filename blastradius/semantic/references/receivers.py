"""What stands before the dot at a place. It is worked out once, however many members have the name."""

import ast
from dataclasses import dataclass
from functools import cache

from blastradius.semantic.inference import attributes
from blastradius.semantic.inference.evaluator import Inference
from blastradius.semantic.inference.exclusion import is_tested
from blastradius.semantic.inference.values import (
    NONE,
    UNKNOWN,
    ClassValue,
    Container,
    Function,
    Instance,
    Literal,
    TypeVariable,
    Value,
    Values,
)
from blastradius.semantic.references.receiver_guessing import COMMON_NAMES, Hints, hints_of


@dataclass(frozen=True, eq=False, slots=True)
class Receiver:
    """One object for all the places that are alike, so that a search judges them together."""

    # The attribute that is asked of it.
    member: str
    values: Values
    # Only where it may be unknown.
    hints: Hints | None


class Receivers:
    def __init__(self, _: Inference) -> None:
        self._at: dict[tuple[Inference, ast.expr, str, int], Receiver] = {}
        self._alike: dict[tuple[str, Values, Hints | None], Receiver] = {}
        self.is_tested = cache(is_tested)

    def at(self, inference: Inference, node: ast.expr, member: str, depth: int) -> Receiver:
        place = inference, node, member, depth
        if (found := self._at.get(place)) is None:
            values = _opened(inference, inference.values(node, depth), member, depth)
            hints = hints_of(inference.files, node, member) if UNKNOWN in values else None
            facts = member, values, hints
            found = self._at[place] = self._alike.setdefault(facts, Receiver(*facts))
        return found


def _opened(inference: Inference, receivers: Values, name: str, depth: int) -> Values:
    """The receivers, with type variables and proxies replaced by what stands behind them."""
    opened: list[Value] = []
    classes = inference.classes
    for receiver in receivers:
        opened += receiver.bound if isinstance(receiver, TypeVariable) else [receiver]
        if isinstance(receiver, Instance | ClassValue) and not classes.has(receiver.symbol, name):
            if isinstance(receiver, Instance) and classes.lookup(receiver.symbol, "__getattr__"):
                opened += [UNKNOWN, *attributes.proxied(inference, receiver, depth)]
            elif not receiver.exact and not classes.outside_bases(receiver.symbol):
                opened.append(UNKNOWN)  # the type does not have it, so it is not the whole truth
        elif isinstance(receiver, Literal | Container) and name not in COMMON_NAMES:
            opened.append(UNKNOWN)
        elif isinstance(receiver, Function) and receiver.symbol.decorators:
            opened.append(UNKNOWN)  # the decorator may have made an object of it
    return tuple(value for value in opened if value is not NONE) or (UNKNOWN,)
