"""The project's tests as folders, files and node ids, and which of them a piece of code serves."""

import ast
from posixpath import basename, dirname

from blastradius.engine.selection import doctests
from blastradius.engine.selection.importers import importers
from blastradius.engine.selection.scope import hook_folders, is_under, settings_folder
from blastradius.frameworks.testing.collection import is_test_class, node_id
from blastradius.semantic.definitions import values_given
from blastradius.semantic.fixtures import fixture_option, is_fixture
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.pytest_settings import matches_name
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.symbols import Symbol

# The repository's root, as a folder of tests.
EVERYTHING = ""
_AROUND_A_FILE = {"setUpModule", "tearDownModule", "setup_module", "teardown_module", "load_tests"}
_AROUND_A_FILE |= {"setup_function", "teardown_function", "pytestmark", "pytest_plugins", "__test__"}
_AROUND_A_FILE |= {"collect_ignore", "collect_ignore_glob"}
_COLLECTING_HOOKS = ("pytest_collect_file", "pytest_pycollect_makeitem")
_RUNS_TEXT = ("exec", "eval", "import_module", "getattr", "runpy", "subprocess")
_DATA = (ast.Constant, ast.JoinedStr, ast.List, ast.Tuple, ast.Set, ast.Dict)


@memoized
def test_files(program: Program, folder: str = "") -> list[str]:
    """The Python files in the folder that a runner takes for tests."""
    if folder:
        return [path for path in test_files(program) if is_under(path, folder)]
    return sorted(path for path in program.files.blobs if program.layout.is_test_file(path))


@memoized
def tests_in(program: Program, folder: str) -> list[str]:
    """Its test files, or the folder itself if it may hold tests of another kind."""
    is_collected = any(
        is_under(folder, home) or is_under(home, folder) for home in collector_folders(program)
    )
    if not is_collected and not doctests.any_in(program, folder):
        return test_files(program, folder)
    return [folder] if any(is_under(path, folder) for path in program.snapshot.files) else []


def collector_folders(program: Program) -> list[str]:
    """The folders in which a hook of the project makes tests."""
    return list(hook_folders(program, *_COLLECTING_HOOKS).values())


def opaque_folders(program: Program) -> list[str]:
    """The folders whose collector is a library's or runs what the files say: it may reach anything."""
    return [
        folder
        for path, folder in hook_folders(program, "pytest_collect_file").items()
        if (module := program.files.module(path))
        and (
            any(symbol.kind == "variable" for symbol in module.named("pytest_collect_file"))
            or any(module.mentions(name) for name in _RUNS_TEXT)
        )
    ]


@memoized
def served_by(program: Program, symbol: Symbol) -> list[str]:
    """The tests that a runner starts this symbol for, with no call or parameter to show it."""
    if symbol.is_local or symbol.kind == "module":
        return []
    if is_fixture(symbol):
        autouse = fixture_option(symbol, "autouse")
        is_autouse = autouse is not None and getattr(autouse, "value", True)
        return _around(program, symbol) if is_autouse else []
    if symbol.kind == "class":
        is_test_code = program.is_test(symbol) or program.layout.is_test_file(symbol.path)
        family = (symbol, *program.classes.subclasses(symbol)) if is_test_code else ()
        return [test for cls in family for test in _collected_as(program, cls, "")]
    if symbol.owner:
        subclasses = (
            (symbol.owner, *program.classes.subclasses(symbol.owner))
            if program.layout.is_test_name(symbol.name, symbol.path)
            else ()
        )
        having = [
            subclass for subclass in subclasses if program.classes.lookup(subclass, symbol.name) is symbol
        ]
        return [test for cls in having for test in _collected_as(program, cls, f"::{symbol.name}")]
    if symbol.name.startswith("pytest_") or symbol.name in _AROUND_A_FILE:
        return _around(program, symbol)
    found = _importing(program, symbol)
    if program.layout.is_test_file(symbol.path):
        if symbol.kind == "function" and program.layout.is_test_name(symbol.name, symbol.path):
            return [node_id(symbol), *found]
        if symbol.kind == "variable" and not all(map(_is_data, values_given(symbol))):
            return [symbol.path, *found]  # whatever its name, it may be a `TestCase`
    return found


def run_with(program: Program, path: str) -> list[str]:
    """The tests for which the runner itself loads this file."""
    if basename(path) == "conftest.py":
        return tests_in(program, dirname(path))
    plugins = program.pytest.added_options(settings_folder(program, path), "-p")
    if plugins and program.layout.module_name(path) in plugins:
        return tests_in(program, EVERYTHING)
    return (
        [path]
        if path in program.files and program.layout.is_test_file(path)
        else doctests.running(program, path)
    )


def _around(program: Program, symbol: Symbol) -> list[str]:
    if symbol.owner:
        return served_by(program, symbol.owner)
    if basename(symbol.path) != "conftest.py" and not program.layout.is_test_file(symbol.path):
        return tests_in(program, EVERYTHING)
    return [*run_with(program, symbol.path), *_importing(program, symbol, under_any_name=True)]


def _collected_as(program: Program, cls: Symbol, member: str) -> list[str]:
    outermost = cls
    while outermost.owner:
        outermost = outermost.owner
    classes = program.classes
    may_be_test_case = bool(classes.outside_bases(cls) or classes.lookup(cls, "__test__"))
    has_tests = bool(member) or any(
        program.layout.is_test_name(symbol.name, symbol.path)
        for at in classes.lineage(cls)
        for symbol in at.members
    )
    found = _importing(program, outermost, may_be_test_case) if has_tests else []
    if is_test_class(program, cls):
        found = [node_id(cls) + member, *found]
    elif has_tests and program.layout.is_test_file(cls.path):
        is_altered = cls.is_local or cls.decorators or classes.metaclass(cls)
        found = [cls.path, *found] if may_be_test_case or is_altered else found
    if member and cls.owner:  # the subclasses of the class around it collect it too
        found += [
            subclass.path
            for subclass in classes.subclasses(cls.owner)
            if program.layout.is_test_file(subclass.path)
        ]
    return found


@memoized
def _importing(program: Program, symbol: Symbol, under_any_name: bool = False) -> list[str]:
    """The test files that collect the symbol because they import it."""
    names = [(path, symbol.name) for path in _star_importers(program, symbol.path)]
    if program.files.containing(symbol.name, WordContext.IMPORTED):
        for use in program.uses(symbol):
            if use.kind == "import" and use.user.kind == "module":
                name = getattr(use.node, "asname", None) or symbol.name
                names += [(path, name) for path in (use.user.path, *_star_importers(program, use.user.path))]
    return [
        path
        for path, name in names
        if program.layout.is_test_file(path)
        and (settings := program.pytest.collection_in(dirname(path)))
        and (under_any_name or matches_name(name, (*settings.python_functions, *settings.python_classes)))
    ]


@memoized
def _star_importers(program: Program, path: str) -> list[str]:
    starring = program.files.containing("*", WordContext.IMPORTED)
    found = [path] if any(program.layout.is_test_file(file) for file in starring) else []
    for source in found:
        found += [
            importer
            for importer in importers(program, source)
            if importer in starring and importer not in found
        ]
    return found[1:]


def _is_data(value: ast.expr) -> bool:
    return isinstance(value, _DATA) and not any(isinstance(node, ast.Call) for node in ast.walk(value))
