"""The tests that lead to a function, by calls or by requests, and the code that supplies their values."""

import ast

from blastradius.diff.impact.patch_impact import impact_of
from blastradius.diff.patch import Patch
from blastradius.semantic.cuts import Kept
from blastradius.semantic.memo import memoized
from blastradius.syntax.ancestry import chunk_of
from blastradius.syntax.symbols import Symbol


def tests_of(patch: Patch, function: Symbol) -> Kept[Symbol]:
    """Those found to reach it, and those of the patch that may: one that we cannot follow is given credit."""
    impact = impact_of(patch)
    while function.is_local and function.parent:
        function = function.parent
    reaching = impact.tests_reaching(function)
    own = [symbol for symbol in reaching if symbol in impact.patch_tests]
    tests = dict.fromkeys([*own, *_unplaced_tests(patch), *reaching])
    return patch.cuts.first(tests, "many", f"tests of {function.qualname}")


@memoized
def _unplaced_tests(patch: Patch) -> list[Symbol]:
    impact = impact_of(patch)
    changed = [change.head for change in patch.source_changes if change.head and change.head.function]
    placed = (
        {test for symbol in changed for test in impact.tests_reaching(symbol)}
        if impact.patch_tests
        else set()
    )
    return [test for test in impact.patch_tests if test not in placed]


@memoized
def nodes_of_test(patch: Patch, test: Symbol) -> list[ast.AST]:
    """Its own, decorators included, and those of the constants, fixtures and helpers that it names."""
    program = patch.head
    if test.node is None:
        return []
    own = list(chunk_of(test.node).nodes)
    helpers = [
        symbol
        for node in own
        if isinstance(node, ast.arg)
        if (symbol := program.fixtures.requested(test, node.arg))
    ]
    names = dict.fromkeys([*chunk_of(test.node).named, "setUp", "setUpTestData", "setup_method"])
    scopes = [test.module.scope, *filter(None, [test.owner])]
    helpers += [
        symbol
        for name in names
        for scope in scopes
        if (symbol := scope.member(name)) and symbol.kind in ("function", "variable")
    ]
    chunks = dict.fromkeys(chunk_of(helper.node) for helper in helpers if helper.node and helper is not test)
    return own + [node for chunk in chunks for node in chunk.nodes]
