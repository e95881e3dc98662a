"""Makes a probe as small as it can be while it shows the same difference."""

from __future__ import annotations

import ast
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from blastradius.execution.synth.edits import Editor, Literal, expression
from blastradius.execution.synth.probes import Difference, Probe

_MOST_STEPS = 150
_MOST_CUTS = 12


def shrink(found: Difference, retry: Callable[[Probe], Difference | None], deadline: float) -> Difference:
    """`retry` answers with a difference only if it is as good as the first."""
    tried = {found.probe}
    while True:
        for probe in _smaller(found.probe):
            if len(tried) > _MOST_STEPS or time.monotonic() > deadline:
                return found
            if probe not in tried:
                tried.add(probe)
                if smaller := retry(probe):
                    found = smaller
                    break
        else:
            return found


def _smaller(probe: Probe) -> Iterator[Probe]:
    """The largest steps first."""
    editor = Editor(probe)
    for variable in probe.variables:
        yield replace(probe, variables=tuple(other for other in probe.variables if other != variable))
    yield from (editor.replaced(slot) for slot in editor.slots if slot.is_removable)
    for slot in editor.slots:
        if isinstance(slot.node, ast.BinOp):
            yield from (editor.replaced(slot, part) for part in (slot.node.left, slot.node.right))
    for slot in editor.literals:
        for value in _simpler(ast.literal_eval(slot.node)):
            yield editor.replaced(slot, expression(repr(value)))


def _simpler(value: Literal) -> Iterator[Literal]:
    """Never towards zero or the empty string: those are edges of their own, and tell a reader less."""
    if isinstance(value, str):
        yield from _shorter(value)
    elif isinstance(value, bytes):
        yield from (text.encode("latin-1") for text in _shorter(value.decode("latin-1")))
    elif isinstance(value, int | float) and not isinstance(value, bool):
        kind, sign = type(value), -1 if value < 0 else 1
        sizes = (1, 2, 3, 4, 6, abs(value) // 10, abs(value) // 2, abs(value) - 1)
        yield from [-value] if value < 0 else ()
        yield from (kind(sign * int(size)) for size in sizes if 1 <= size < abs(value))


def _shorter(text: str) -> Iterator[str]:
    for size in sorted({len(text) // 2, len(text) // 4, len(text) // 8, 1} - {0}, reverse=True):
        if 1 < len(text) <= _MOST_CUTS * size:
            yield from (text[:start] + text[start + size :] for start in reversed(range(0, len(text), size)))
