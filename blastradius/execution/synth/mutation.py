"""Varies probes that are known to fit, keeping the type of whatever it replaces."""

from __future__ import annotations

import ast
import random
from collections.abc import Iterator, Mapping
from dataclasses import replace

from blastradius.execution.synth.edits import Editor, Literal, Slot, expression
from blastradius.execution.synth.probes import Imports, Probe
from blastradius.syntax.nodes import last_name

_EDGES_PER_LITERAL = 12
_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div)
_ODD_TEXT = (" ", "é", "_", "-", ",", ".", "0", "A", "'", '"', "\n")


class Mutator:
    def __init__(
        self, literals: Mapping[type, list[Literal]], options: list[tuple[str, str]], imports: Imports
    ) -> None:
        """`options` are keyword arguments that the target takes, and `imports` what their values need."""
        self._imports = imports
        self._literals = literals
        self._options = options
        self._random = random.Random(0)

    def at_edges(self, probe: Probe) -> Iterator[Probe]:
        """Each literal in turn at each of the most promising values, and each option."""
        editor = Editor(probe)
        for rank in range(_EDGES_PER_LITERAL):
            for slot in editor.literals:
                for value in self._literals[type(ast.literal_eval(slot.node))][rank : rank + 1]:
                    yield editor.replaced(slot, expression(repr(value)))
            for name, source in self._options[rank : rank + 1] if probe.is_direct else ():
                yield self._passing(editor, name, source)

    def at_random(self, corpus: list[Probe]) -> Probe:
        """The corpus is best first, and the better half is picked more often."""
        probe = corpus[min(self._random.randrange(len(corpus)) for _ in range(2))]
        for _ in range(self._random.choice((1, 1, 2, 3))):
            editor = Editor(probe)
            step = self._random.choices(
                (self._new_literal, self._resized, self._rearranged, self._with_option, self._crossed),
                (6, 1, 2, 1, 3),
            )[0]
            probe = step(editor, self._random.choice(corpus)) or self._new_literal(editor, probe) or probe
        return probe

    def _pick(self, slots: list[Slot]) -> Slot | None:
        return self._random.choice(slots) if slots else None

    def _new_literal(self, editor: Editor, _: Probe) -> Probe | None:
        slot = self._pick(editor.literals)
        return slot and editor.replaced(slot, expression(repr(self._near(ast.literal_eval(slot.node)))))

    def _near(self, value: Literal) -> Literal:
        choose = self._random.choice
        if value is None or isinstance(value, bool):
            return not value
        if isinstance(value, bytes) or self._random.random() < 0.35:
            return choose(self._literals[type(value)])
        if isinstance(value, str):
            cut = self._random.randint(0, len(value))
            inserted = value[:cut] + choose(_ODD_TEXT) + value[cut:]
            return choose((inserted, inserted, value[:cut], value[cut:], value.swapcase(), value * 2))
        small = type(value)(self._random.randint(2, 30))
        return choose((value + 1, value - 1, -value, value * 2, value * choose((3, 5, 10)), small, small))

    def _resized(self, editor: Editor, _: Probe) -> Probe | None:
        slot = self._pick([slot for slot in editor.slots if slot.is_removable and slot.field != "args"])
        times = self._random.choice((0, 2)) if slot and slot.field == "elts" else 0
        return slot and editor.replaced(slot, *[slot.node] * times)

    def _rearranged(self, editor: Editor, _: Probe) -> Probe | None:
        slot = self._pick([slot for slot in editor.slots if isinstance(slot.node, ast.BinOp)])
        if slot is None:
            return None
        left, right = slot.node.left, slot.node.right
        other = ast.BinOp(left, self._random.choice(_OPERATORS)(), right)
        negated = ast.UnaryOp(ast.USub(), slot.node)
        choices = (other, other, negated, ast.BinOp(right, slot.node.op, left), left, right)
        return editor.replaced(slot, self._random.choice(choices))

    def _with_option(self, editor: Editor, _: Probe) -> Probe | None:
        can_take = self._options and editor.probe.is_direct
        return self._passing(editor, *self._random.choice(self._options)) if can_take else None

    def _passing(self, editor: Editor, name: str, source: str) -> Probe:
        return replace(editor.with_keyword(name, source), imports={**self._imports, **editor.probe.imports})

    def _crossed(self, editor: Editor, donor: Probe) -> Probe | None:
        """With a part of another probe that stood in the same kind of place."""
        slot = self._pick([slot for slot in editor.slots if isinstance(slot.node, ast.expr)])
        alike = [other for other in Editor(donor).slots if slot and _role(other) == _role(slot)]
        given = self._pick([other for other in alike if isinstance(other.node, ast.expr)])
        if slot is None or given is None:
            return None
        crossed = editor.replaced(slot, given.node)
        return replace(crossed, imports={**donor.imports, **crossed.imports})


def _role(slot: Slot) -> tuple[object, ...]:
    if isinstance(slot.parent, ast.Call):
        return last_name(slot.parent), slot.field, slot.position
    return type(slot.parent), getattr(slot.parent, "arg", None), type(slot.node)
