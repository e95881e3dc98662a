"""Something is gone, or lives elsewhere now, and a reference to it stayed."""

import ast
import re
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.model.grades import Level
from blastradius.rules.contracts.configured_paths import stale_paths
from blastradius.rules.contracts.lost_names import Lost, Stale, lost_names, stale_references
from blastradius.rules.contracts.missing_names import holder_name, is_looked_up, missing_in_path, never_runs
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.fixtures import fixture_name, is_fixture
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import nodes_near, source_modules
from blastradius.syntax.ancestry import holder_of, module_of, nodes_in, parent, span_of, symbol_of
from blastradius.syntax.nodes import dotted, start, string_of, targets_of
from blastradius.syntax.qualified import real_name

# What frameworks supply, so that a class goes on having it when its own version is removed.
_USUALLY_INHERITED = frozenset(
    "save delete clean full_clean validate create update run start close dispatch objects id pk Meta "
    "get_queryset get_object get_context_data get_serializer get_serializer_class get_form is_valid".split()
)
# Code that a linter's rules are tried on, and that nothing runs.
_LINTER_SAMPLE = re.compile(r"(?:^|/)\.?(?:semgrep|opengrep|codeql|ast-grep)\w*/")
_NAME_A_TASK = frozenset(("name", "actor_name", "task_name"))


@detector("symbol-removed")
def symbol_removed(patch: Patch) -> Iterator[Evidence]:
    if not lost_names(patch):
        return
    from blastradius.rules.contracts.relocations import edits_for, whereabouts
    from blastradius.rules.contracts.stale_fields import was_field

    for stale in stale_references(patch):
        lost, level = stale.lost, _level(patch.head, stale)
        if level is None or was_field(patch, lost) or _may_be_inherited(patch, stale):
            continue
        if _is_registered_name(patch, stale):
            continue
        if stale.holder is None and (_is_installed(patch, lost.name) or _is_made_here(patch, stale)):
            continue
        place = f" from {holder_name(patch.head, stale.holder)}" if stale.holder else ""
        message = (
            f"'{lost.name}' is gone{place}{whereabouts(patch, lost)}; this {_kind(stale.node)} still names it"
        )
        level = "note" if _LINTER_SAMPLE.search(module_of(stale.node).path) else level
        yield Evidence(
            stale.node, message, lost.cause, stale.confidence, level, edits=edits_for(patch, stale)
        )
    for lost in lost_names(patch):
        yield from _exports(patch, lost)
        yield from _fixture_requests(patch, lost)
    yield from stale_paths(patch)


def _kind(node: ast.AST) -> str:
    return "import" if isinstance(node, ast.alias) else "string" if isinstance(node, ast.Constant) else "code"


def _level(program: Program, stale: Stale) -> Level | None:
    """None for a string that is only a label, such as a logger's name or a key in a table of old names."""
    node, above = stale.node, parent(stale.node)
    if not isinstance(node, ast.Constant):
        return "warning" if never_runs(program, node) else "error"
    if is_looked_up(node):
        return "error"
    is_key = isinstance(above, ast.Dict) and node in above.keys
    is_label = isinstance(above, ast.keyword) and above.arg in ("name", "logger", "path", "match")
    called = real_name(above).lower() if isinstance(above, ast.Call) else ""
    if is_key or is_label or isinstance(above, ast.Expr | ast.Compare | ast.JoinedStr | ast.BinOp):
        return None
    if "log" in called or called.startswith(("assert", "print", "warn")) or called in ("reverse", "url_for"):
        return None
    if any(word in holder_of(node).name.lower() for word in ("ignore", "exclude", "deprecated", "removed")):
        return None
    is_setting = holder_of(node).kind == "variable" and "settings" in holder_of(node).path
    return "error" if is_setting else "warning"


def _is_registered_name(patch: Patch, stale: Stale) -> bool:
    """Whether the old path lives on as the name of a task: `@task(name="old.path")`."""
    from blastradius.frameworks.tasks import registry

    path = string_of(stale.node)
    if path is None or is_looked_up(stale.node):
        return False
    for module in source_modules(patch.head, stale.lost.name):
        for node in nodes_near(module, stale.lost.name):
            above = parent(node) if string_of(node) == path else None
            is_setting = isinstance(above, ast.Assign) and symbol_of(above).kind == "class"
            names = [*map(dotted, targets_of(above))] if is_setting else [getattr(above, "arg", "")]
            if not _NAME_A_TASK.isdisjoint(names):
                return True
    return bool(patch.head.files.containing("celery")) and path in registry(patch.head)


def _is_installed(patch: Patch, package: str) -> bool:
    """As after the project dropped its own copy of a library."""
    from blastradius.semantic.packages.requirements import requirements_on

    return bool(requirements_on(patch.head, package))


def _is_made_here(patch: Patch, stale: Stale) -> bool:
    """Whether a test has the module's name in a string above its import, as when it writes that module."""
    test, name = symbol_of(stale.node), stale.lost.name
    strings = nodes_in(test, ast.Constant) if test.function and patch.head.is_test(test) else []
    return any(
        string_of(string) in (name, f"{name}.py") and start(string) < start(stale.node) for string in strings
    )


def _may_be_inherited(patch: Patch, stale: Stale) -> bool:
    lost = stale.lost
    if stale.confidence == "certain" or not lost.cls or not patch.head.classes.outside_bases(lost.cls):
        return False
    handed_up = [
        attribute for attribute in nodes_in(lost.symbol, ast.Attribute) if attribute.attr == lost.name
    ]
    if "override" in lost.symbol.decorators or any(
        dotted(attribute.value) != "self" for attribute in handed_up
    ):
        return True
    change, earlier = patch.change_of(lost.cls), patch.counterpart(lost.cls)
    had = patch.base.classes.outside_bases(earlier) if earlier else []
    # A base that the class has just been given may be where the member went.
    return (
        lost.name in _USUALLY_INHERITED
        or lost.symbol.kind != "function"
        or bool(change and change.heads_changed)
        or not {*patch.head.classes.outside_bases(lost.cls)} <= {*had}
    )


def _exports(patch: Patch, lost: Lost) -> Iterator[Evidence]:
    module = patch.head.module(lost.symbol.path)
    listing = module.symbol("__all__") if module and lost.cls is None else None
    for node in nodes_in(listing, ast.Constant) if listing else ():
        path = f"{patch.head.layout.module_name(lost.symbol.path)}.{lost.name}"
        if string_of(node) == lost.name and missing_in_path(patch.head, path, lost.symbol.path):
            message = f"'{lost.name}' is gone, and __all__ still lists it, so that importing * fails"
            yield Evidence(node, message, lost.cause, at_most="warning")


def _fixture_requests(patch: Patch, lost: Lost) -> Iterator[Evidence]:
    if lost.symbol.kind != "function" or not is_fixture(lost.symbol):
        return
    name = fixture_name(lost.symbol)
    if patch.head.files.definitions(name):
        return
    for use in patch.base.uses(lost.symbol):
        node = patch.counterpart_node(use.node) if use.kind == "fixture" else None
        if isinstance(node, ast.arg) and not patch.head.fixtures.requested(symbol_of(node), name):
            if not any(
                name in (string_of(constant) or "")
                for constant in nodes_in(holder_of(node).parent or lost.symbol, ast.Constant)
            ):
                message = f"the fixture '{name}' is gone; unless a plugin supplies it, this test cannot start"
                yield Evidence(span_of(node), message, lost.cause, "likely")
