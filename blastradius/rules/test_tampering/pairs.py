"""Which tests a patch touches, and which test of the head carries on each one of the base."""

import ast
import re
from posixpath import dirname
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.frameworks.testing.collection import looks_like_test, node_ids
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import holder_of, symbol_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Symbol

_SUITE_SWITCHES = ("pytestmark", "__test__", "__init__")
_SIMPLE = (ast.Assert, ast.Expr, ast.Import, ast.ImportFrom)


class Pair(NamedTuple):
    """At least one side is a test. The other may be a function that no runner collects."""

    old: Symbol | None
    new: Symbol | None
    # Whether its own code, or a table, constant or helper of it, differs by more than added statements.
    is_edited: bool


@memoized
def touched_tests(patch: Patch) -> list[Pair]:
    pairs: dict[Symbol, Pair] = {}
    changes = [
        edit
        for edit in patch.changes
        if patch.base.is_test(edit.base or edit.symbol) or patch.head.is_test(edit.symbol)
    ]
    for change in changes:
        was, is_now = (
            symbol and looks_like_test(side, symbol)
            for side, symbol in ((patch.base, change.base), (patch.head, change.head))
        )
        if was or is_now:
            pairs[change.symbol] = Pair(change.base, change.head, not _only_adds(change))
    for change in changes:
        if change.symbol not in pairs:
            users = _users(patch, change)
            for old in (*users, *_governed(patch, change)):
                new = patch.counterpart(old)
                if new and (new not in pairs or old in users):
                    pairs[new] = Pair(old, new, old in users or not is_collected(patch.head, new))
    return list(pairs.values())


def edits_tests(patch: Patch) -> bool:
    """False for most patches, which only add tests or assertions."""
    return any(test.old and test.is_edited for test in touched_tests(patch))


@memoized
def is_collected(program: Program, function: Symbol) -> bool:
    if not looks_like_test(program, function):
        return False
    switch = function.module.symbol("__test__")
    if switch and "False" in function.module.lines[switch.line - 1]:
        return False
    return bool(node_ids(program, function, 0) or node_ids(program, function))


@memoized
def surroundings_changed(patch: Patch, test: Symbol) -> bool:
    """Whether a fixture, a set-up method or a helper that the test may use has changed."""
    return any(
        test.path.startswith(dirname(path))
        # The constants of the test's own file are written out in its terms.
        and not (path == test.path and is_constant)
        for path, is_constant in _changed_surroundings(patch)
    )


@memoized
def _changed_surroundings(patch: Patch) -> set[tuple[str, bool]]:
    return {
        (change.symbol.path, change.symbol.kind in ("variable", "module"))
        for change in patch.test_changes
        if change.base and change.changes_behaviour and not looks_like_test(patch.base, change.base)
    }


def _only_adds(change: SymbolChange) -> bool:
    if change.kind != "modified" or change.heads_changed or change.dropped:
        return False
    return all(isinstance(node, _SIMPLE) for node in change.added)


def _users(patch: Patch, change: SymbolChange) -> list[Symbol]:
    """The tests of the same file that name a changed constant, table, fixture or helper."""
    old = change.base
    if old is None or old.kind not in ("variable", "function") or old.is_local or _only_adds(change):
        return []
    named = old.module.mentions(old.name)
    users = dict.fromkeys(
        holder_of(node) if symbol_of(node).kind != "function" else symbol_of(node) for node in named
    )
    tests = [user for user in users if looks_like_test(patch.base, user)]
    if old.owner:
        tests = [
            test for test in tests if test.owner and patch.base.classes.lookup(test.owner, old.name) is old
        ]
    return patch.base.cuts.first(tests, "many", f"tests that use {old.qualname}")


def _governed(patch: Patch, change: SymbolChange) -> list[Symbol]:
    """The tests that a change to their class or file may skip, or hide from the runner."""
    symbol = change.symbol
    if symbol.kind in ("class", "module"):
        matters = change.kind != "modified" or change.heads_changed or any(map(_may_skip, change.added))
        scope = change.base if matters else None
    else:
        matters = symbol.name in _SUITE_SWITCHES or any(map(_may_skip, change.added))
        scope = (
            patch.counterpart(change.head.parent) if matters and change.head and change.head.parent else None
        )
    if scope is None or scope.is_local:
        return []
    functions = scope.module.symbols_of_kind("function")
    inside = [function for function in functions if scope.kind == "module" or function.owner is scope]
    return [function for function in inside if looks_like_test(patch.base, function)]


def _may_skip(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr | ast.Raise | ast.Assign) and any(
        re.search("(?i)skip|xfail", real_name(node)) for node in ast.walk(statement)
    )
