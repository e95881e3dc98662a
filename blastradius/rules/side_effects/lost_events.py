"""A function no longer sends a signal, an event or a task."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from blastradius.diff.patch import Patch
from blastradius.frameworks.signals import LISTENER_DECORATORS
from blastradius.model.text import quoted
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import source_containing
from blastradius.syntax.ancestry import call_of, nodes_in, text_of
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.nodes import dotted
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Symbol

if TYPE_CHECKING:
    from blastradius.rules.side_effects.emissions import Signal

_LISTEN = (*LISTENER_DECORATORS, "subscribe", "on", "listen", "add_listener")


@detector("event-not-emitted")
def event_not_emitted(patch: Patch) -> Iterator[Evidence]:
    for change in patch.source_changes:
        if not (
            change.base and change.head and change.head.function and (change.dropped or change.heads_changed)
        ):
            continue
        from blastradius.frameworks.orm.bulk_writes import bypassed_receiver, is_sent_by_saving
        from blastradius.rules.side_effects.events import event_at
        from blastradius.rules.side_effects.lost_signals import lost_signals

        found = lost_signals(patch, change, event_at, event_at, lambda new, old: _stands_in(patch, new, old))
        lost = [
            signal.subject
            for signal in found
            if not _is_retired(patch, signal) and not _is_run_at_once(change.head, signal)
            if not is_sent_by_saving(patch.base, change.base, patch.head, change.head, signal.subject)
        ]
        if lost:
            message = f"{change.head.name}() no longer sends {quoted(lost)}, nor does anything that it calls"
            yield Evidence(change.head, message, change.head, often_unwanted=_is_switched_off(change.head))
        elif any(real_name(node).endswith(("update", "bulk_create")) for node in nodes_among(change.added)):
            if receiver := bypassed_receiver(patch.base, change.base, patch.head, change.head):
                message = (
                    f"{change.head.name}() now writes in bulk, which sends no signal to {receiver.name}()"
                )
                yield Evidence(change.head, message, change.head)


def _stands_in(patch: Patch, new: Signal, old: Signal) -> bool:
    """The same event, or one that the patch introduces in its place."""
    if new.subject == old.subject:
        return True
    if patch.origins(new.node):
        return False
    is_unspelled = any(dotted(getattr(signal.node, "func", None)) == signal.subject for signal in (new, old))
    holders = map(patch.base.files.module, sorted(_holders(patch.base, new.subject)))
    return is_unspelled or not any(new.subject in holder.text for holder in holders)


def _is_retired(patch: Patch, signal: Signal) -> bool:
    """Whether the patch also removed the event's definition, or its last listener."""
    if any(
        change.base and not change.head and change.base.name == signal.subject
        for change in patch.source_changes
    ):
        return True
    return _has_listener(patch.base, signal.subject) and not _has_listener(patch.head, signal.subject)


def _has_listener(program: Program, subject: str) -> bool:
    holders = map(
        program.files.module, sorted(_holders(program, subject) & source_containing(program, *_LISTEN))
    )
    return any(
        subject in text_of(call)
        for module in holders
        for verb in module.spellings(*_LISTEN)
        for node in module.mentions(verb)
        if (call := call_of(node) or node) and isinstance(call, ast.Call | ast.Attribute)
    )


def _holders(program: Program, subject: str) -> frozenset[str]:
    """The files that have every word of the subject."""
    holders = [*map(program.files.containing, re.findall(r"[^\W\d]\w+", subject))]
    return frozenset.intersection(*holders) if holders else frozenset()


def _is_run_at_once(function: Symbol, signal: Signal) -> bool:
    """Whether the task that was queued is now called directly or, having queued itself, now loops."""
    is_looping = signal.subject == function.name and bool(nodes_in(function, ast.For, ast.While))
    return is_looping or any(real_name(call) == signal.subject for call in nodes_in(function, ast.Call))


def _is_switched_off(function: Symbol) -> bool:
    """Whether the function was left with nothing to do, which nobody does by oversight."""
    return all(
        isinstance(line, ast.Pass | ast.Return | ast.Expr)
        and isinstance(getattr(line, "value", None), ast.Constant | None)
        for line in getattr(function.function, "body", ())
    )
