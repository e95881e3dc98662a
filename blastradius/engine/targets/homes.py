"""The file in which a new test of a symbol belongs."""

from collections.abc import Sequence
from functools import lru_cache
from posixpath import basename, dirname, join

from blastradius.frameworks.testing.collection import files_by_subject, files_named_after
from blastradius.semantic.layout import nearest_first, shared_depth, stem_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.symbols import Symbol
from blastradius.syntax.vocabulary import words_of

_MOST_FILES = 40
_IN_ANY_PATH = frozenset(("test", "src", "lib", "py", "init"))
# How much of their words two paths share, if the one is meant for the tests of the other.
_MIRRORS = 0.5
_MIRROR_POINTS = 5.0
_REACHING_POINTS = 2.0


def file_for(program: Program, symbol: Symbol, reaching: Sequence[str]) -> str:
    """The existing one that has most to do with it, or else a new one in the nearest folder of tests.

    `reaching` are the files of the tests that reach it, best first.
    """
    top, stem = symbol.qualname.partition(".")[0], stem_of(symbol.path)
    naming = program.files.containing(top) if symbol.main else frozenset[str]()
    if naming and (len(words_of(top)) < 2 or len(program.files.containing(top, WordContext.DEFINED)) > 1):
        naming &= program.files.containing(stem)
    named, alike = program.files.containing(symbol.name) & naming, files_named_after(program, symbol)
    near = nearest_first((path for path in named or naming if "test" in path), symbol.path)[:_MOST_FILES]
    spelling = list(filter(program.layout.is_test_file, near))
    own = subject_words(f"{stem} {symbol.qualname}")

    def fit(path: str) -> tuple[float, int]:
        points = (
            (path in alike) + (path in naming) + (path in named) + len(own & subject_words(stem_of(path)))
        )
        likeness = _MIRROR_POINTS * _likeness(symbol.path, path) ** 2
        return points + likeness + _REACHING_POINTS * (path in reaching), shared_depth(path, symbol.path)

    known = [*reaching[:_MOST_FILES], *alike, *spelling, *_mirrors_of(program, symbol.path)]
    return max(dict.fromkeys(known), key=fit) if known else _new_file(program, symbol.path)


@lru_cache(8192)
def subject_words(text: str) -> frozenset[str]:
    """The words that say what a name or a path is about, in the singular."""
    return frozenset(word.removesuffix("s") for word in words_of(text)) - _IN_ANY_PATH


def _likeness(source: str, test: str) -> float:
    """The share of words that the paths have in common, the name of the top package aside."""
    package = dirname(source).removeprefix("src/").partition("/")[0]
    ours, theirs = (subject_words(path) - subject_words(package) for path in (source, test))
    return len(ours & theirs) / len(ours | theirs) if ours else 0


@memoized
def _mirrors_of(program: Program, source: str) -> list[str]:
    """Such as `tests/test_cart_views.py` for `shop/cart/views.py`."""
    last = subject_words("/".join(source.split("/")[-2:]))
    return sorted(
        path
        for subject, paths in files_by_subject(program).items()
        if any(word in subject for word in last)
        for path in paths
        if _likeness(source, path) >= _MIRRORS
    )


def _new_file(program: Program, source: str) -> str:
    folder, stem, home = _folder_near(program, dirname(source)), stem_of(source), basename(dirname(source))
    is_ambiguous = sum(path.endswith(f"/{stem}.py") for path in program.files.blobs) > 1
    subject = f"{home}_{stem}" if is_ambiguous and home and home not in folder.split("/") else stem
    return join(folder, f"test_{subject}.py")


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
