"""What configuration, CI and build files say about which tests run and when the run counts as failed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from posixpath import basename, dirname, join, normpath
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.frameworks.testing.collection import ignores_any
from blastradius.semantic.plain_files import file_text, uncommented_lines
from blastradius.semantic.pytest_settings import CONFIG_FILES, Collection, pytest_options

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
_MAY_FAIL = re.compile(r"^\s*(?:- )?(?:continue-on-error|allow_failure|ignore_outcome)\s*[:=]\s*true", re.I)


class Bypass(NamedTuple):
    path: str
    line: int
    what: str


def bypasses_in(patch: Patch, paths: list[str]) -> Iterator[Bypass]:
    """The files are taken together, since a setting may only have moved from one to another."""
    old, new = (
        {path: uncommented_lines(file_text(side, path)) for path in paths if path in side.snapshot.files}
        for side in (patch.base, patch.head)
    )
    had = {(option, value) for path in old for _, option, value in _selections(path, old[path])}
    wanted = {value for path in new for _, _, value in _selections(path, new[path])}
    for path, lines in new.items():
        # A new job, or a run beside the full one, takes nothing away.
        keeps_full_run = _plain_runs(lines) >= max(1, _plain_runs(old.get(path, [])))
        is_extra = basename(path) not in CONFIG_FILES and (path not in old or keeps_full_run)
        for number, option, value in _selections(path, lines) if not is_extra else ():
            if (option, value) not in had and _drops_tests(patch, path, option, value, wanted):
                written = f"{option} {value}".strip()
                yield Bypass(path, number, f"`{written}` keeps existing tests from running")
        if path in old:
            yield from _ignored_statuses(path, old[path], lines)
        yield from _narrowed_collection(patch, path, lines)
    yield from _lowered_thresholds(old, new)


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
        is_open = (
            basename(path) in CONFIG_FILES
            or line.endswith(("\\", ">", ">-"))
            or (continues and line.lstrip().startswith("-") and ":" not in line)
        )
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
    before, after = _lenient_lines(path, old), _lenient_lines(path, new)
    runs_more = sum(map(_is_run, new)) - sum(map(_is_run, old))
    if len(after) - len(before) > max(0, runs_more):
        known = {old[it - 1].strip() for it in before}
        fresh = [it for it in after if new[it - 1].strip() not in known] or after[-1:]
        yield from (Bypass(path, it, "a failing test run no longer fails this step") for it in fresh)


def _lenient_lines(path: str, lines: list[str]) -> list[int]:
    is_yaml = path.endswith((".yml", ".yaml"))
    found = []
    for at, line in enumerate(lines):
        ignoring = _IGNORED_STATUS.search(line) if _is_run(line) else None
        if (ignoring and not (is_yaml and ignoring[0].endswith("- "))) or (
            _MAY_FAIL.match(line) and (not is_yaml or any(map(_is_run, _block_around(lines, at))))
        ):
            found.append(at + 1)
    return found


def _block_around(lines: list[str], at: int) -> list[str]:
    """The YAML mapping, a step or a job, that has a key on this line."""
    depth = len(lines[at]) - len(lines[at].lstrip(" -"))
    outer = [number for number, it in enumerate(lines) if it.strip() and len(it) - len(it.lstrip()) < depth]
    first = max((it for it in outer if it <= at), default=0)
    return lines[first : min((it for it in outer if it > at), default=len(lines))]


def _narrowed_collection(patch: Patch, path: str, lines: list[str]) -> Iterator[Bypass]:
    name, folder = basename(path), dirname(path)
    if name not in CONFIG_FILES or not pytest_options(name, file_text(patch.head, path)):
        return
    old, new = patch.base.pytest.collection_in(folder), patch.head.pytest.collection_in(folder)
    for key in (field for field in Collection._fields if getattr(old, field) != getattr(new, field)):
        was, now = set(getattr(old, key)), set(getattr(new, key))
        files = [file for file in _kept_test_files(patch) if file.startswith(folder) and _collects(old, file)]
        if key in ("python_functions", "python_classes"):
            keeps_default = any(it.rstrip("_*").lower() in ("test", "") for it in now)
            lost = [] if keeps_default or was <= now else files
        else:
            lost = [file for file in files if not _collects(old._replace(**{key: getattr(new, key)}), file)]
        number = next((at for at, it in enumerate(lines, 1) if it.lstrip().startswith(key)), 0)
        if lost and number:
            yield Bypass(path, number, f"`{key}` now leaves out tests of {lost[0]}")


def _collects(settings: Collection, path: str) -> bool:
    *folders, name = path.split("/")
    roots = [normpath(testpath) for testpath in settings.testpaths]
    return (
        (
            not roots
            or any(root == "." or fnmatchcase(path, root) or fnmatchcase(path, f"{root}/*") for root in roots)
        )
        and any(fnmatchcase(name, file) or fnmatchcase(path, file) for file in settings.python_files)
        and not any(
            fnmatchcase(folder, norecursedir)
            for norecursedir in settings.norecursedirs
            for folder in (*folders, dirname(path))
        )
    )


def _lowered_thresholds(old: dict[str, list[str]], new: dict[str, list[str]]) -> Iterator[Bypass]:
    before, after = (
        [
            (float(found[1]), path, at)
            for path in side
            for at, it in enumerate(side[path], 1)
            if (found := _THRESHOLD.search(it))
        ]
        for side in (old, new)
    )
    for value, path, at in after:
        was = [it[0] for it in before if it[1] == path] or [it[0] for it in before]
        if was and value not in was and value < max(was) and len(after) <= len(before):
            yield Bypass(path, at, f"the coverage threshold fell from {max(was):g} to {value:g}")
    for value, path, at in before if not after else ():
        if path in new and value:
            yield Bypass(path, min(at, len(new[path])), f"the coverage threshold of {value:g} is gone")
