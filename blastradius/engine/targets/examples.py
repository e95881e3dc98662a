"""The existing test that a new one can be copied from, and the file in which the new one belongs."""

from itertools import islice
from posixpath import basename, dirname, join

from blastradius.frameworks.testing.collection import files_by_subject, files_named_after, looks_like_test
from blastradius.semantic.layout import nearest_first, shared_depth, stem_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.symbols import Symbol
from blastradius.syntax.vocabulary import words_of

_MOST_FILES = 40
_MOST_TESTS = 12


def closest_first(tests: list[Symbol], symbol: Symbol) -> list[Symbol]:
    """Those that are named after the symbol or lie near it, and otherwise in the given order."""
    own = _words(symbol)
    return sorted(tests, key=lambda test: -len(own & _words(test)) - shared_depth(test.path, symbol.path))


def example_in(program: Program, path: str, symbol: Symbol) -> Symbol | None:
    """A test of the file that spells the symbol or its class, or else one that is named like it."""
    module = program.module(path)
    if not module:
        return None
    names = dict.fromkeys([symbol.name, symbol.qualname.partition(".")[0]])
    lines = [line for name in names for line in islice(module.lines_with(name, ""), _MOST_TESTS)]
    spelling = [test for test in map(module.symbol_at, lines) if looks_like_test(program, test)]
    functions = spelling or module.symbols_of_kind("function")[:_MOST_TESTS]
    return next((test for test in closest_first(functions, symbol) if looks_like_test(program, test)), None)


def file_for(program: Program, symbol: Symbol) -> str:
    """One that names the symbol or is named after its file; else a new one in the nearest folder of tests."""
    top, stem = symbol.qualname.partition(".")[0], stem_of(symbol.path)
    naming = program.files.containing(top) if symbol.main else frozenset[str]()
    if naming and (len(words_of(top)) < 2 or len(program.files.containing(top, WordContext.DEFINED)) > 1):
        naming &= program.files.containing(stem)
    named, own, alike = (
        program.files.containing(symbol.name) & naming,
        _words(symbol),
        files_named_after(program, symbol),
    )
    near = nearest_first((path for path in named or naming if "test" in path), symbol.path)[:_MOST_FILES]
    spelling = list(filter(program.layout.is_test_file, near))

    def fit(path: str) -> tuple[int, int, str]:
        points = (path in alike) + (path in naming) + (path in named) + len(own & words_of(stem_of(path)))
        return -points, -shared_depth(path, symbol.path), path

    if alike or spelling:
        return min([*alike, *spelling], key=fit)
    return join(_folder_near(program, dirname(symbol.path)), f"test_{stem}.py")


@memoized
def _folder_near(program: Program, folder: str) -> str:
    """The folder of tests that the nearest package above has, or that is named after it."""
    for name in ("tests", "test"):
        if any(
            known == join(folder, name) or known.startswith(join(folder, name, ""))
            for known in _test_folders(program)
        ):
            return join(folder, name)
    if twins := [known for known in _test_folders(program) if folder and basename(known) == basename(folder)]:
        return nearest_first(twins, folder)[0]
    return _folder_near(program, dirname(folder)) if folder else min(_test_folders(program), default="tests")


@memoized
def _test_folders(program: Program) -> set[str]:
    return {path.rpartition("/")[0] for paths in files_by_subject(program).values() for path in paths}


def _words(symbol: Symbol) -> frozenset[str]:
    return frozenset(words_of(f"{stem_of(symbol.path)}_{symbol.qualname.replace('.', '_')}")) - {"test"}
