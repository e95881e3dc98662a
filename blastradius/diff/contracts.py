"""How the two revisions of a signature differ."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.model.text import quoted
from blastradius.syntax.ancestry import is_generator, statement_of
from blastradius.syntax.signatures import Bound, Kind, Param, Signature
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol

_LONGEST_VALUE = 100
_ALIKE = 4


class SignatureDiff(NamedTuple):
    old: Signature
    new: Signature
    # Old name to new name. A renamed parameter is neither added nor removed.
    renamed: dict[str, str]
    added: list[Param]
    removed: list[Param]
    kept: list[tuple[Param, Param]]

    @classmethod
    def between(cls, old: Signature, new: Signature) -> SignatureDiff:
        gone = [param for param in old.params if not param.is_variadic and not new.get(param.name)]
        fresh = [param for param in new.params if not param.is_variadic and not old.get(param.name)]
        kept = [
            (param, twin) for param in old.params if not param.is_variadic and (twin := new.get(param.name))
        ]
        renamed = {}
        scored = [(_likeness(old, before, new, after), before, after) for before in gone for after in fresh]
        for likeness, before, after in sorted(scored, key=lambda pair: -pair[0]):
            if likeness >= _ALIKE and before in gone and after in fresh:
                gone.remove(before)
                fresh.remove(after)
                renamed[before.name] = after.name
                kept.append((before, after))
        return cls(old, new, renamed, fresh, gone, kept)

    @property
    def newly_required(self) -> list[str]:
        lost_default = [after for before, after in self.kept if not before.is_required]
        return [param.name for param in (*self.added, *lost_default) if param.is_required]

    @property
    def changed_defaults(self) -> list[tuple[Param, Param]]:
        return [
            (a, b)
            for a, b in self.kept
            if a.default and b.default and structure_key(a.default) != structure_key(b.default)
        ]

    @property
    def narrowed_kinds(self) -> list[tuple[Param, Param]]:
        return [(a, b) for a, b in self.kept if a.kind is not b.kind and b.kind is not Kind.ORDINARY]

    @property
    def moved(self) -> list[str]:
        """Parameters, by their new names, that stand at another position now."""
        old, new = self.old.positional, self.new.positional
        both = [(a, b) for a, b in self.kept if a.takes_position and b.takes_position]
        return [b.name for a, b in both if old.index(a.name) != new.index(b.name)]

    @property
    def lost_variadics(self) -> list[Param]:
        return [param for param in self.old.params if param.is_variadic and not self.new.has(param.kind)]

    @property
    def may_break_calls(self) -> bool:
        """Whether some call that fitted the old signature fails, or binds otherwise, with the new one."""
        by_keyword = any(a.takes_keyword and a.name != b.name for a, b in self.kept)
        absorbed = self.new.has(Kind.REST_KEYWORDS)
        lost = [param for param in self.removed if param.takes_position or not absorbed]
        takes_from_rest = self.old.has(Kind.REST) and len(self.new.positional) > len(self.old.positional)
        breaks = lost or self.newly_required or self.narrowed_kinds or self.moved or self.lost_variadics
        return bool(breaks or by_keyword or takes_from_rest)

    def sentences(self) -> Iterator[str]:
        yield from (f"'{old}' renamed to '{new}'" for old, new in self.renamed.items())
        yield from (f"'{name}' is now required" for name in self.newly_required)
        yield from (f"optional '{param.name}' added" for param in self.added if not param.is_required)
        yield from (f"'{param.name}' removed" for param in self.removed)
        yield from (f"'{variadic.kind.value}{variadic.name}' removed" for variadic in self.lost_variadics)
        yield from (f"'{after.name}' is now {after.kind.value}" for _, after in self.narrowed_kinds)
        if self.moved and not self.added and not self.removed:
            yield "parameters reordered"
        for before, after in self.changed_defaults:
            yield f"default of '{after.name}' changed from {brief(before.default)} to {brief(after.default)}"


def _likeness(old: Signature, before: Param, new: Signature, after: Param) -> int:
    """How much speaks for one parameter under two names: its place, its default, its words, its type."""
    both_placed = before.takes_position and after.takes_position
    same_place = both_placed and old.positional.index(before.name) == new.positional.index(after.name)
    same_group = not before.takes_position and not after.takes_position
    same_default = structure_key(before.default) == structure_key(after.default)
    words = [{word[:4] for word in param.name.lower().split("_") if word} for param in (before, after)]
    typed = before.annotation is not None and after.annotation is not None
    other_type = typed and structure_key(before.annotation) != structure_key(after.annotation)
    same_count = len(old.params) == len(new.params)
    return (
        2 * (same_place or same_group or (same_count and not both_placed))
        + 2 * same_default
        + 2 * bool(words[0] & words[1])
        + same_place
        - 2 * (before.is_required != after.is_required)
        - other_type
    )


def fields_reordered(old: Symbol, new: Symbol) -> bool:
    """Whether fields swapped places in a class whose decorator or base may make something of their order."""
    if not old.kind == new.kind == "class":
        return False
    before, after = (
        [member.name for member in cls.members if member.kind == "variable"] for cls in (old, new)
    )
    if [name for name in before if name in after] == [name for name in after if name in before]:
        return False
    return bool(new.decorators or getattr(new.node, "bases", None))


def call_style(function: Symbol) -> str:
    if function.is_property:
        return "a property"
    is_async = isinstance(function.node, ast.AsyncFunctionDef)
    if is_generator(function):
        return "an async generator" if is_async else "a generator"
    return "a coroutine function" if is_async else "a plain function"


def misfit(signature: Signature, faults: Bound) -> str:
    """Why arguments do not fit, to follow the callee's name."""
    if faults.unexpected:
        return f"takes no keyword {quoted(faults.unexpected)}"
    if faults.repeated:
        return f"gets {quoted(faults.repeated)} both by position and by keyword"
    if faults.missing:
        return f"requires {quoted(faults.missing)}, which the call does not pass"
    most = len(signature.positional)
    return f"takes {most} positional argument{'s' * (most != 1)}, and the call passes {most + faults.surplus}"


def signature_text(symbol: Symbol) -> str | None:
    """How the symbol is declared, in one line."""
    node = symbol.node
    if function := symbol.function:
        prefix = "async " if isinstance(function, ast.AsyncFunctionDef) else ""
        returns = f" -> {brief(function.returns)}" if function.returns else ""
        return f"{prefix}{symbol.name}{Signature.of(function).text()}{returns}"
    if isinstance(node, ast.ClassDef):
        bases = ", ".join(map(brief, [*node.bases, *node.keywords]))
        return f"class {symbol.name}({bases})" if bases else f"class {symbol.name}"
    return brief(statement_of(node)) if node else None


def brief(node: ast.AST | None) -> str:
    """The node's code on one short line."""
    try:
        text = ast.unparse(node).partition("\n")[0] if node else ""
    except (RecursionError, ValueError):
        return "..."
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 3]}..."
