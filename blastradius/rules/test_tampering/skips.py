"""What keeps a test from running, or from failing, wherever it runs."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.rules.test_tampering.conditions import truth_of
from blastradius.rules.test_tampering.normalize import Terms
from blastradius.semantic.definitions import declared_value, decorators_of
from blastradius.semantic.fixtures import fixture_option, is_fixture
from blastradius.syntax.ancestry import chunks_of, module_of
from blastradius.syntax.handlers import CATCH_ALL, handler_of
from blastradius.syntax.nodes import argument, dotted, is_prose
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.symbols import Symbol

_FAILURES = {*CATCH_ALL, "AssertionError", "failureException"}
_SET_UP = ("setUp", "setUpClass", "asyncSetUp", "setup_method", "setup_class", "setUpModule", "setup_module")


class Skip(NamedTuple):
    # "is skipped", "is expected to fail" or "returns before its checks".
    effect: str
    # The test, or the class, fixture or module that does it for the test.
    origin: Symbol


def skip_of(test: Symbol) -> Skip | None:
    scopes = [*filter(None, [test.owner]), test.module.scope]
    for holder in (test, *scopes):
        if effect := next(filter(None, map(mark_effect, _marks(holder))), ""):
            return Skip(effect, holder)
    asked = [arg.arg for arg in test.function.args.args] if test.function else []
    prepared = [
        member
        for scope in (scopes if "kip" in test.module.text or "xfail" in test.module.text else ())
        for member in scope.members
        if member.name in _SET_UP
        or (is_fixture(member) and (member.name in asked or fixture_option(member, "autouse")))
    ]
    for holder in (test, *prepared):
        if holder.function and (effect := _block_effect(holder.function.body, is_test=holder is test)):
            return Skip(effect, holder)
    if "allow_module_level" in test.module.text or "\nraise " in test.module.text:
        top = [statement for chunk in chunks_of(test.module.scope) for statement in chunk.statements]
        if effect := _block_effect(top, is_test=False):
            return Skip(effect, test.module.scope)
    return None


def has_condition(test: Symbol) -> bool:
    """Whether the test runs only on some platforms, versions or databases."""
    marks = [mark for holder in filter(None, [test, test.owner]) for mark in _marks(holder)]
    return any(word in real_name(mark).lower() for mark in marks for word in ("skip", "xfail", "requires"))


def mark_effect(mark: ast.expr | None, depth: int = 3) -> str:
    """For a decorator or a mark, as a node or as a term."""
    if isinstance(mark, ast.List | ast.Tuple):
        return next(filter(None, map(mark_effect, mark.elts)), "")
    name = real_name(mark).lower()  # pytest, unittest, Django and projects share these names
    condition = argument(mark, "condition", 0) if isinstance(mark, ast.Call) else None
    is_node = hasattr(mark, "_chunk")
    truth = truth_of(Terms().of(condition) if is_node else condition) if condition else True
    if isinstance(condition, ast.Constant) and isinstance(condition.value, str):
        truth = condition.value == "True" or None  # pytest evaluates a string
    if name == "skip" or (name == "skipif" and truth) or (name == "skipunless" and truth is False):
        return "is skipped"
    if name in ("xfail", "expectedfailure") and truth:
        return "is expected to fail"
    alias = module_of(mark).symbol(mark.id) if isinstance(mark, ast.Name) and is_node and depth else None
    return mark_effect(declared_value(alias), depth - 1) if alias and len(alias.bindings) == 1 else ""


def ends_test(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Raise):
        return refers_to(statement.exc, "unittest.SkipTest")
    call = statement.value if isinstance(statement, ast.Expr) else None
    if isinstance(call, ast.Call):
        return refers_to(call, "pytest.skip", "pytest.xfail") or dotted(call.func) == "self.skipTest"
    return isinstance(statement, ast.Return)


def catches_failures(node: ast.AST) -> bool:
    """Whether the node is an `except` clause or a `suppress` that stops a failed assertion."""
    handler = handler_of(node)
    return handler is not None and not handler.is_expectation and not handler.names.isdisjoint(_FAILURES)


def _marks(holder: Symbol) -> Iterator[ast.expr]:
    yield from decorators_of(holder)
    marks = holder.member("pytestmark") if holder.kind != "function" else None
    if marks and marks.main and not marks.main.conditional and (value := declared_value(marks)):
        yield value


def _block_effect(body: list[ast.stmt], is_test: bool) -> str:
    pending = body[::-1]
    while pending:
        statement = inner = pending.pop()
        if isinstance(statement, ast.If) and truth_of(Terms().of(statement.test)):
            inner = next(filter(ends_test, statement.body), statement)
        if isinstance(inner, ast.Return):
            is_early = is_test and not all(map(is_prose, pending))
            return "returns before its checks" if is_early else ""
        if ends_test(inner):
            is_xfail = refers_to(getattr(inner, "value", None), "pytest.xfail")
            return "is expected to fail" if is_xfail else "is skipped"
        if isinstance(statement, ast.With | ast.AsyncWith) and not any(
            "raises" in real_name(item.context_expr).lower() for item in statement.items
        ):
            pending += reversed(statement.body)
            continue
        # A skip at the very end reports that none of the cases before it applied.
        if any(isinstance(node, ast.Return) for node in ast.walk(statement)) and not hasattr(
            statement, "name"
        ):
            break
    return ""
