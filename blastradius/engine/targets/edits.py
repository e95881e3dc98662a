"""How the statements of a changed function relate to those that it had: edited, moved or newly guarded."""

import ast
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.engine.targets.conditions import (
    Branch,
    shifted,
)
from blastradius.engine.targets.effects import (
    Effect,
    own_effect,
)
from blastradius.semantic.memo import memoized
from blastradius.syntax.ancestry import nodes_in
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.nodes import last_name, targets_of, unawaited
from blastradius.syntax.structure import head_nodes, structure_key

MOST_STATEMENTS = 24
# Of the old statements that one new or dropped test decides about.
MOST_DECIDED = 8


class Shift(NamedTuple):
    """An old statement that now stands behind one more branch, or no longer behind one."""

    branch: Branch
    is_gained: bool
    effect: Effect


@memoized
def shifts_of(patch: Patch, change: SymbolChange) -> list[Shift]:
    """For each test that came or went, the plainest effect of the old code that it decides about."""
    if not change.base or not any(isinstance(step, ast.If) for step in (*change.added, *change.dropped)):
        return []
    decided: dict[tuple[Branch, bool], list[ast.stmt]] = {}
    for statement in nodes_in(change.symbol, ast.Expr, ast.Assign, ast.Raise, ast.Continue):
        old = patch.counterpart_node(statement) or (
            statement in change.added and former_of(change, statement)
        )
        lost, gained = shifted(old, statement) if old else ([], [])
        lost = [branch for branch in lost if not has_moved(patch, change, branch[0])]
        if bool(lost) != bool(gained):
            decided.setdefault(((lost or gained)[0], bool(gained)), []).append(statement)
    found = []
    for (branch, is_gained), statements in decided.items():
        effects = [own_effect(patch.head, change.symbol, step) for step in statements[:MOST_DECIDED]]
        found += [Shift(branch, is_gained, effect) for effect in effects if effect]
    return sorted(found, key=lambda shift: -shift.effect.plainness)


@memoized
def has_moved(patch: Patch, change: SymbolChange, old: ast.AST) -> bool:
    """Whether the patch put this code into another function."""
    key = structure_key(old)
    return any(
        type(node) is type(old) and structure_key(node) == key
        for other in patch.source_changes[:MOST_STATEMENTS]
        if other is not change
        for node in nodes_among(other.added)
    )


def subject_of(clause: ast.AST) -> tuple[type, str]:
    """What two versions of one statement have in common."""
    targets = targets_of(clause)
    value = targets[0] if targets else getattr(clause, "exc", None) or getattr(clause, "value", None)
    is_plain_return = isinstance(clause, ast.Return) and not last_name(value)[:1].isupper()
    return type(clause), "" if is_plain_return or not value else last_name(unawaited(value))


def former_of(change: SymbolChange, clause: ast.AST) -> ast.AST | None:
    """The dropped statement that this one is an edit of."""
    twins = change.alignment.twins if change.alignment else {}

    def likeness(first: ast.AST, second: ast.AST) -> float:
        ours, theirs = ({last_name(node) for node in head_nodes(side)} - {""} for side in (first, second))
        return len(ours & theirs) / len(ours | theirs) if ours or theirs else 1.0

    olds, news = (
        [
            other
            for other in side[: MOST_STATEMENTS * 2]
            if other not in twins and subject_of(other) == subject_of(clause)
        ]
        for side in (change.dropped, change.added)
    )
    old = max(olds, key=lambda other: likeness(other, clause), default=None)
    if old is None or clause not in news:
        return None
    if len(olds) == len(news):
        old = olds[news.index(clause)]
        return old if likeness(old, clause) or not hasattr(clause, "body") else None
    return (
        old if max(news, key=lambda other: likeness(old, other)) is clause and likeness(old, clause) else None
    )
