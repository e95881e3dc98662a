"""Where a name that callers use stands for another definition, or another contract, than it did."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.frameworks.records import record_of
from blastradius.semantic.definitions import declared_value
from blastradius.semantic.inference.values import ClassValue, Function
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import SHALLOW, Program
from blastradius.semantic.references.links import CONSTRUCTORS
from blastradius.syntax.symbols import Module, Symbol


class Replacement(NamedTuple):
    """A function or class of the base, and what its callers get in the head."""

    old: Symbol
    new: Symbol


@memoized
def replacements(patch: Patch) -> list[Replacement]:
    """Edited definitions, overrides that came or went, other base classes, and names imported anew."""
    found = [replacement for change in patch.changes for replacement in _by_change(patch, change)]
    for old, new in patch.changed_modules:
        found += _rebound(patch, old, new) if old and new else ()
    return [replacement for replacement in dict.fromkeys(found) if replacement.old is not replacement.new]


def _by_change(patch: Patch, change: SymbolChange) -> Iterator[Replacement]:
    base, head = change.base, change.head
    if base and head and base.kind == head.kind == "variable" and record_of(patch.head, head):
        yield Replacement(base, head)
    if base and head and {base.kind, head.kind} <= {"function", "class"}:
        yield Replacement(base, head)
        if base.kind == head.kind == "class" and change.heads_changed:
            yield from _inherited(patch, base, head)
        if base.id == head.id:
            return
    if base and base.owner and (owner := patch.counterpart(base.owner)):
        yield from _member(patch, base.owner, owner, base.name)
    if head and head.owner and (owner := patch.counterpart(head.owner)):
        yield from _member(patch, owner, head.owner, head.name)


def _inherited(patch: Patch, old: Symbol, new: Symbol) -> Iterator[Replacement]:
    before, after = patch.base.classes.lineage(old), patch.head.classes.lineage(new)
    kept = {cls.id for cls in before} & {cls.id for cls in after}
    others = [cls for cls in (*before, *after) if cls.id not in kept]
    for name in dict.fromkeys(member.name for cls in others for member in cls.members):
        yield from _member(patch, old, new, name)


def _member(patch: Patch, old_class: Symbol, new_class: Symbol, name: str) -> Iterator[Replacement]:
    if old_class.kind != "class" or new_class.kind != "class":
        return
    old, new = patch.base.classes.lookup(old_class, name), patch.head.classes.lookup(new_class, name)
    if name in CONSTRUCTORS or any(symbol and symbol.kind == "variable" for symbol in (old, new)):
        yield Replacement(old_class, new_class)  # a field may be a parameter of the constructor
    if name not in CONSTRUCTORS and old and new and new.kind == "function" and _is_comparable(old):
        yield Replacement(old, new)


def _is_comparable(member: Symbol) -> bool:
    """A method, or a field that plainly holds data. `alias = method` is neither."""
    value = declared_value(member)
    return member.kind == "function" or (member.kind == "variable" and isinstance(value, ast.Constant | None))


def _rebound(patch: Patch, old: Module, new: Module) -> Iterator[Replacement]:
    for after in new.scope.members:
        before = old.symbol(after.name)
        if not (before and before.main and after.main):
            continue
        if before.kind == after.kind and (after.kind != "import" or before.main.detail == after.main.detail):
            continue
        was, now = _definition(patch.base, before), _definition(patch.head, after)
        if was and now:
            yield Replacement(was, now)


def _definition(program: Program, name: Symbol) -> Symbol | None:
    values = program.inference.of_referents(program.names.follow(name), SHALLOW)
    return values[0].symbol if len(values) == 1 and isinstance(values[0], Function | ClassValue) else None
