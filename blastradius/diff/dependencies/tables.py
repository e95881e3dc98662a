"""Whether a library's table of names has a key."""

import ast
from typing import NamedTuple

from blastradius.semantic.definitions import values_given
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import statement_of
from blastradius.syntax.flow import runs_on_import
from blastradius.syntax.nodes import string_of
from blastradius.syntax.qualified import keys_in, refers_to
from blastradius.syntax.scopes import local_bindings
from blastradius.syntax.symbols import Symbol

# These make no key of their own.
_REARRANGING = keys_in("builtins", "dict set frozenset list tuple sorted zip")
_REARRANGING |= keys_in("", "items keys values update add append extend format union")
_DEEPEST_VARIABLE = 3


class Membership(NamedTuple):
    is_there: bool | None
    # Whether the key is written somewhere in what the table is made from.
    is_spelled: bool


def holds(program: Program, table: ast.expr, key: str) -> Membership:
    displays = [table, *(value for variable in program.named(table) for value in values_given(variable))]
    keys = [getattr(display, "keys", None) or getattr(display, "elts", ()) for display in displays]
    if any(string_of(written) == key for several in keys for written in several):
        return Membership(True, True)
    parts = _makings(program, table)
    if any(key in (string_of(part), getattr(part, "arg", None)) for part in parts):
        return Membership(None, True)
    return Membership(None if any(_is_opaque(program, part) for part in parts) else False, False)


def _makings(program: Program, table: ast.expr) -> list[ast.AST]:
    """Its nodes, and those of the statements that fill the variables in it as their module loads."""
    parts = fresh = list(ast.walk(table))
    seen: set[Symbol] = set()
    for _ in range(_DEEPEST_VARIABLE):
        named = {symbol for part in fresh for symbol in _variables(program, part)} - seen
        seen |= named
        mentions = [node for symbol in named for node in symbol.module.mentions(symbol.name)]
        statements = {statement_of(node) for node in mentions if runs_on_import(node)}
        fresh = [part for statement in statements for part in ast.walk(statement)]
        parts = [*parts, *fresh]
    return parts


def _variables(program: Program, part: ast.AST) -> list[Symbol]:
    is_read = isinstance(part, ast.Name | ast.Attribute) and isinstance(part.ctx, ast.Load)
    named = program.named(part) if is_read and isinstance(part, ast.expr) else []
    return [symbol for symbol in named if symbol.kind == "variable"]


def _is_opaque(program: Program, part: ast.AST) -> bool:
    """Whether keys may come from it that are written nowhere in `_makings`."""
    if isinstance(part, ast.Call):
        return not refers_to(part, *_REARRANGING)
    if isinstance(part, ast.Attribute):
        return not refers_to(part, *_REARRANGING) and not program.named(part)
    if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load):
        is_known = program.named(part) or refers_to(part, *_REARRANGING)
        return not is_known and not (local_bindings(part) and runs_on_import(part))
    return False
