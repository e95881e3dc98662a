"""The project's tests as pytest arguments, and which of them a piece of test code serves."""

from __future__ import annotations

from posixpath import basename, dirname

from blastradius.facts.words import Spelled
from blastradius.frameworks.collection import (
    collection_in,
    is_test_class,
    is_test_file,
    looks_like_test,
    node_id,
    node_ids,
)
from blastradius.model.globs import path_matches
from blastradius.resolve.fixtures import fixture_option, is_fixture
from blastradius.resolve.program import Program
from blastradius.resolve.shared import shared
from blastradius.resolve.symbols import Symbol

_AROUND_A_FILE = {"setUpModule", "tearDownModule", "setup_module", "teardown_module", "load_tests"}
_AROUND_A_FILE |= {"setup_function", "teardown_function", "pytestmark", "pytest_plugins"}


def roots(program: Program) -> list[str]:
    """What pytest runs when it is given nothing."""
    folders = {dirname(path) for path in program.files.blobs}
    written = [it.rstrip("/") for it in collection_in(program, "").testpaths]
    existing = [
        it for it in written if it in program.files or any(f"{at}/".startswith(f"{it}/") for at in folders)
    ]
    return existing if existing and existing == written else ["."]


@shared
def test_files(program: Program, folder: str = "") -> list[str]:
    prefix = f"{folder}/" if folder else ""
    defining = program.files.holding("def", Spelled.BARE) | program.files.holding("class", Spelled.BARE)
    return sorted(it for it in defining if it.startswith(prefix) and _is_collected(program, it))


def served_by(program: Program, symbol: Symbol) -> list[str]:
    """The tests that a runner starts this symbol for, with no call or parameter to show it."""
    if looks_like_test(program, symbol):
        return [it for it in node_ids(program, symbol) if _is_collected(program, it.partition("::")[0])]
    is_autouse = is_fixture(symbol) and bool(getattr(fixture_option(symbol, "autouse"), "value", False))
    if symbol.kind == "class" and program.is_test(symbol):
        family = (symbol, *program.classes.subclasses(symbol))
        return [
            node_id(it) for it in family if is_test_class(program, it) and _is_collected(program, it.path)
        ]
    if symbol.owner:
        return served_by(program, symbol.owner) if is_autouse else []
    is_hook = symbol.name.startswith("pytest_") and not symbol.is_local
    if not (is_autouse or is_hook or symbol.name in _AROUND_A_FILE):
        return []
    is_plugin = basename(symbol.path) != "conftest.py" and not is_test_file(program, symbol.path)
    return test_files(program) if is_plugin else run_with(program, symbol.path)


def run_with(program: Program, path: str) -> list[str]:
    """The tests for which the runner itself loads this file."""
    if basename(path) == "conftest.py":
        return test_files(program, dirname(path))
    return [path] if path in test_files(program, dirname(path)) else []


def django_label(program: Program, argument: str) -> str:
    """The same tests as `manage.py test` names them."""
    path, *names = argument.split("::")
    return ".".join([program.layout.module_name(path), *names]) if path.endswith(".py") else path


def _is_collected(program: Program, path: str) -> bool:
    settings = collection_in(program, "")
    is_listed = (
        not settings.testpaths
        or path_matches(path, [f"./{it}" for it in settings.testpaths])
        or "." in settings.testpaths
    )
    return (
        is_listed and is_test_file(program, path) and not path_matches(dirname(path), settings.norecursedirs)
    )
