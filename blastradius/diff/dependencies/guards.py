"""Whether code is written for more than one release, or for a package that may be absent."""

import ast
import re
from collections.abc import Callable, Iterator

from blastradius.semantic.definitions import decorators_of, results, values_given
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.inference.values import ClassValue, External, Function, ModuleValue
from blastradius.semantic.library_roots import is_library
from blastradius.semantic.program import SHALLOW, Program
from blastradius.syntax.ancestry import ancestors, parent, statement_of, symbol_of
from blastradius.syntax.flow import assigned_expressions, conditions_at, runs_on_import
from blastradius.syntax.handlers import CATCH_ALL, handler_of, handlers_around
from blastradius.syntax.nodes import is_none, is_true, string_of
from blastradius.syntax.qualified import qualified_name, real_name
from blastradius.syntax.symbols import Symbol

_NOT_IMPORTED = ("ImportError", "ModuleNotFoundError")
_MISFITS = ("AttributeError", "TypeError")
_PROBES = {"hasattr", "getattr", "find_spec", "signature", "getfullargspec", "dir", "importorskip"}
_VERSION = re.compile(r"__version\w*__|\w*VERSION\w*|version_info|(?:get|parse)_version|\w*Version")
_DEEPEST_NAME = 3
# Whether the library has a word. A question about any other word tells nothing of its release.
Spells = Callable[[str], bool]


def is_guarded(program: Program, node: ast.AST, error: str, spells: Spells = lambda word: True) -> bool:
    """By a handler, a look at the version or a probe: around it, or around each call of its function."""
    if _is_guarded_here(program, node, error, spells):
        return True
    function = symbol_of(node)
    if function.kind != "function" or function.decorators or program.is_test(function):
        return False
    found = program.uses_within(function, "few")
    uses = [use for use in found if use.kind != "import"]
    return (
        bool(uses)
        and not found.is_cut
        and all(_is_guarded_here(program, use.node, error, spells) for use in uses)
    )


def _is_guarded_here(program: Program, node: ast.AST, error: str, spells: Spells) -> bool:
    errors = _NOT_IMPORTED if error == "ImportError" else (error,)
    if expects(program, node, *errors):
        return True
    is_loading = isinstance(node, ast.alias) or runs_on_import(node)
    if is_loading and any(handler.names & {*CATCH_ALL} for handler in handlers_around(node)):
        return True
    if any(
        _tries_the_library(program, attempt, clause, spells)
        for attempt, clause in _attempts_before(program, node)
    ):
        return True
    passed = [test for test, outcome in conditions_at(node) if _flag(program, test) is outcome]
    tests = [test for test in _tests_around(node) if test not in passed]
    return any(_asks_about_release(program, test, spells, _DEEPEST_NAME) for test in tests)


def _attempts_before(program: Program, node: ast.AST) -> Iterator[tuple[ast.Try, ast.ExceptHandler]]:
    """A fallback runs only where the first choice failed, and `else` only where that worked."""
    for child, above in ancestors(node):
        if isinstance(above, ast.Try) and child in above.orelse and not _imports_work(program, above):
            yield from ((above, clause) for clause in above.handlers)
        elif isinstance(above, ast.ExceptHandler) and child is not above.type:
            yield from [(attempt, above)] if isinstance(attempt := parent(above), ast.Try) else ()


def _tries_the_library(program: Program, attempt: ast.Try, clause: ast.ExceptHandler, spells: Spells) -> bool:
    caught = handler.names if (handler := handler_of(clause)) else frozenset()
    if not caught.isdisjoint(_NOT_IMPORTED):
        return True
    tried = (part for statement in attempt.body for part in ast.walk(statement))
    return not caught.isdisjoint(_MISFITS) and any(
        spells(part.attr) if isinstance(part, ast.Attribute) else _may_be_the_librarys(program, part)
        for part in tried
    )


def _may_be_the_librarys(program: Program, node: ast.AST) -> bool:
    """A module, or a function or class that is no built-in one."""
    values = program.values(node, SHALLOW) if isinstance(node, ast.Name) else ()
    return any(isinstance(value, ModuleValue | Function | ClassValue) for value in values)


def _is_probe(program: Program, call: ast.Call, spells: Spells) -> bool:
    asked = string_of(call.args[1]) if real_name(call).endswith("attr") and len(call.args) > 1 else None
    return (
        not asked
        or spells(asked)
        or any(
            isinstance(it, ModuleValue) and is_library(it.stem)
            for it in program.values(call.args[0], SHALLOW)
        )
    )


def _flag(program: Program, test: ast.expr) -> bool | None:
    """For a test of what an optional import sets: its outcome with the releases in view."""
    if isinstance(test, ast.Compare) and is_none(test.comparators[0]):
        is_set = _flag(program, test.left)
        return None if is_set is None else is_set == isinstance(test.ops[0], ast.IsNot | ast.NotEq)
    node = next((flag.bindings[0].node for flag in program.named(test) if flag.bindings), None)
    attempt = parent(statement := statement_of(node)) if node else None
    if not isinstance(attempt, ast.Try) or statement not in (*attempt.body, *attempt.orelse):
        return None
    is_flag = isinstance(statement, ast.Import | ast.ImportFrom) or is_true(getattr(statement, "value", None))
    return _imports_work(program, attempt) if is_flag else None


def _imports_work(program: Program, attempt: ast.Try) -> bool | None:
    imports = [it for it in attempt.body if isinstance(it, ast.Import | ast.ImportFrom)]
    given = [program.inference.named_by(alias) for it in imports for alias in it.names]
    is_unseen = not given or any(isinstance(value, External) for found in given for value in found)
    return None if is_unseen else all(given)


def _tests_around(node: ast.AST) -> Iterator[ast.expr]:
    yield from (test for test, _ in conditions_at(node))
    for child, above in ancestors(node):
        if isinstance(above, ast.If) and child is not above.test:
            yield above.test
    holder: Symbol | None = symbol_of(node)
    while holder:
        yield from (mark for mark in decorators_of(holder) if "skip" in real_name(mark))
        holder = holder.parent


def _asks_about_release(program: Program, test: ast.expr, spells: Spells, depth: int) -> bool:
    for part in ast.walk(test):
        if isinstance(part, ast.Call) and real_name(part) in _PROBES and _is_probe(program, part, spells):
            return True
        if not isinstance(part, ast.Name | ast.Attribute):
            continue
        named = program.named(part) if depth else []
        is_version = _VERSION.fullmatch(real_name(part)) or qualified_name(part).endswith(".version")
        if is_version and not (named and all(map(_is_own_constant, named))):
            return True
        if any(_is_set_by_trying(symbol) for symbol in named):
            return True
        behind = [value for symbol in named for value in (*values_given(symbol), *_results(symbol))]
        behind += assigned_expressions(part) if depth and isinstance(part, ast.Name) else []
        if any(_asks_about_release(program, value, spells, depth - 1) for value in behind):
            return True
    return False


def _is_own_constant(symbol: Symbol) -> bool:
    """As the project's `API_VERSION = 2`."""
    values = values_given(symbol)
    return not is_library(symbol.path) and len(values) == 1 and isinstance(values[0], ast.Constant)


def _results(symbol: Symbol) -> list[ast.expr]:
    return results(symbol) if symbol.function else []


def _is_set_by_trying(symbol: Symbol) -> bool:
    """As the flag or the None that a failed import leaves."""
    nodes = [node for binding in symbol.bindings if binding.conditional and (node := binding.node)]
    above = [outer for node in nodes for _, outer in ancestors(statement_of(node))]
    return any(isinstance(outer, ast.Try) for outer in above)
