"""A place that did not follow a change of configuration."""

import ast
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

from blastradius.syntax.ancestry import Span


class Drift(NamedTuple):
    at: ast.AST | Span
    name: str
    message: str
    often_unwanted: bool = False


def renames(before: Iterable[str], after: Iterable[str]) -> dict[str, str]:
    """Among the names of one place, in their order: each that went, and the new one that stands for it."""
    old, new = list(dict.fromkeys(before)), list(dict.fromkeys(after))
    found: dict[str, str] = {}
    for kind, first, last, new_first, new_last in SequenceMatcher(
        None, old, new, autojunk=False
    ).get_opcodes():
        gone = [other for other in old[first:last] if other not in new]
        fresh = [other for other in new[new_first:new_last] if other not in old]
        if kind == "replace" and len(gone) == len(fresh):
            found.update(zip(gone, fresh, strict=True))
    for name in (name for name in old if name not in new and name not in found):
        fresh = [other for other in new if other not in old and other not in found.values()]
        likeness, best = max(
            ((SequenceMatcher(None, name, other).ratio(), other) for other in fresh), default=(0, "")
        )
        found.update({name: best} if likeness >= 0.6 else {})
    return found


def are_alike(old: str, new: str) -> bool:
    """Whether two names have a word, or most of their letters, in common."""
    return bool({*old.split("_")} & {*new.split("_")}) or SequenceMatcher(None, old, new).ratio() >= 0.6


def fate(name: str, successor: str | None) -> str:
    """What became of the name, as a clause."""
    return f"{name} was renamed to {successor}" if successor else f"{name} was removed"
