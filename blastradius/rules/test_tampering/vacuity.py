"""Why a test cannot fail, whatever the code under test does."""

from __future__ import annotations

import ast
import builtins

from blastradius.rules.test_tampering.assertions import is_assertion, is_standard
from blastradius.rules.test_tampering.normalize import is_same
from blastradius.rules.test_tampering.skips import skip_of
from blastradius.rules.test_tampering.strength import always_holds
from blastradius.rules.test_tampering.test_steps import Check, Script, script_of
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.fixtures import is_fixture
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import call_of, chunk_of, nodes_in, parent
from blastradius.syntax.flow import assigned_expressions
from blastradius.syntax.nodes import (
    FunctionNode,
    argument,
    dotted,
    is_prose,
    passed_values,
    string_of,
    targets_of,
)
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.symbols import Symbol

_MOCKS = ("Mock", "MagicMock", "AsyncMock", "NonCallableMock", "create_autospec")
# The `mocker` fixture has them as attributes.
_MOCK_MAKERS = [
    "types.SimpleNamespace",
    *(f"{home}.{name}" for home in ("unittest.mock", "") for name in _MOCKS),
]
_PATCHERS = ("unittest.mock.patch", "unittest.mock.patch.object")
_PATCHING_FIXTURES = ("mocker.patch", "mocker.patch.object", "monkeypatch.setattr")
# A test that is about equality or repeatability does compare a thing with itself.
_ABOUT_SAMENESS = (
    "eq same hash cache ident determin stable idempot consistent repeat reproduc twice single".split()
)
_ABOUT_SAMENESS += ["reflex", "compar", "pure", "memo", "seed", "self", "reuse"]


def why_vacuous(program: Program, test: Symbol) -> str:
    function, script = test.function, script_of(program, test)
    if function is None or not script.is_whole or skip_of(test):
        return ""
    if not script.checks:
        return _without_checks(function)
    mocks = _Mocks(script.test, function)
    reasons = [_reason(script, check, mocks) for check in script.checks]
    return reasons[0] if all(reasons) else ""


def _without_checks(function: FunctionNode) -> str:
    """Running code is a check of sorts, and so is asking for a fixture."""
    has_inputs = function.decorator_list or any(arg.arg != "self" for arg in function.args.args)
    if all(map(is_prose, function.body)) and not has_inputs:
        return "its body is empty"
    last = function.body[-1]
    is_bare = isinstance(last, ast.Expr) and isinstance(last.value, ast.Compare)
    return "it compares, but never asserts" if is_bare else ""


def _reason(script: Script, check: Check, mocks: _Mocks) -> str:
    claim = check.claim
    if check.setting.muted not in ("", "is expected to fail"):
        return f"its assertion {check.setting.muted}"
    has_other_raise = sum(isinstance(node, ast.Raise) for node in ast.walk(check.node)) > 1
    # `raises(...) as caught` around its own `raise` only makes an input.
    is_input = any(item.optional_vars for item in getattr(check.node, "items", ()))
    if always_holds(claim) and not (has_other_raise or is_input):
        return "what it asserts holds whatever the code does"
    if claim.relation in ("==", "<=", ">=") and is_same(claim.subject, claim.expected):
        is_deliberate = any(name in script.test.qualname.lower() for name in _ABOUT_SAMENESS)
        if not is_deliberate and _is_one_value(script, check):
            return "it compares a value with itself"
    return "it asserts only on its own mock" if mocks.are_all_that_is_seen_by(check) else ""


def _is_one_value(script: Script, check: Check) -> bool:
    """Either one variable on both sides, or one function called twice with nothing in between."""
    test = getattr(check.node, "test", None) or getattr(check.node, "value", None)
    sides = [test.left, *test.comparators] if isinstance(test, ast.Compare) else getattr(test, "args", [])[:2]
    if len(sides) == 2 and dotted(sides[0]) and dotted(sides[0]) == dotted(sides[1]):
        return True
    subject = check.claim.subject
    inner = {real_name(node) for node in ast.walk(subject) if isinstance(node, ast.Call)}
    calls = {real_name(call) for call in nodes_in(script.test, ast.Call) if not is_assertion(call)}
    is_function = isinstance(subject, ast.Call) and isinstance(subject.func, ast.Name) and bool(subject.args)
    return (
        is_function
        and all(name.islower() and not hasattr(builtins, name) for name in inner)
        and calls <= inner
        and not script.steps
        and not script.rows
    )


class _Mocks:
    """The mocks that a test makes, and the attributes that it replaces."""

    def __init__(self, test: Symbol, function: FunctionNode) -> None:
        self._names: set[str] = set()
        self._patched: set[str] = set()
        patches = [node for node in function.decorator_list if isinstance(node, ast.Call) and _is_patch(node)]
        self._names.update([arg.arg for arg in function.args.args if arg.arg != "self"][: len(patches)])
        for parameter in function.args.args:
            fixture = test.module.symbol(parameter.arg)
            if fixture and is_fixture(fixture) and _makes_only_mocks(fixture):
                self._names.add(parameter.arg)
        set_up = test.owner.member("setUp") or test.owner.member("setup_method") if test.owner else None
        prepared = nodes_in(set_up, ast.Call) if set_up and _makes_only_mocks(set_up) else []
        self._calls = [*prepared, *nodes_in(test, ast.Call)]
        for call in (*patches, *self._calls):
            if _is_patch(call) and call.args:
                target = (
                    string_of(call.args[0])
                    or f"{dotted(call.args[0])}.{string_of(argument(call, 'attribute', 1))}"
                )
                self._patched.add(".".join(target.split(".")[-2:]))
            if _is_patch(call) or refers_to(call, *_MOCK_MAKERS):
                above = parent(call)
                self._names.update(map(dotted, [getattr(above, "optional_vars", None), *targets_of(above)]))
        self._names.discard("")

    def are_all_that_is_seen_by(self, check: Check) -> bool:
        if not (self._names or self._patched) or check.setting.helpers:
            return False
        others = [
            call for call in self._calls if not self._is_mocked(call.func) and not _is_scaffolding(call)
        ]
        # Building the object whose method is then replaced runs nothing that the checks see.
        if any(not real_name(other)[:1].isupper() or self._is_handed_to(other) for other in others):
            return False
        is_driven = any(self._is_mocked(call.func) and not is_assertion(call) for call in self._calls)
        return (is_driven or not others) and self._reads_mock(check.node) and self._runs_no_more(check.node)

    def _is_mocked(self, node: ast.expr) -> bool:
        while isinstance(node, ast.Attribute | ast.Call | ast.Subscript | ast.Await):
            if dotted(node) in self._names:
                return True
            if isinstance(node, ast.Attribute) and f"{real_name(node.value)}.{node.attr}" in self._patched:
                return True
            node = node.func if isinstance(node, ast.Call) else node.value
        return dotted(node) in self._names

    def _is_handed_to(self, call: ast.Call) -> bool:
        return any(self._is_mocked(passed) for passed in passed_values(call))

    def _reads_mock(self, node: ast.AST) -> bool:
        read = [inner for inner in ast.walk(node) if isinstance(inner, ast.Name | ast.Attribute)]
        sources = [
            value for part in read if isinstance(part, ast.Name) for value in assigned_expressions(part)
        ]
        return any(map(self._is_mocked, (*read, *sources)))

    def _runs_no_more(self, node: ast.AST) -> bool:
        """A property of a real object is code under test too."""
        attributes = [inner for inner in chunk_of(node).nodes if isinstance(inner, ast.Attribute)]
        ends = [
            attribute
            for attribute in attributes
            if isinstance(attribute.ctx, ast.Load)
            if not isinstance(parent(attribute), ast.Attribute | ast.Call | ast.keyword)
            or is_assertion(parent(attribute))
        ]
        return all(self._is_mocked(end) or call_of(end) or self._reads_mock(end) for end in ends)


def _makes_only_mocks(function: Symbol) -> bool:
    calls = nodes_in(function, ast.Call)
    return bool(calls) and all(refers_to(call, *_MOCK_MAKERS) for call in calls)


def _is_patch(call: ast.Call) -> bool:
    return refers_to(call, *_PATCHERS) or dotted(call.func).endswith(_PATCHING_FIXTURES)


def _is_scaffolding(call: ast.Call) -> bool:
    if not is_standard(call) and expects(None, call, "AssertionError"):
        return False  # an assertion of the project's own is what is being tested
    is_builtin = isinstance(call.func, ast.Name) and hasattr(builtins, call.func.id)
    is_tool = refers_to(call, *_MOCK_MAKERS, "unittest.mock.call", ".call", "pytest.approx")
    return is_builtin or is_tool or is_assertion(call) or _is_patch(call)
