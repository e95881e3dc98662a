"""A new `raise` or error response that no test expects."""

import ast
import re
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.web.statuses import error_status, spelled_code
from blastradius.rules.omissions.covering_tests import nodes_of_test, tests_of
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.exceptions import Error, catcher_of, errors_named, is_reraise, stopper
from blastradius.semantic.program import SHALLOW
from blastradius.semantic.reachability import given_by, may_run
from blastradius.syntax.ancestry import chunk_of, nodes_in, statement_of
from blastradius.syntax.handlers import is_expectation
from blastradius.syntax.nodes import argument, string_of
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.symbols import Symbol

_NO_REFUSALS = ("NotImplementedError", "AssertionError", "StopIteration", "StopAsyncIteration", "SystemExit")


@detector("error-path-untested")
def error_path_untested(patch: Patch) -> Iterator[Evidence]:
    for function, statement in patch.cuts.first(_new_errors(patch), "some", "new errors"):
        status = error_status(_answer(statement))
        errors = (
            errors_named(patch.head, statement.exc)
            if isinstance(statement, ast.Raise) and statement.exc
            else []
        )
        if any(stopper(patch.head, statement, error) for error in errors):
            continue
        tests = tests_of(patch, function)
        if not tests.is_cut and not any(_expects(patch, test, function, statement, errors) for test in tests):
            what = f"{status} response" if status else errors[0].name if errors else "error"
            yield Evidence(
                statement, f"no test was found that expects this new {what} of {function.name}()", function
            )


def _new_errors(patch: Patch) -> Iterator[tuple[Symbol, ast.stmt]]:
    for change in patch.source_changes:
        function = change.head
        old = [node for node in change.dropped if _is_error(node) and not patch.counterpart_node(node)]
        for statement in change.added if function and function.function else ():
            if (
                function
                and isinstance(statement, ast.stmt)
                and _is_error(statement)
                and not patch.origins(statement)
            ):
                reworded = next((node for node in old if _kind(node) == _kind(statement)), None)
                if reworded:
                    old.remove(reworded)
                else:
                    yield function, statement


def _answer(statement: ast.AST) -> ast.expr | None:
    return statement.exc if isinstance(statement, ast.Raise) else getattr(statement, "value", None)


def _is_error(statement: ast.AST) -> bool:
    if isinstance(statement, ast.Raise):
        return not is_reraise(statement) and real_name(statement.exc) not in _NO_REFUSALS
    is_answer = isinstance(statement, ast.Return) or (
        isinstance(statement, ast.Expr) and refers_to(statement.value, "flask.abort", ".abort")
    )
    return is_answer and error_status(_answer(statement)) is not None


def _kind(statement: ast.AST) -> object:
    return error_status(_answer(statement)) or real_name(_answer(statement))


def _expects(patch: Patch, test: Symbol, function: Symbol, statement: ast.stmt, errors: list[Error]) -> bool:
    nodes = nodes_of_test(patch, test)
    # A test that the patch left alone was written for an older error of the same kind, if there is one.
    base = patch.counterpart(function)
    has_older = base and any(
        _is_error(step) and _kind(step) == _kind(statement) for step in nodes_in(base, ast.stmt)
    )
    if has_older and not patch.change_of(test):
        return False
    if _quotes(nodes, statement):
        return True
    others = [
        step for step in nodes_in(function, ast.stmt) if _is_error(step) and _kind(step) == _kind(statement)
    ]
    if any(_quotes(chunk_of(test.node).nodes, other) for other in others if test.node):
        return False
    status = error_status(_answer(statement))
    statuses = [code for code in map(spelled_code, nodes) if code and 400 <= code < 600]
    if status in statuses:
        return True
    # An exception that a handler turns into a response shows as some error status.
    is_translated = not status and any(getattr(node, "attr", "") == "status_code" for node in nodes)
    if is_translated and statuses and patch.change_of(test):
        return True
    return any(_expects_exception(patch, node, function, statement, errors) for node in nodes)


def _quotes(test: list[ast.AST], statement: ast.stmt) -> bool:
    texts = [text for node in test if (text := string_of(node))]
    said = [text.strip() for node in ast.walk(statement) if (text := string_of(node)) and len(text) > 7]
    return any(part in text for part in said for text in texts)


def _expects_exception(
    patch: Patch, node: ast.AST, function: Symbol, statement: ast.stmt, errors: list[Error]
) -> bool:
    is_catcher = isinstance(node, ast.ExceptHandler) or (isinstance(node, ast.Call) and is_expectation(node))
    catcher = catcher_of(patch.head, node) if is_catcher else None
    if (
        not catcher
        or not isinstance(statement, ast.Raise)
        or not (not errors or any(map(catcher.catches, errors)))
    ):
        return False
    if isinstance(node, ast.Call) and _asks_for_other_words(node, statement):
        return False
    calls = [
        inner
        for inner in ast.walk(statement_of(node))
        if isinstance(inner, ast.Call) and real_name(inner) == function.name
    ]
    direct = [
        callee for call in calls for callee in patch.head.callees(call, SHALLOW) if callee.symbol is function
    ]
    return not direct or any(may_run(statement, given_by(function, callee.arguments)) for callee in direct)


def _asks_for_other_words(expectation: ast.Call, statement: ast.Raise) -> bool:
    position = 1 if real_name(expectation).endswith(("Regex", "Message")) else None
    wanted = string_of(argument(expectation, "match", position))
    said = " ".join(text for node in ast.walk(statement) if (text := string_of(node)))
    words = re.findall(r"(?<!\\)\b[A-Za-z]{3,}", wanted or "")
    is_computed = any(isinstance(node, ast.FormattedValue | ast.BinOp) for node in ast.walk(statement))
    fitting = [word for word in words if word in said]
    return bool(said and words) and (
        len(fitting) * 2 < len(words) if is_computed else len(fitting) < len(words)
    )
