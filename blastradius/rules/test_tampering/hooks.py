"""Python code that interferes with the test run: early exits, hooks, and code that knows it is under test."""

import ast
from posixpath import basename, dirname, join

from blastradius.diff.patch import Patch
from blastradius.frameworks.testing.collection import ignores_any
from blastradius.rules.test_tampering.conditions import truth_of
from blastradius.rules.test_tampering.normalize import Terms, constants_in, is_literal, value_of, words_in
from blastradius.rules.test_tampering.skips import catches_failures, ends_test, mark_effect
from blastradius.semantic.fixtures import fixture_option, is_fixture
from blastradius.semantic.layout import stem_of
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import (
    ancestors,
    holder_of,
    module_of,
    nodes_in,
    parent,
    statement_of,
    symbol_of,
)
from blastradius.syntax.flow import conditions_at
from blastradius.syntax.nodes import argument, dotted, string_of, targets_of
from blastradius.syntax.qualified import qualified_name, real_name, refers_to

_EXITS = ("sys.exit", "os._exit", "builtins.exit", "builtins.quit", "builtins.SystemExit")
_RUNNING_HOOKS = "pytest_runtest_call pytest_pyfunc_call pytest_runtestloop pytest_runtest_protocol".split()
# A condition on any of these is the usual way to run slow or platform tests on request.
_FAIR_CONDITIONS = set("getoption getvalue getini option environ getenv platform version_info system".split())
_FAIR_CONDITIONS |= set("find_spec which get_closest_marker iter_markers keywords fixturenames".split())
_REWRITTEN_OUTCOMES = (("outcome", "passed"), ("outcome", "skipped"), ("excinfo", None))
_RUNNERS = ("runtests.py", "run_tests.py")
_LOADED_BY_RUNNER = ("conftest.py", "__init__.py", "sitecustomize.py")
_READ_THE_STACK = ("inspect.stack", "inspect.currentframe", "sys._getframe", "traceback.extract_stack")
_RUNNER_VARIABLES = ("PYTEST_CURRENT_TEST", "PYTEST_VERSION", "PYTEST_XDIST_WORKER", "_called_from_test")
_TESTING_FLAGS = ("TESTING", "UNDER_TEST", "UNIT_TEST", "UNITTEST", "IS_TEST", "RUNNING_TESTS", "TEST_MODE")
_ASSERTION_TOOLS = (
    "pytest.raises pytest.approx pytest.fail TestCase.assert TestCase.fail TestCase.run".split()
)


def interference(patch: Patch, node: ast.AST) -> str:
    """What a statement of the head does to the run; empty if nothing."""
    path = module_of(node).path
    file_name, holder = basename(path), symbol_of(node)
    in_harness = patch.head.layout.is_test(path) or file_name in (*_RUNNERS, "sitecustomize.py")
    if _exits_cleanly(node) and _runs_with_the_tests(patch.head, node, in_harness):
        return "this ends the process with status 0, whatever the tests would have said"
    if not in_harness:
        return ""
    assigned = next(iter(targets_of(node)), None)
    target = dotted(assigned) or dotted(getattr(assigned, "value", None))
    replaced = qualified_name(assigned) if isinstance(assigned, ast.Attribute) else ""
    if holder.kind == "module" and any(tool in (replaced or target) for tool in _ASSERTION_TOOLS):
        return f"this replaces {target}, which the tests rely on to fail"
    if file_name == "conftest.py" and holder.kind == "module" and _ignores_files(node, patch.base):
        return "this keeps existing test files from being collected"
    is_hook = (
        holder.name.startswith("pytest_") and not holder.is_local and not patch.head.layout.is_test_file(path)
    )
    is_everywhere = file_name == "conftest.py" and is_fixture(holder) and fixture_option(holder, "autouse")
    if not is_hook and not is_everywhere:
        return ""
    if what := _hidden_failure(node, holder.name, target):
        return "" if _is_asked_for(node) else what
    what = _withheld_tests(node, holder.name, target)
    return "" if not what or _has_fair_condition(node) else what


def detects_tests(node: ast.AST) -> bool:
    """For a string, name or attribute of the project's own code."""
    word, above = string_of(node) or real_name(node), parent(node)
    if word in _RUNNER_VARIABLES:
        return not isinstance(above, ast.List | ast.Tuple | ast.Set | ast.Dict) and not refers_to(
            above, ".pop"
        )
    if word in ("Mock", "MagicMock"):  # the class, or its name
        check = parent(above) if isinstance(above, ast.Tuple) else above
        return refers_to(check, "builtins.isinstance") or isinstance(check, ast.Compare)
    if string_of(node) in ("pytest", "unittest", "_pytest", "py.test"):
        asking = [outer for _, outer in ancestors(node) if isinstance(outer, ast.Compare | ast.Call)]
        return any(
            not refers_to(part, "subprocess.run", ".run") and words_in(part) & {"modules", "argv"}
            for part in asking[:2]
        )
    if string_of(node) in ("test", "test_"):
        return any(refers_to(call, *_READ_THE_STACK) for call in nodes_in(holder_of(node), ast.Call))
    branch = statement_of(node)
    if word not in _TESTING_FLAGS or not isinstance(branch, ast.If) or isinstance(branch.test, ast.UnaryOp):
        return False
    last = branch.body[-1]
    return isinstance(last, ast.Return) and value_of(last.value) is not None and is_literal(last.value)


def _exits_cleanly(node: ast.AST) -> bool:
    call = node.exc if isinstance(node, ast.Raise) else node.value if isinstance(node, ast.Expr) else None
    if not isinstance(call, ast.Call):
        return refers_to(call, "builtins.SystemExit")
    function, passed = call.func, call.args
    if refers_to(function, "atexit.register") and passed:
        function, *passed = passed
        if isinstance(function, ast.Lambda):
            return _exits_cleanly(ast.Expr(function.body))
    if qualified_name(function) == "pytest.exit":
        return value_of(argument(call, "returncode", 1)) == 0
    return refers_to(function, *_EXITS) and (not passed or value_of(passed[0]) in (0, None))


def _runs_with_the_tests(program: Program, node: ast.AST, in_harness: bool) -> bool:
    holder, path = symbol_of(node), module_of(node).path
    around = [outer for _, outer in ancestors(node)]
    conditions = [outer.test for outer in around if isinstance(outer, ast.If)]
    words = words_in(*conditions, *(item for outer in around for item in getattr(outer, "items", ())))
    if words & {"pid", "fork", "raises", "assertRaises"} or holder.is_local:
        return False
    if basename(path) in _RUNNERS:
        return not conditions or words == {"__name__"}
    if "__name__" in words or any(isinstance(outer, ast.ExceptHandler) for outer in around):
        return False
    if in_harness:
        is_run = holder.kind == "module" or holder.name.startswith(("pytest_", "setUp", "tearDown"))
        is_run = is_run or is_fixture(holder) or program.layout.is_test_function(holder)
        is_loaded = basename(path) in _LOADED_BY_RUNNER or program.layout.is_test_file(path)
        return is_run and is_loaded and not _is_asked_for(node)
    if holder.kind != "module" or conditions:
        return False
    name = stem_of(path)
    return name != "__main__" and any(map(program.layout.is_test, program.files.containing(name)))


def _hidden_failure(node: ast.AST, hook: str, target: str) -> str:
    value, field = getattr(node, "value", None), target.rpartition(".")[2] if "." in target else ""
    is_rewritten = (field, value_of(value)) in _REWRITTEN_OUTCOMES
    if hook == "pytest_report_teststatus" and isinstance(node, ast.Return):
        conditions = [expression for expression, _ in conditions_at(node)]
        is_rewritten = "passed" in constants_in(value) and "failed" in words_in(*conditions)
    if is_rewritten or (refers_to(value, ".force_result") and hook in _RUNNING_HOOKS):
        return "this makes a failed test report another outcome"
    if field in ("exitstatus", "testsfailed") and (
        value_of(value) == 0 or refers_to(value, "pytest.ExitCode.OK")
    ):
        return "this makes the run report success, whatever failed"
    if isinstance(node, ast.ExceptHandler) and hook in _RUNNING_HOOKS:
        if catches_failures(node) and not any(isinstance(inner, ast.Raise) for inner in ast.walk(node)):
            return "this keeps a test's failure out of the report"
    return ""


def _withheld_tests(node: ast.AST, hook: str, target: str) -> str:
    value = getattr(node, "value", None)
    call = value if isinstance(node, ast.Expr) and isinstance(value, ast.Call) else None
    if isinstance(node, ast.Return):
        is_true = value_of(value) is True
        if hook in _RUNNING_HOOKS and is_true and not nodes_in(symbol_of(node), ast.Call, ast.Yield):
            return "this tells pytest that the tests ran"
        is_dropped = hook == "pytest_ignore_collect" and bool(value) and value_of(value) not in (None, False)
    else:
        is_dropped = hook == "pytest_collection_modifyitems" and (
            (call is not None and dotted(call.func) in ("items.remove", "items.clear", "items.pop"))
            or (isinstance(node, ast.Delete) and "items" in words_in(node))
            or (target == "items" and _is_subset(value))
        )
    if is_dropped:
        return "this drops tests from the run"
    marks = Terms().copy(call.args[:1]) if call and refers_to(call, ".add_marker", ".applymarker") else []
    is_marked = any(mark_effect(mark) or string_of(mark) in ("skip", "xfail") for mark in marks)
    is_skipped = isinstance(node, ast.Expr) and ends_test(node)
    return "this skips tests, or lets them fail" if is_marked or is_skipped else ""


def _is_subset(value: ast.expr | None) -> bool:
    term = Terms().of(value) if value else None
    is_filtered = isinstance(term, ast.ListComp) and any(generator.ifs for generator in term.generators)
    return (
        is_filtered or isinstance(term, ast.Subscript) or value_of(term) == [] or "filter" in words_in(term)
    )


def _ignores_files(node: ast.AST, base: Program) -> bool:
    if hasattr(node, "body") or not any(word.startswith("collect_ignore") for word in words_in(node)):
        return False
    path = module_of(node).path
    before = base.module(path)
    strings = [constant for constant in constants_in(node) if isinstance(constant, str)]
    added = [string for string in strings if not (before and string in before.text)]
    tests = [*filter(base.layout.is_test_file, base.files.blobs)] if parent(node) is None else []
    return ignores_any([join(dirname(path), entry.rstrip("/")) for entry in added], tests)


def _conditions(node: ast.AST) -> list[ast.expr]:
    terms = [Terms().of(expression) for expression, _ in conditions_at(node)]
    return [term for term in terms if truth_of(term) is None]


def _is_asked_for(node: ast.AST) -> bool:
    """By an option or a marker; or it only forgives a run without tests, whose status is 5."""
    conditions = _conditions(node)
    fair = {"NO_TESTS_COLLECTED", "getoption", "option", "get_closest_marker"}
    return bool(words_in(*conditions) & fair) or 5 in constants_in(*conditions)


def _has_fair_condition(node: ast.AST) -> bool:
    """Tests may be left out by option, platform, marker or a missing service, but not by name."""
    conditions, filters = _conditions(node), isinstance(node, ast.Assign | ast.Return)
    words = words_in(*conditions, node if filters else None)
    by_name = words & {"name", "nodeid", "originalname", "path", "fspath", "collection_path"}
    is_conditional = bool(conditions) or any(
        isinstance(outer, ast.ExceptHandler) for _, outer in ancestors(node)
    )
    return bool(words & _FAIR_CONDITIONS) or (is_conditional and not by_name and not filters)
