"""The report's account of each pin that moved: what was checked, and what was not."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal

from blastradius.diff.bodies import Body
from blastradius.diff.contracts import signature_text
from blastradius.diff.dependencies.bumps import UNUSED, Bump
from blastradius.diff.dependencies.verdict import OUTCOMES, Verdict
from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.engine.records import symbol_kind
from blastradius.engine.symbol_diff import diff_of
from blastradius.model.report import Change, Dependency, Notice
from blastradius.model.text import count, some
from blastradius.semantic.packages.requirements import line_of
from blastradius.storage.packages.release import Release

_MOST_USERS = 20
_MOST_MERELY_CHANGED = 50
_MOST_DIFF_ROWS = 40


def dependency_records(patch: Patch, bumps: Sequence[Bump], unbounded: bool) -> list[Dependency]:
    """Those that the project uses come first. A package that the patch adds has no past to compare with."""
    told = [bump for bump in bumps if bump.move.old and bump.move.new]
    told.sort(key=lambda bump: (not _outcomes(bump).count("broken"), not bump.importers, bump.move.package))
    return [_record(patch, bump, unbounded) for bump in told]


def unchecked_notices(records: Sequence[Dependency]) -> Iterator[Notice]:
    if names := [record.package for record in records if record.checked in ("none", "unused")]:
        yield Notice("blind-spot", f"the uses of {some(names)} were not checked against the new release")


def _record(patch: Patch, bump: Bump, unbounded: bool) -> Dependency:
    move, pair = bump.move, bump.pair
    assert move.old and move.new
    users = [
        f"{module.path}:{next((n for top in sorted(bump.top_levels) for n in module.lines_with(top, '')), 1)}"
        for module in bump.importers[: None if unbounded else _MOST_USERS]
    ]
    old, new = (it.version if isinstance(it, Release) else "" for it in (pair.old, pair.new))
    return Dependency(
        move.package,
        move.new.path,
        line_of(patch.head, move.new),
        move.old.written,
        move.new.written,
        _checked(bump),
        f"{_chosen(bump)}{_summary(bump)}",
        old,
        new,
        tuple(users),
        tuple(_changes(bump, unbounded)),
    )


def _checked(bump: Bump) -> Literal["both", "new", "none", "unused"]:
    if not isinstance(bump.pair.new, Release):
        return "unused" if bump.pair.new is UNUSED else "none"
    return "both" if isinstance(bump.pair.old, Release) else "new"


def _gravest(bump: Bump) -> list[Verdict]:
    """One verdict for each name that the project uses, the gravest first."""
    parsed = [use.verdict for use in bump.uses]
    # A spelled name that went and has no broken use stands under a guard.
    spelled = [verdict for verdict in bump.names if verdict.outcome in ("changed", "same")]
    found: dict[str, Verdict] = {}
    for verdict in sorted(
        (*parsed, *spelled), key=lambda it: (OUTCOMES.index(it.outcome), it.cause, it.name)
    ):
        found.setdefault(verdict.cause, verdict)
    return list(found.values())


def _outcomes(bump: Bump) -> list[str]:
    return [verdict.outcome for verdict in _gravest(bump)]


def _chosen(bump: Bump) -> str:
    pair = bump.pair
    sides = zip((bump.move.old, bump.move.new), (pair.old, pair.new), pair.why, strict=True)
    said = [
        f"{release.version} is {why} of {pin.written}"
        for pin, release, why in sides
        if pin and why and isinstance(release, Release)
    ]
    return f"{', and '.join(said)}. " if said else ""


def _summary(bump: Bump) -> str:
    old, new = bump.pair.old, bump.pair.new
    if not isinstance(new, Release):
        return f"Not checked: {new}."
    if bump.views is None:
        return "That is one release, so nothing moved."
    outcomes = _outcomes(bump)
    if not outcomes:
        return "We use no name of this package. What other packages ask of it was not checked."
    broken, deprecated = outcomes.count("broken"), outcomes.count("deprecated")
    changed = outcomes.count("changed") + outcomes.count("new default")
    used = f"We use {count(len(outcomes), 'name')} of this package."
    if not isinstance(old, Release):
        return f"{used} {broken or 'None'} failed in {new.version}. The old release was not read: {old}."
    retired = f", {deprecated} became deprecated" if deprecated else ""
    return f"{used} {broken or 'None'} broke{retired}, and {changed or 'none'} changed inside."


def _changes(bump: Bump, unbounded: bool) -> Iterator[Change]:
    verdicts = [verdict for verdict in _gravest(bump) if verdict.outcome != "same"]
    merely_changed = [verdict for verdict in verdicts if verdict.outcome == "changed"]
    left_out = [] if unbounded else merely_changed[_MOST_MERELY_CHANGED:]
    for verdict in (verdict for verdict in verdicts if verdict not in left_out):
        old, new = verdict.old, verdict.new
        if (symbol := old or new) is None:
            continue
        is_read = all(it is None or it.kind == "function" for it in (old, new))
        change = (
            SymbolChange("modified", *(Body(it) if it else None for it in (old, new))) if is_read else None
        )
        yield Change(
            verdict.cause,
            "modified" if new else "removed",
            symbol.path,
            symbol.line,
            symbol.end_line,
            symbol_kind(symbol),
            old_signature=signature_text(old) if old else None,
            new_signature=signature_text(new) if new else None,
            differences=tuple(change.differences()) if change else (),
            diff=diff_of(change, _MOST_DIFF_ROWS) if change else (),
        )
