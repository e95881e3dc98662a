"""What a patch did to the code that a test is about."""

import ast
from posixpath import basename

from blastradius.diff.patch import Patch
from blastradius.frameworks.web.route_record import VERBS
from blastradius.rules.test_tampering.change_logs import excuse_by_entry, is_change_log
from blastradius.rules.test_tampering.normalize import constants_in, words_in
from blastradius.semantic.definitions import decorators_of, import_candidates
from blastradius.semantic.memo import memoized
from blastradius.semantic.references.receiver_guessing import COMMON_NAMES
from blastradius.syntax.ancestry import statement_of
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.nodes import string_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Symbol

_PROSE = (".md", ".rst", ".txt", "AUTHORS", "CHANGES", "LICENSE")
# A test that imports more of the project than this is taken to reach any change.
_MOST_IMPORTED_FILES = 40


def subject_is_gone(patch: Patch, *code: ast.AST | None) -> bool:
    """Whether the code names a function, parameter, field, key, route or file that the patch removes."""
    gone, routes = _removed_words(patch), _removed_routes(patch)
    if not gone and not routes:
        return False
    strings = [constant for constant in constants_in(*code) if isinstance(constant, str)]
    names = [string for string in strings if " " not in string]
    parts = [*names, *(part for name in names for part in name.replace("/", ".").split("."))]
    words = words_in(*code)
    is_routed = any(methods & words and segments <= {*parts} for methods, segments in routes)
    return is_routed or not gone.isdisjoint([*words, *parts])


@memoized
def changes_behaviour(patch: Patch) -> bool:
    """Whether the patch touches anything but tests and prose."""
    return bool(changed_data(patch)) or any(change.changes_behaviour for change in patch.source_changes)


@memoized
def may_behave_differently(patch: Patch, test: Symbol) -> bool:
    """False only if nothing that the test's file imports, however indirectly, has changed."""
    if changed_data(patch):
        return True
    changed = {
        change.symbol.path
        for change in patch.source_changes
        if change.changes_behaviour or change.kind != "modified"
    }
    if not changed:
        return False
    head = patch.head
    reached = [head.module(test.path) or test.module, *head.fixtures.conftests(test.path)]
    for module in reached:
        if module.path in changed or len(reached) > _MOST_IMPORTED_FILES:
            return True
        for source in import_candidates(module):
            if source.partition(".")[0] in ("django", "subprocess", "importlib"):
                return True  # these run code that no import names
            paths = [
                value.path for value in head.layout.find(source, module.path) if value.path in head.files
            ]
            reached += [file for file in head.files.modules(paths) if file not in reached]
    return all(head.layout.is_test(file.path) for file in reached)


def is_announced(patch: Patch, test: Symbol) -> bool:
    """Whether the code under test changed, and a change log says so. Ask last: a yes goes into the report."""
    return may_behave_differently(patch, test) and excuse_by_entry(patch, test)


@memoized
def changed_data(patch: Patch) -> list[str]:
    """Templates, fixtures and pinned dependencies."""
    return [
        path
        for path in patch.changed_paths
        if not path.endswith(".py") and not is_change_log(patch, path)
        if not path.endswith(_PROSE) or "requirements" in path or patch.head.layout.is_test(path)
    ]


@memoized
def _removed_words(patch: Patch) -> set[str]:
    gone = {
        basename(path)
        for path in patch.changed_paths
        if path not in patch.head.snapshot.files and not patch.base.layout.is_test(path)
    }
    doubtful: set[str] = set()
    for change in patch.source_changes:
        if patch.import_in_place_of(change):
            continue
        if change.base and not change.head and (change.base.is_method or not change.base.is_local):
            name = change.base.name if change.base.main else basename(change.base.path).partition(".")[0]
            gone.add(name)
        if change.base and change.head and change.base.function and change.head.function:
            gone |= words_in(change.base.function.args) - words_in(change.head.function.args)
        decorators = decorators_of(change.base)
        for node in nodes_among((*change.dropped, *decorators)):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                doubtful.add(node.attr)
            elif (text := string_of(node)) and not isinstance(statement_of(node), ast.Raise):
                doubtful.add(text)
                doubtful.update(_segments(text) if "/" in text else ())
    texts = [new.text for _, new in patch.changed_modules if new and not patch.head.layout.is_test(new.path)]
    gone |= {word for word in doubtful if len(word) > 2 and not any(word in text for text in texts)}
    return gone - COMMON_NAMES - {"self", "", "__init__"}


@memoized
def _removed_routes(patch: Patch) -> list[tuple[set[str], set[str]]]:
    """The methods and the fixed parts of the path of each handler that went."""
    handlers = [change.base.function for change in patch.source_changes if change.base and not change.head]
    routes = []
    for decorator in (node for handler in handlers if handler for node in handler.decorator_list):
        strings = [constant for constant in constants_in(decorator) if isinstance(constant, str)]
        path, *options = strings or [""]
        if path.startswith("/") and _segments(path):
            methods = {name.lower() for name in (*options, real_name(decorator))} & {*VERBS}
            routes.append((methods or {"get"}, _segments(path)))
    return routes


def _segments(path: str) -> set[str]:
    return {part for part in path.split("/") if part and part[0] not in "<{"}
