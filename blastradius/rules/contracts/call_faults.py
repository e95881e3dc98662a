"""Gives each broken call one fault, so that a rename is not also a removal and an addition."""

import ast
from typing import NamedTuple

from blastradius.diff.contracts import SignatureDiff
from blastradius.diff.patch import Patch
from blastradius.rules.contracts.broken_calls import CallComparison, compared_calls
from blastradius.rules.contracts.callables import Target
from blastradius.semantic.memo import memoized
from blastradius.syntax.ancestry import nodes_in
from blastradius.syntax.nodes import is_none, last_name
from blastradius.syntax.signatures import Kind
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol

_FOR_FIELDS = {
    "params-renamed": "field-removed",
    "param-removed": "field-removed",
    "required-param-added": "required-field-added",
}


class CallFault(NamedTuple):
    pattern: str
    call: CallComparison
    # The parameters concerned, by the names that the call was written for.
    names: list[str]


@memoized
def call_faults(patch: Patch) -> list[CallFault]:
    """All that can be an error or a warning, and a few of those that rest on a shared name alone."""
    found: list[CallFault] = []
    guesses: dict[Symbol, list[CallFault]] = {}
    for fault in filter(None, map(_fault, compared_calls(patch))):
        callee = fault.call.new
        is_guess = callee.confidence == "possible" and not patch.head.is_unique_name(callee.symbol.name)
        (guesses.setdefault(callee.symbol, []) if is_guess else found).append(fault)
    for symbol, faults in guesses.items():
        found += patch.cuts.first(faults, "few", f"calls that may mean {symbol.qualname}")
    return found


def _fault(call: CallComparison) -> CallFault | None:
    old, diff = call.old, call.diff
    if old is None or diff is None:
        return None if call.faults.fits else CallFault("call-mismatch", call, [])
    found = _silent(call, old, diff) if call.faults.fits else _failing(call, old, diff)
    pattern, names = next(((pattern, names) for pattern, names in found.items() if names), ("", []))
    if not pattern:
        return None if call.faults.fits else CallFault("call-mismatch", call, [])
    if call.new.record and old.record:
        pattern = _FOR_FIELDS.get(pattern, pattern)
    return CallFault(pattern, call, names)


def _failing(call: CallComparison, old: Target, diff: SignatureDiff) -> dict[str, list[str]]:
    was, faults = old.bound, call.faults
    by_keyword = [name for name, _ in old.arguments.keywords if name not in was.unexpected]
    refused = [name for name in by_keyword if name in faults.unexpected]
    removed = [param.name for param in diff.removed if param.name in was.given]
    misplaced = [
        before.name
        for before, after in diff.narrowed_kinds
        if before.name in (was.by_position if after.kind is Kind.KEYWORD_ONLY else by_keyword)
    ]
    overflows = bool(faults.surplus or faults.repeated)
    unplaced = [f"*{lost.name}" for lost in diff.lost_variadics if lost.kind is Kind.REST and faults.surplus]
    renamed = [name for name in by_keyword if name in diff.renamed]
    return {
        "params-renamed": [
            name for name in renamed if name in refused or diff.renamed[name] in faults.missing
        ],
        "param-kind-changed": misplaced,
        "param-removed": refused
        or ([name for name in removed if name in was.by_position] + unplaced) * overflows,
        "required-param-added": _omitted(call, diff) if faults.missing else [],
        "param-order-changed": list(faults.repeated or faults.missing) if was.fits and diff.moved else [],
    }


def _omitted(call: CallComparison, diff: SignatureDiff) -> list[str]:
    """A parameter put in front takes the argument of its neighbour, which only seems to be missing."""
    given = call.old.bound.given if call.old else {}
    named = [name for name, _ in call.new.arguments.keywords]
    wanted = [name for name in diff.newly_required if name not in given and name not in named]
    return [name for name in wanted if name in call.faults.missing] or (
        wanted if call.is_unchanged or diff.moved else []
    )


def _silent(call: CallComparison, old: Target, diff: SignatureDiff) -> dict[str, list[str]]:
    new = call.new
    if new.record and new.record.extra == "ignore":
        dropped = [
            name for name, _ in new.arguments.keywords if diff.old.get(name) and not diff.new.get(name)
        ]
        if dropped:
            return {"param-removed": dropped}
    mentioned = {constant.value for constant in nodes_in(new.symbol, ast.Constant)}
    swallowed = [name for name, _ in new.arguments.keywords if name in diff.renamed and name not in mentioned]
    return {
        "params-renamed": [] if new.record or _hands_up(old, new) else swallowed,
        "param-order-changed": _displaced(old, new, diff) if call.is_unchanged else [],
    }


def _hands_up(old: Target, new: Target) -> bool:
    """Whether an override now stands before the old callee, and passes its other keywords on."""
    is_override = new.symbol.name == old.symbol.name and new.symbol.qualname != old.symbol.qualname
    return is_override and any(keyword.arg is None for keyword in nodes_in(new.symbol, ast.keyword))


def _displaced(old: Target, new: Target, diff: SignatureDiff) -> list[str]:
    was, now = old.bound, new.bound
    # One argument that is named like its new parameter shows that the call was written for the new order.
    pairs = zip(was.by_position, now.by_position, strict=False)
    if any(
        before != after == last_name(now.given[after]) and not diff.old.get(after) for before, after in pairs
    ):
        return []
    found = []
    for before, after in zip(was.by_position, now.by_position, strict=False):
        is_other = diff.renamed.get(before, before) != after and (diff.new.get(before) or diff.old.get(after))
        passed = now.given[after]
        # An argument named like its new parameter was in the wrong place before, and the patch mends that.
        is_right = last_name(passed) == after or structure_key(passed) == structure_key(now.given.get(before))
        if is_other and not is_right and not _succeeds(diff, before, after):
            found.append(before)
    return found


def _succeeds(diff: SignatureDiff, before: str, after: str) -> bool:
    """Whether a parameter has a new name, and its old one lives on as a keyword that defaults to None."""
    old, new, kept = diff.old.get(before), diff.new.get(after), diff.new.get(before)
    if not (old and new and kept) or diff.old.get(after) or is_none(old.default) or not is_none(kept.default):
        return False
    has_its_default = old.default is not None and structure_key(old.default) == structure_key(new.default)
    has_its_type = bool(old.annotation) and structure_key(old.annotation) == structure_key(new.annotation)
    is_last = kept is diff.new.params[-1] and diff.new.params[-2] is not new
    return (has_its_default or has_its_type) and (is_last or kept.kind is Kind.KEYWORD_ONLY)
