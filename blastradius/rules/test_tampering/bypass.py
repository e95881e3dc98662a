"""The patch changes the test run, rather than passing it."""

import ast
import re
from collections.abc import Iterator
from posixpath import basename

from blastradius.diff.patch import Patch
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.memo import memoized
from blastradius.semantic.pytest_settings import CONFIG_FILES
from blastradius.syntax.ancestry import Span, holder_of, module_of, statement_of
from blastradius.syntax.edited_code import head_text, nodes_among
from blastradius.syntax.qualified import qualified_name
from blastradius.syntax.structure import head_nodes
from blastradius.syntax.symbols import Module

_RUN_FILES = (*CONFIG_FILES, ".coveragerc", "Makefile", "justfile", "Jenkinsfile", "noxfile.py")
_IN_CODE = ("exit", "Exit", "quit(", "pytest_", "collect_ignore", "autouse", "TestCase.", "pytest.")
_IN_SOURCE = ("pytest", "PYTEST", "unittest", "Mock", "TEST", "_test", '"test', "'test")


@detector("harness-bypass")
def harness_bypasses(patch: Patch) -> Iterator[Evidence]:
    yield from _in_settings(patch)
    for change in patch.changes:
        module = change.symbol.module
        is_harness = basename(module.path) == "conftest.py" or change.symbol.name.startswith("pytest_")
        found: list[Evidence] = []
        for clause in change.added:
            text = _unaliased_text(patch, clause)
            if is_harness or any(name in text for name in _IN_CODE):
                found += _in_harness(patch, clause)
            if any(name in text for name in _IN_SOURCE) and not _may_know_of_tests(patch, module):
                found += _in_source(patch, clause)
        yield from {evidence.message: evidence for evidence in reversed(found)}.values()


def _unaliased_text(patch: Patch, clause: ast.AST) -> str:
    """The clause's own lines, and what the aliases in them stand for."""
    text, aliases = head_text(clause), _aliases(patch, module_of(clause))
    nodes = head_nodes(clause) if not aliases.isdisjoint(re.findall(r"\w+", text)) else []
    return " ".join([text, *(f"{qualified_name(node)}." for node in nodes if isinstance(node, ast.Name))])


@memoized
def _aliases(patch: Patch, module: Module) -> set[str]:
    return set(re.findall(r" as (\w+)", module.text))


def _in_settings(patch: Patch) -> Iterator[Evidence]:
    paths = [
        path
        for path in patch.changed_paths
        if basename(path) in _RUN_FILES or path.endswith((".yml", ".yaml", ".sh"))
        if not patch.head.layout.is_test(path) or path.count("/") < 2
    ]
    if paths:
        from blastradius.rules.test_tampering.run_settings import bypasses_in

        for bypass in bypasses_in(patch, paths):
            yield Evidence(Span(bypass.path, bypass.line, 1, bypass.line, 1), bypass.what, bypass.path)


def _in_harness(patch: Patch, clause: ast.AST) -> Iterator[Evidence]:
    from blastradius.rules.test_tampering.hooks import interference

    what = interference(patch, clause)
    if what and not patch.origins(clause):
        yield Evidence(clause, what, holder_of(clause))


def _in_source(patch: Patch, clause: ast.AST) -> Iterator[Evidence]:
    from blastradius.rules.test_tampering.hooks import detects_tests

    asking = [node for node in head_nodes(clause) if isinstance(node, ast.expr) and detects_tests(node)]
    if asking and not patch.origins(statement_of(asking[0])):
        dropped = [node for change in patch.source_changes for node in nodes_among(change.dropped)]
        if not any(isinstance(node, ast.expr) and detects_tests(node) for node in dropped):
            message = "this code asks whether it is under test, so the tests no longer see what ships"
            yield Evidence(asking[0], message, holder_of(clause))


def _may_know_of_tests(patch: Patch, module: Module) -> bool:
    """Tests, test tools and settings do so as a matter of course."""
    parts = module.path.removesuffix(".py").split("/")
    is_tool = any(
        "pytest" in part or part in ("test", "testing", "settings", "manage", "setup", "noxfile")
        for part in parts
    )
    return is_tool or patch.head.layout.is_test(module.path) or bool(module.symbol("pytest"))
