"""Which functions pytest and unittest collect as tests, and under which node ids."""

from __future__ import annotations

import ast
import shlex
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from posixpath import basename, dirname, join
from typing import Any, NamedTuple

from blastradius.semantic.definitions import declared_value
from blastradius.semantic.fixtures import is_fixture
from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_text
from blastradius.semantic.program import Program
from blastradius.syntax.symbols import Symbol

# These count even when they are empty.
_OWN_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
CONFIG_FILES = (*_OWN_FILES, "pyproject.toml", "tox.ini", "setup.cfg")


class Collection(NamedTuple):
    """pytest's settings, with its defaults."""

    testpaths: tuple[str, ...] = ()
    python_files: tuple[str, ...] = ("test_*.py", "*_test.py")
    python_classes: tuple[str, ...] = ("Test",)
    python_functions: tuple[str, ...] = ("test",)
    norecursedirs: tuple[str, ...] = ("*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv")


class SettingsFile(NamedTuple):
    folder: str
    options: Mapping[str, Any]


@memoized
def settings_of(program: Program, folder: str) -> SettingsFile | None:
    """The settings file that pytest finds from this folder upward."""
    for name in CONFIG_FILES:
        options = pytest_options(name, file_text(program, join(folder, name)))
        if options or (name in _OWN_FILES and join(folder, name) in program.snapshot.files):
            return SettingsFile(folder, options)
    return settings_of(program, dirname(folder)) if folder else None


@memoized
def collection_in(program: Program, folder: str) -> Collection:
    """The settings that apply in this folder."""
    home, options = settings_of(program, folder) or SettingsFile("", {})
    overrides = [option for flag in ("-o", "--override-ini") for option in added_options(program, home, flag)]
    options = {**options, **dict(override.partition("=")[::2] for override in overrides)}
    given = {key: _words(options[key]) for key in Collection._fields if key in options}
    given["testpaths"] = tuple(join(home, it).removeprefix("./") for it in given.get("testpaths", ()))
    return Collection(**given)


@memoized
def added_options(program: Program, folder: str, flag: str) -> list[str]:
    """Each value that `addopts` gives to the flag. For a switch, only the list's length means anything."""
    settings = settings_of(program, folder)
    words = _words(settings.options.get("addopts", "")) if settings else ()
    joined = f"{flag}=" if flag.startswith("--") else flag
    return [
        following if word == flag else word.removeprefix(joined)
        for word, following in zip(words, (*words[1:], ""), strict=False)
        if word == flag or word.startswith(joined)
    ]


def pytest_options(file_name: str, text: str) -> Mapping[str, Any]:
    """pytest's section of one of `CONFIG_FILES`; empty if there is none or it cannot be read."""
    if "pytest" not in text:
        return {}
    if file_name.endswith(".toml"):
        import tomllib

        try:
            document = tomllib.loads(text)
            section = document.get("tool", document).get("pytest", {})
            return dict(section.get("ini_options", section))
        except (ValueError, AttributeError, TypeError):
            return {}
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error:
        return {}
    return next((dict(parser[name]) for name in ("pytest", "tool:pytest") if name in parser), {})


def is_test_file(program: Program, path: str) -> bool:
    """Whether a runner collects the file: pytest by its settings, or unittest as `test*.py`."""
    name = basename(path)
    if not name.endswith(".py") or name in ("conftest.py", "__init__.py"):
        return False
    if name.startswith(("test_", "tests")) and program.layout.is_test(path):
        return True
    return any(matches_path(path, collection_in(program, word).python_files) for word in (dirname(path), ""))


def looks_like_test(program: Program, symbol: Symbol) -> bool:
    """Whether the function is a test, or becomes one in a class that inherits it."""
    if symbol.kind != "function" or symbol.is_local or is_fixture(symbol) or not program.is_test(symbol):
        return False
    if not symbol.owner and not is_test_file(program, symbol.path):
        return False
    if symbol.name.startswith("test"):
        return True
    return matches_name(symbol.name, collection_in(program, dirname(symbol.path)).python_functions)


@memoized
def is_test_class(program: Program, cls: Symbol) -> bool:
    if cls.is_local or not is_test_file(program, cls.path) or _opts_out(program, cls):
        return False
    if any(
        "TestCase" in (base.name if isinstance(base, Symbol) else base) for base in program.classes.order(cls)
    ):
        return True
    named = matches_name(cls.name, collection_in(program, dirname(cls.path)).python_classes)
    return named and not program.classes.lookup(cls, "__init__")


def node_ids(program: Program, test: Symbol, most_files: int | None = None) -> list[str]:
    """One id for a function; for a method, one for each collected class that has or inherits it."""
    if test.owner is None:
        return [node_id(test)]
    subclasses = program.classes.subclasses(test.owner, most_files) if most_files != 0 else []
    having = [
        symbol for symbol in (test.owner, *subclasses) if program.classes.lookup(symbol, test.name) is test
    ]
    return [f"{node_id(cls)}::{test.name}" for cls in having if is_test_class(program, cls)]


def node_id(symbol: Symbol) -> str:
    return f"{symbol.path}::{symbol.qualname.replace('.', '::')}"


def ignores_any(globs: list[str], paths: list[str]) -> bool:
    """Whether `--ignore` or `collect_ignore` with these files, folders or globs drops one of the paths."""
    return any(fnmatchcase(path, glob) or path.startswith(f"{glob}/") for path in paths for glob in globs)


def matches_name(name: str, prefixes_or_globs: Iterable[str]) -> bool:
    """How `python_classes` and `python_functions` match."""
    return any(name.startswith(glob) or fnmatchcase(name, glob) for glob in prefixes_or_globs)


def matches_path(path: str, globs: Iterable[str]) -> bool:
    """How `python_files` and `norecursedirs` match: by the last part, or with a slash by the path's end."""
    name = basename(path)
    return any(
        fnmatchcase(f"/{path}", f"*/{glob}") if "/" in glob else fnmatchcase(name, glob) for glob in globs
    )


def _opts_out(program: Program, cls: Symbol) -> bool:
    value = declared_value(program.classes.lookup(cls, "__test__"))
    return isinstance(value, ast.Constant) and not value.value


def _words(value: object) -> tuple[str, ...]:
    if isinstance(value, list):
        return tuple(map(str, value))
    try:
        return tuple(shlex.split(str(value)))
    except ValueError:
        return tuple(str(value).split())
