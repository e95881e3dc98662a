"""Examples in docstrings and text files that run as tests. They are matched by the words that they spell."""

import re
from posixpath import basename

from blastradius.engine.selection.scope import roots, settings_folder
from blastradius.semantic.layout import stem_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_text
from blastradius.semantic.program import Program
from blastradius.semantic.pytest_settings import matches_path
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.symbols import Symbol

_EXAMPLE = re.compile(r"^[ \t]*(?:>>>|\.\.\.) (.*)", re.MULTILINE)
_TEXT_SUFFIXES = (".txt", ".rst", ".md")


def is_collected(program: Program, path: str) -> bool:
    """Whether pytest looks for examples in the file."""
    home = settings_folder(program, path)
    if path.endswith(".py"):
        is_script = basename(path) in ("setup.py", "__main__.py")
        return bool(program.pytest.added_options(home, "--doctest-modules")) and not is_script
    is_listed = path.endswith((".txt", ".rst")) and path in roots(program, home)
    return is_listed or matches_path(
        path, program.pytest.added_options(home, "--doctest-glob") or ["test*.txt"]
    )


def running(program: Program, path: str) -> list[str]:
    """What runs the file's examples: pytest itself, and the tests that use `doctest`."""
    own = [path] if is_collected(program, path) else []
    tests = [*own, *_drivers(program)] if own or path.endswith((".py", *_TEXT_SUFFIXES)) else []
    return tests if tests and _words(program, path) else []


def spelling(program: Program, symbol: Symbol) -> list[str]:
    """What runs the examples that have the symbol's name in them."""
    name = stem_of(symbol.path) if symbol.kind == "module" else symbol.name
    return [] if symbol.is_local else _spelling(program, name)


@memoized
def _spelling(program: Program, name: str) -> list[str]:
    modules = [path for path in sorted(program.files.containing(name)) if _may_run(program, path)]
    paths = [
        *(module for module in modules if name in _words(program, module)),
        *_texts_by_word(program).get(name, ()),
    ]
    return [test for path in paths for test in running(program, path)]


def any_in(program: Program, folder: str) -> bool:
    """Whether pytest may find examples in the folder."""
    prefix = f"{folder}/" if folder else ""
    return any(path.startswith(prefix) and is_collected(program, path) for path in program.snapshot.files)


def _may_run(program: Program, path: str) -> bool:
    return bool(_drivers(program)) or is_collected(program, path)


@memoized
def _drivers(program: Program) -> list[str]:
    holding = sorted(
        path
        for path in program.files.containing("doctest", WordContext.BARE)
        if program.layout.is_test_file(path)
    )
    return [
        module.path
        for module in program.files.modules(holding)
        if any(source.partition(":")[0] == "doctest" for source in module.outline.imports)
    ]


@memoized
def _texts_by_word(program: Program) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in program.snapshot.files:
        is_driven = path.endswith(_TEXT_SUFFIXES) and _drivers(program)
        if not path.endswith(".py") and (is_driven or is_collected(program, path)):
            for word in _words(program, path):
                found.setdefault(word, []).append(path)
    return found


@memoized
def _words(program: Program, path: str) -> frozenset[str]:
    text = program.files.module(path).text if path in program.files else file_text(program, path)
    lines = _EXAMPLE.findall(text.replace('""">>>', "\n>>>")) if ">>>" in text else []
    return frozenset(re.findall(r"\w+", " ".join(lines)))
