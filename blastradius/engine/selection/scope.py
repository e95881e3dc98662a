"""Which paths a plain `pytest` run takes in. It takes in whatever it is given, so we must not give more."""

import ast
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from posixpath import basename, dirname, join, normpath
from typing import NamedTuple

from blastradius.engine.selection.skips import skipping_modules
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.pytest_settings import matches_path
from blastradius.syntax.ancestry import parent, statement_of
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import string_of, targets_of
from blastradius.syntax.qualified import key_of
from blastradius.syntax.symbols import Module

_IGNORE_LISTS = ("collect_ignore", "collect_ignore_glob")


class _Ignored(NamedTuple):
    always: list[str]
    sometimes: list[str]


def folders_above(path: str) -> list[str]:
    """Outermost first, beginning with the repository's root as the empty string."""
    parts = path.split("/")
    return ["/".join(parts[:count]) for count in range(len(parts))] if path else []


def is_under(path: str, folder: str) -> bool:
    """Whether the path is the folder or lies in it."""
    return not folder or f"{path}/".startswith(f"{folder}/")


def settings_folder(program: Program, path: str) -> str:
    """Where pytest is started for this path: at the root, unless only a project below it has settings."""
    return (
        "" if program.pytest.file_for("") else getattr(program.pytest.file_for(dirname(path)), "folder", "")
    )


@memoized
def roots(program: Program, home: str = "") -> list[str]:
    """The files and folders at which pytest starts when it is given nothing."""
    found: list[str] = []
    for glob in map(normpath, program.pytest.collection_in(home).testpaths):
        if glob == ".":
            return [""]
        if any(sign in glob for sign in "*?["):
            paths = {name for path in program.snapshot.files for name in (*folders_above(path), path)}
            found += sorted(path for path in paths if path and _fits_testpath(path, glob))
        elif any(is_under(path, glob) for path in program.snapshot.files):
            found.append(glob)
    return found or [home]


def entrances(program: Program, path: str) -> list[str]:
    """What to name so that pytest takes in as much of the file or folder as a plain run does.

    Where only running a `conftest.py` would tell, that is a folder above: pytest then decides for itself.
    """
    home = settings_folder(program, path)
    starts = roots(program, home)
    start = max((root for root in starts if is_under(path, root)), key=len, default=None)
    if start is None:
        return [root for root in starts if is_under(root, path)]
    steps = [name for name in (*folders_above(path), path) if len(name) > len(start)]
    if any(_is_ignored(program, home, step) for step in steps):
        return []
    doubtful = next((step for step in steps if _may_be_left_out(program, step)), None)
    if doubtful is None:
        return [path]
    above = dirname(doubtful)
    # pytest loads the `conftest.py` of each `test*` folder in an argument early, where a skip is a crash.
    is_loaded_early = basename(doubtful).startswith("test") and _skips_itself(program, doubtful)
    return [dirname(above) if is_loaded_early and above != start else above]


def is_deselected(program: Program, argument: str) -> bool:
    """Whether `--deselect` drops every test of the file or node."""
    home = settings_folder(program, argument.partition("::")[0])
    prefixes = [join(home, option) for option in program.pytest.added_options(home, "--deselect")]
    return f"{argument}::".startswith(tuple(prefixes))


@memoized
def hook_folders(program: Program, *hooks: str) -> dict[str, str]:
    """By the file that has one of these pytest hooks, the folder in which the hook acts."""
    paths = sorted({path for hook in hooks for path in program.files.containing(hook, WordContext.BARE)})
    return {
        module.path: dirname(module.path) if basename(module.path) == "conftest.py" else ""
        for module in program.files.modules(paths)
        if any(module.named(hook) for hook in hooks)
    }


def _fits_testpath(path: str, glob: str) -> bool:
    if "**" in glob:
        return fnmatchcase(path, glob) or fnmatchcase(path, glob.replace("**/", ""))
    return PurePosixPath("/", path).match(f"/{glob}")


@memoized
def _is_ignored(program: Program, home: str, path: str) -> bool:
    is_folder = path not in program.snapshot.files
    if is_folder and matches_path(path, program.pytest.collection_in(home).norecursedirs):
        return True
    given = [_as_glob(home, option, False) for option in program.pytest.added_options(home, "--ignore")]
    given += [_as_glob(home, option, True) for option in program.pytest.added_options(home, "--ignore-glob")]
    given += [glob for name in _IGNORE_LISTS for glob in _ignored_in(program, dirname(path), name).always]
    return any(fnmatchcase(path, glob) for glob in given)


@memoized
def _may_be_left_out(program: Program, path: str) -> bool:
    if "[" in path or "::" in path or _skips_itself(program, path):  # pytest reads these signs as a node's
        return True
    deciding = hook_folders(program, "pytest_ignore_collect", "pytest_collect_directory").values()
    globs = [glob for name in _IGNORE_LISTS for glob in _ignored_in(program, dirname(path), name).sometimes]
    return any(is_under(dirname(path), folder) for folder in deciding) or any(
        fnmatchcase(path, glob) for glob in globs
    )


def _skips_itself(program: Program, folder: str) -> bool:
    conftest = join(folder, "conftest.py")
    return conftest in program.files and conftest in skipping_modules(program)


@memoized
def _ignored_in(program: Program, folder: str, name: str) -> _Ignored:
    """Only the nearest `conftest.py` that has the list counts."""
    path = join(folder, "conftest.py")
    if path in program.files.containing(name) and program.files.module(path).symbol(name):
        return _read_list(program.files.module(path), name)
    return _ignored_in(program, dirname(folder), name) if folder else _Ignored([], [])


def _read_list(conftest: Module, name: str) -> _Ignored:
    folder, found = dirname(conftest.path), _Ignored([], [])
    for mention in conftest.mentions(name):
        statement = statement_of(mention)
        entries = _entries_added(statement, mention)
        if entries is None:
            return _Ignored([], [join(folder, "*")])
        if not isinstance(statement, ast.Expr | ast.AugAssign):  # it replaces what was listed so far
            found = _Ignored([], [*found.always, *found.sometimes] if parent(statement) else [])
        globs = [_as_glob(folder, entry, name.endswith("glob")) for entry in entries]
        (found.sometimes if parent(statement) else found.always).extend(globs)
    return found


def _entries_added(statement: ast.stmt, mention: ast.AST) -> list[str] | None:
    """None unless the statement assigns or adds strings that are written out."""
    value = getattr(statement, "value", None)
    if isinstance(value, ast.Call) and parent(mention) is value.func and len(value.args) == 1:
        listed = {".append": ast.List(value.args), ".extend": value.args[0]}.get(
            key_of(value, (".append", ".extend"))
        )
    else:
        listed = value if mention in targets_of(statement) else None
    if not isinstance(listed, ast.List | ast.Tuple):
        return None
    entries = [text for element in listed.elts if (text := string_of(element))]
    return entries if len(entries) == len(listed.elts) else None


def _as_glob(folder: str, written: str, is_glob: bool) -> str:
    path = normpath(join(folder, written))
    return path if is_glob else "".join(f"[{sign}]" if sign in "*?[" else sign for sign in path)
