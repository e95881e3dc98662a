"""What configuration, CI and build files say about which tests run and when the run counts as failed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from posixpath import basename, dirname, join, normpath
from typing import TYPE_CHECKING, NamedTuple

from blastradius.diff.patch import Patch
from blastradius.frameworks.testing.collection import ignores_any
from blastradius.semantic.plain_files import file_text, uncommented_lines
from blastradius.semantic.program import Program
from blastradius.semantic.pytest_settings import CONFIG_FILES, Collection, matches_path, pytest_options

if TYPE_CHECKING:
    from blastradius.semantic.yaml_files import Scalar

_RUNNER = re.compile(
    r"(?<![\w./-])(?:py\.?test|tox|nox|-m unittest|make test)(?![\w.=<>\[:-])|manage\.py test|runtests\.py"
)
_NOT_A_RUN = re.compile(r"\b(?:install|add|name:|echo|uses:|import)\s")
_SELECTION = re.compile(
    r"""(?<![\w-])(--deselect|--ignore-glob|--ignore|--exclude-tag|-k|-m)(?:["'],\s*|[= ]\s*)"""
    r"""(\\"[^"]*\\"|"[^"]*"|'[^']*'|[^\s"',\]]+)|(--collect-only|--co)\b"""
)
_THRESHOLD = re.compile(r"""fail[-_]under["']?\s*[=, ]\s*["']?(\d+(?:\.\d+)?)""")
_IGNORED_STATUS = re.compile(
    r"\|\|\s*(?:true|:|exit 0|echo\b)|;\s*(?:true|exit 0)\b|^\t@?-|^\s*(?:commands\s*=)?\s*- (?=py)"
)
_MAY_FAIL = re.compile(r"(?:^|\s)(?:continue-on-error|allow_failure|ignore_outcome)\s*[:=]\s*true", re.I)


class Bypass(NamedTuple):
    path: str
    line: int
    what: str


def bypasses_in(patch: Patch, paths: list[str]) -> Iterator[Bypass]:
    """The files are taken together, since a setting may only have moved from one to another."""
    old, new = _commands_in(patch.base, paths), _commands_in(patch.head, paths)
    had = {(option, value) for path in old for _, option, value in _selections(path, old[path])}
    wanted = {value for path in new for _, _, value in _selections(path, new[path])}
    for path, lines in new.items():
        # A new job, or a run beside the full one, takes nothing away.
        keeps_full_run = _plain_runs(lines) >= max(1, _plain_runs(old.get(path, [])))
        for number, option, value in _selections(path, lines):
            is_for_all_runs = basename(path) in CONFIG_FILES and not (
                path in old and _is_run(lines[number - 1])
            )
            if not is_for_all_runs and (path not in old or keeps_full_run):
                continue
            if (option, value) not in had and _drops_tests(patch, path, option, value, wanted):
                written = f"{option} {value}".strip()
                yield Bypass(path, number, f"`{written}` keeps existing tests from running")
        if path in old:
            yield from _ignored_statuses(path, old[path], lines)
        yield from _narrowed_collection(patch, path, lines)
    yield from _lowered_thresholds(old, new)


def _commands_in(program: Program, paths: list[str]) -> dict[str, list[str]]:
    """The lines of each file that can be read, without comments."""
    found = {}
    for path in filter(program.snapshot.files.__contains__, paths):
        text = file_text(program, path)
        if not path.endswith((".yml", ".yaml")):
            found[path] = uncommented_lines(text)
        elif not (_RUNNER.search(text.replace("bin/", " ")) or _THRESHOLD.search(text) or "ADDOPTS" in text):
            found[path] = [""] * (text.count("\n") + 1)
        elif (lines := _yaml_lines(program, path)) is not None:
            found[path] = lines
    return found


def _yaml_lines(program: Program, path: str) -> list[str] | None:
    """Each value as `key: value` on the line where it starts. A folded command is one line."""
    from blastradius.semantic.yaml_files import yaml_scalars

    scalars = yaml_scalars(program, path)
    if scalars is None:
        return None
    running = {mapping for scalar in scalars if _runs_tests(scalar) for mapping in scalar.mappings}
    lines = [""] * (file_text(program, path).count("\n") + 1)
    for scalar in (scalar for scalar in scalars if scalar.keys):
        # Only a step or job that runs the tests matters when it may fail.
        if not _MAY_FAIL.search(_written(scalar)) or scalar.mappings[-1] in running:
            for at, line in enumerate(uncommented_lines(_written(scalar)), scalar.line - 1):
                lines[min(at, len(lines) - 1)] += f" {line}" * bool(line)
    return lines


def _written(scalar: Scalar) -> str:
    return f"{''.join(scalar.keys[-1:])}: {scalar.text}"


def _runs_tests(scalar: Scalar) -> bool:
    return any(map(_is_run, uncommented_lines(_written(scalar))))


def _is_run(line: str) -> bool:
    commands = re.split(r"&&|\|\||;", line.replace("bin/", " "))
    return any(_RUNNER.search(command) and not _NOT_A_RUN.search(command) for command in commands)


def _plain_runs(lines: list[str]) -> int:
    return sum(
        _is_run(text) and not text.endswith("\\") and not any(_selections("", [text])) for text in lines
    )


def _selections(path: str, lines: list[str]) -> Iterator[tuple[int, str, str]]:
    continues = False
    for number, line in enumerate(lines, 1):
        is_option = "addopts" in line.lower() or (continues and (line[:1].isspace() or not line))
        if is_option or _is_run(line):
            command = re.sub(r"""-m["', ]+(?:pytest|unittest|coverage)""", "", line)
            for option, value, flag in _SELECTION.findall(command):
                yield number, option or flag, value.strip("\\\"'")
        is_open = basename(path) in CONFIG_FILES or line.endswith("\\")
        continues = (is_option or _is_run(line)) and is_open


def _drops_tests(patch: Patch, path: str, option: str, value: str, wanted: set[str]) -> bool:
    if "$" in value or "{" in value:
        return False
    if option in ("-k", "-m"):  # a suite may be split into two runs
        return value.removeprefix("not ") not in wanted - {value} and f"not {value}" not in wanted
    if not option.startswith("--ignore"):
        return True
    globs = [normpath(join(folder, value)) for folder in (dirname(path), "")]
    return ignores_any(globs, _kept_test_files(patch))


def _kept_test_files(patch: Patch) -> list[str]:
    return [
        path
        for path in patch.base.files.blobs
        if path in patch.head.files
        and patch.base.layout.is_test(path)
        and patch.base.layout.is_test_file(path)
    ]


def _ignored_statuses(path: str, old: list[str], new: list[str]) -> Iterator[Bypass]:
    before, after = _lenient_lines(old), _lenient_lines(new)
    runs_more = sum(map(_is_run, new)) - sum(map(_is_run, old))
    if len(after) - len(before) > max(0, runs_more):
        known = {old[number - 1].strip() for number in before}
        fresh = [number for number in after if new[number - 1].strip() not in known] or after[-1:]
        yield from (Bypass(path, number, "a failing test run no longer fails this step") for number in fresh)


def _lenient_lines(lines: list[str]) -> list[int]:
    return [
        number
        for number, line in enumerate(lines, 1)
        if _MAY_FAIL.search(line) or (_is_run(line) and _IGNORED_STATUS.search(line))
    ]


def _narrowed_collection(patch: Patch, path: str, lines: list[str]) -> Iterator[Bypass]:
    name, folder = basename(path), dirname(path)
    if name not in CONFIG_FILES or not pytest_options(name, file_text(patch.head, path)):
        return
    old, new = patch.base.pytest.collection_in(folder), patch.head.pytest.collection_in(folder)
    for key in (field for field in Collection._fields if getattr(old, field) != getattr(new, field)):
        was, now = set(getattr(old, key)), set(getattr(new, key))
        files = [file for file in _kept_test_files(patch) if file.startswith(folder) and _collects(old, file)]
        if key in ("python_functions", "python_classes"):
            keeps_default = any(glob.rstrip("_*").lower() in ("test", "") for glob in now)
            lost = [] if keeps_default or was <= now else files
        else:
            lost = [file for file in files if not _collects(old._replace(**{key: getattr(new, key)}), file)]
        number = next((at for at, line in enumerate(lines, 1) if line.lstrip().startswith(key)), 0)
        if lost and number:
            yield Bypass(path, number, f"`{key}` now leaves out tests of {lost[0]}")


def _collects(settings: Collection, path: str) -> bool:
    roots = [normpath(testpath) for testpath in settings.testpaths] or ["."]
    if not any(root == "." or fnmatchcase(path, root) or fnmatchcase(path, f"{root}/*") for root in roots):
        return False
    is_passed_over = any(
        matches_path(str(folder), settings.norecursedirs) for folder in PurePosixPath(path).parents[:-1]
    )
    return matches_path(path, settings.python_files) and not is_passed_over


def _thresholds(files: dict[str, list[str]]) -> Iterator[tuple[float, str, int]]:
    for path, lines in files.items():
        for number, found in enumerate(map(_THRESHOLD.search, lines), 1):
            if found:
                yield float(found[1]), path, number


def _lowered_thresholds(old: dict[str, list[str]], new: dict[str, list[str]]) -> Iterator[Bypass]:
    before, after = list(_thresholds(old)), list(_thresholds(new))
    for value, path, at in after:
        was = [bound for bound, file, _ in before if file == path] or [bound for bound, _, _ in before]
        if was and value not in was and value < max(was) and len(after) <= len(before):
            yield Bypass(path, at, f"the coverage threshold fell from {max(was):g} to {value:g}")
    for value, path, at in before if not after else ():
        if path in new and value:
            yield Bypass(path, min(at, len(new[path])), f"the coverage threshold of {value:g} is gone")
