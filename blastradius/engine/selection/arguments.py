"""Turns the tests that a change reaches into arguments that a runner is sure to accept."""

from collections.abc import Container, Iterable
from posixpath import basename, dirname, join

from blastradius.engine.selection import doctests, scope
from blastradius.engine.selection.nodes import is_still_there, is_sure
from blastradius.semantic.program import Program
from blastradius.semantic.pytest_settings import matches_path


def for_pytest(program: Program, tests: Iterable[str], collected: Container[str] = ()) -> list[str]:
    """Folders, files and node ids, without what the project's settings leave out."""
    found: list[str] = []
    for test in without_overlap(tests):
        path = test.partition("::")[0]
        if scope.is_deselected(program, test) or _is_passed_over(program, path):
            continue
        entrances = scope.entrances(program, path)
        found += [_surest(program, test, collected)] if entrances == [path] else entrances
    if _confuses_conftests(program, found):
        found = scope.roots(program)
    return [argument or "." for argument in without_overlap(found)]


def for_django(program: Program, tests: Iterable[str], collected: Container[str] = ()) -> list[str]:
    """Labels for `manage.py test`, which reads none of pytest's settings."""
    kept = [
        _surest(program, test, collected)
        for test in without_overlap(tests)
        if test not in program.snapshot.files or program.layout.is_test_file(test)
    ]
    return [
        ".".join([program.layout.module_name(path), *names]) if path.endswith(".py") else path or "."
        for path, *names in (argument.split("::") for argument in without_overlap(kept))
    ]


def without_overlap(tests: Iterable[str]) -> list[str]:
    """Each test under the widest argument that holds it, at the place of its nearest member."""
    listed = dict.fromkeys(tests)
    return list(
        dict.fromkeys(next((holder for holder in holders(test) if holder in listed), test) for test in listed)
    )


def common(some: Iterable[str], others: Iterable[str]) -> list[str]:
    """The tests that both lists hold, each of which may name them by a folder, a file or a class."""
    sides = dict.fromkeys(some), dict.fromkeys(others)
    return [
        test
        for side, other in (sides, sides[::-1])
        for test in side
        if any(holder in other for holder in (test, *holders(test)))
    ]


def holders(test: str) -> list[str]:
    """The folders, the file and the classes around a test, widest first."""
    parts = test.split("::")
    return [*scope.folders_above(parts[0]), *("::".join(parts[:count]) for count in range(1, len(parts)))]


def _surest(program: Program, test: str, collected: Container[str]) -> str:
    """`collected` holds the ids that a recording saw in files that have not changed since."""
    path, _, node = test.partition("::")
    if not node or path not in program.files:
        return path
    return test if (test in collected and is_still_there(program, test)) or is_sure(program, test) else path


def _confuses_conftests(program: Program, arguments: list[str]) -> bool:
    """Outside packages they share one module name. `--doctest-modules` copes only in a plain run's order."""
    conftests = [path for path in program.files.blobs if basename(path) == "conftest.py"]
    loose = [
        conftest for conftest in conftests if join(dirname(conftest), "__init__.py") not in program.files
    ]
    named = set(arguments)
    return len(loose) > 1 and any(
        doctests.is_collected(program, selector)
        and scope.entrances(program, selector)
        and named & {selector, *holders(selector)}
        for selector in loose
    )


def _is_passed_over(program: Program, path: str) -> bool:
    """A file that only unittest would take, in a project that tells pytest which files to take."""
    if path not in program.files or doctests.is_collected(program, path):
        return False
    folders = (scope.settings_folder(program, path), dirname(path))
    settings = program.pytest.file_for(dirname(path))
    is_listed = path in scope.roots(program, folders[0]) or any(
        matches_path(path, program.pytest.collection_in(folder).python_files) for folder in folders
    )
    return not is_listed and settings is not None and "python_files" in settings.options
