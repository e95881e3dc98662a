"""The events and invalidations that a function had before a patch and has no longer."""

import ast
from collections.abc import Callable, Iterator

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.frameworks.signals import LISTENER_DECORATORS
from blastradius.rules.side_effects.emissions import Finder, Signal, signals_in, signals_reached
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.program import SHALLOW
from blastradius.syntax.ancestry import chunk_of, nodes_in, statement_of, symbol_of
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.flow import conditions_at
from blastradius.syntax.nodes import unawaited, uncalled
from blastradius.syntax.qualified import real_name
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol

_LINES_OF_A_HELPER = 15


def lost_signals(
    patch: Patch,
    change: SymbolChange,
    find: Finder,
    find_now: Finder,
    stands_in: Callable[[Signal, Signal], bool],
) -> Iterator[Signal]:
    """Those that neither a callee nor a caller took over."""
    head = change.head
    if not (change.base and head and head.function):
        return
    for signal in {(found.subject, found.key): found for found in _dropped(patch, change, find)}.values():
        remaining = [
            found for found in signals_reached(patch.head, head, find_now) if stands_in(found, signal)
        ]
        if all(_is_on_another_branch(patch, found, signal) for found in remaining):
            gainers = [
                other.head
                for other in patch.source_changes
                if other.head and other.head is not head
                for found in signals_in(patch.head, other.head, find_now)
                if stands_in(found, signal) and statement_of(found.node) in other.added
            ]
            # A function that still names the event now answers it, and another one sends it.
            is_answered = signal.subject in map(real_name, nodes_in(head, ast.Name))
            if not any(is_answered or _works_with(gainer, head) for gainer in gainers):
                yield signal


def _dropped(patch: Patch, change: SymbolChange, find: Finder) -> Iterator[Signal]:
    """In the dropped statements, and in the small helpers that only those called."""
    assert change.base and change.head
    nodes = nodes_among(change.dropped)
    yield from filter(None, (find(patch.base, node) for node in nodes))
    kept = [*map(structure_key, decorators_of(change.head))]
    for decorator in (node for node in decorators_of(change.base) if structure_key(node) not in kept):
        named = uncalled(decorator)
        wrapped = [
            signal
            for function in patch.base.named(named)
            for signal in signals_in(patch.base, function, find)
        ]
        yield from wrapped or filter(None, [find(patch.base, named)])
    still_called = {real_name(node) for node in nodes_in(change.head, ast.Call)}
    for statement in change.dropped:
        value = statement.value if isinstance(statement, ast.Expr) else None
        call = unawaited(value)
        if (
            isinstance(call, ast.Call)
            and real_name(call) not in still_called
            and not find(patch.base, call.func)
        ):
            for helper in (callee.symbol for callee in patch.base.callees(call, SHALLOW + 1)):
                if helper.end_line - helper.line <= _LINES_OF_A_HELPER:
                    yield from signals_in(patch.base, helper, find)


def _is_on_another_branch(patch: Patch, kept: Signal, lost: Signal) -> bool:
    """Whether `kept` stands where it stood, under a condition that excludes the lost one's."""
    twin = patch.counterpart_node(kept.node)
    if twin is None or symbol_of(twin) is not symbol_of(lost.node):
        return False
    now, before, other = (
        {(structure_key(test), outcome) for test, outcome in conditions_at(node)}
        for node in (kept.node, twin, lost.node)
    )
    still_asked = {structure_key(statement.test) for statement in nodes_in(symbol_of(kept.node), ast.If)}
    has_branch = all(
        structure_key(statement.test) in still_asked for statement in nodes_in(symbol_of(twin), ast.If)
    )
    return has_branch and now == before and any((test, not outcome) in other for test, outcome in before)


def _works_with(gainer: Symbol, function: Symbol) -> bool:
    """Whether one calls the other, as far as names tell, or a framework runs the gainer on a write."""
    assert gainer.node and function.node
    is_hook = not LISTENER_DECORATORS.isdisjoint(gainer.decorators)
    return (
        is_hook
        or gainer.name in chunk_of(function.node).named
        or function.name in chunk_of(gainer.node).named
    )
