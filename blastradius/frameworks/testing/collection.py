"""Which functions pytest and unittest collect as tests, and under which node ids."""

import ast
from fnmatch import fnmatchcase
from posixpath import dirname

from blastradius.semantic.definitions import declared_value
from blastradius.semantic.fixtures import is_fixture
from blastradius.semantic.layout import shared_depth, stem_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.pytest_settings import matches_name
from blastradius.syntax.symbols import Symbol
from blastradius.syntax.vocabulary import snake_case


def looks_like_test(program: Program, symbol: Symbol) -> bool:
    """Whether the function is a test, or becomes one in a class that inherits it."""
    if not program.layout.is_test_function(symbol) or symbol.is_local or is_fixture(symbol):
        return False
    return bool(symbol.owner) or program.layout.is_test_file(symbol.path)


@memoized
def is_test_class(program: Program, cls: Symbol) -> bool:
    """Whether a runner collects the class."""
    if cls.is_local or not program.layout.is_test_file(cls.path) or _opts_out(program, cls):
        return False
    if any(
        "TestCase" in (base.name if isinstance(base, Symbol) else base) for base in program.classes.order(cls)
    ):
        return True
    named = matches_name(cls.name, program.pytest.collection_in(dirname(cls.path)).python_classes)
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
    """How pytest names the function or class."""
    return f"{symbol.path}::{symbol.qualname.replace('.', '::')}"


def files_named_after(program: Program, symbol: Symbol) -> list[str]:
    """The test files that bear the name of the symbol, its class or its module, nearest first."""
    names = dict.fromkeys([*map(snake_case, reversed(symbol.qualname.split("."))), stem_of(symbol.path)])
    folders = {*symbol.path.split("/")[:-1]}
    found = [
        path
        for name in names
        for path in files_by_subject(program).get(name.strip("_"), ())
        # A name counts only in the same part of the project, or in tests that stand apart from every part.
        if shared_depth(path, symbol.path) > 1
        or all(part in folders or part.startswith("test") for part in path.split("/")[:-1])
    ]
    return sorted(found, key=lambda path: -shared_depth(path, symbol.path))


@memoized
def files_by_subject(program: Program) -> dict[str, list[str]]:
    """`test_cart.py` and `cart_test.py` under `cart`."""
    found: dict[str, list[str]] = {}
    for path in program.files.blobs:
        if "/test_" in path or path.startswith("test_") or path.endswith("_test.py"):
            name = path[path.rfind("/") + 1 : -3]
            if (subject := name.removeprefix("test_").removesuffix("_test")) != name:
                found.setdefault(subject, []).append(path)
    return found


def ignores_any(globs: list[str], paths: list[str]) -> bool:
    """Whether `--ignore` or `collect_ignore` with these files, folders or globs drops one of the paths."""
    return any(fnmatchcase(path, glob) or path.startswith(f"{glob}/") for path in paths for glob in globs)


def _opts_out(program: Program, cls: Symbol) -> bool:
    value = declared_value(program.classes.lookup(cls, "__test__"))
    return isinstance(value, ast.Constant) and not value.value
