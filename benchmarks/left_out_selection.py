"""Finds commits that renamed something in Python together with its uses in templates, strings or scripts.

Only git's diffs decide, never a finding. A commit counts if it has at most 25 files, and

- a line of Python source and a line of a *user* each replace the same word by the same other word;
- afterwards no Python source spells the old word (tests and migrations aside).

A user is an edited template, script or configuration file. It is also a Python file that had the word only in
strings, if another one defined the word.
"""

from __future__ import annotations

import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.measuring import git

_MOST_FILES = 25
_USERS = {
    "template": (".html", ".jinja", ".jinja2", ".j2"),
    "script": (".js", ".ts", ".vue", ".jsx", ".tsx"),
    "configuration": (".ini", ".cfg", ".toml", ".yml", ".yaml"),
}
_NOT_SOURCE = re.compile(
    r"(^|/)(tests?|migrations|revisions|docs|dist)/|(^|/)(test_[^/]*|tests\.py)$|\.min\."
)
_WORD = re.compile(r"[A-Za-z_]\w*(?:-\w+)*")
_STRING = re.compile(r""""[^"]*"|'[^']*'""")
# The first that fits the Python line names the kind. `@` stands for the old word.
_KINDS = {
    "field": r"^\s*@\s*(:.*)?=\s*[\w.]*(Field|Column|ForeignKey|relationship)\(|related_name=.@",
    "function or class": r"^\s*(async def|def|class) @\b",
    "URL name": r"""\bname=["']@["']\s*,?\s*\)""",
    "URL path": r"""(\b(path|re_path|url|route|register)\(r?["']|\(["']/)[^"']*@""",
    "template path": r"@[\w/-]*\.html",
    "attribute": r"^\s*(self\.)?@\s*(:.*|=.*)$",
    "key": r"""["']@["']\s*(:|\]\s*=)|[(,]\s*@=|\.get\(["']@["']""",
}


class Rename(NamedTuple):
    repository: str
    commit: str
    kind: str
    old: str
    new: str
    # By path, the lines of the parent commit in which the old word was replaced.
    places: dict[str, list[int]]


class _Replacement(NamedTuple):
    path: str
    line: int
    text: str


def renames_in(clone: Path) -> Iterator[Rename]:
    """At most one for each commit, newest first."""
    for commit, diffs in _commits(clone):
        if len(diffs) > _MOST_FILES:
            continue
        by_words: dict[tuple[str, str], list[_Replacement]] = defaultdict(list)
        for path, lines in diffs.items():
            for old, new, replacement in () if _NOT_SOURCE.search(path) else _replacements(path, lines):
                by_words[old, new].append(replacement)
        found = (_rename(clone, commit, *words, lines) for words, lines in sorted(by_words.items()))
        if rename := next(filter(None, found), None):
            yield rename


def user_kind(path: str) -> str:
    """What sort of file a left-out one is."""
    return next((kind for kind, suffixes in _USERS.items() if path.endswith(suffixes)), "string")


def lines_spelling(clone: Path, commit: str, word: str, *patterns: str) -> list[str]:
    """`git grep` for the word, without tests, migrations, documents and built files."""
    command = ["git", "-C", str(clone), "grep", "-InwF", "-e", word, commit, "--", *patterns]
    found = subprocess.run(command, capture_output=True, text=True, errors="replace").stdout.split("\n")
    lines = [line.partition(":")[2] for line in found if line]
    return [line for line in lines if not _NOT_SOURCE.search(line.partition(":")[0])]


def searched_files() -> list[str]:
    """The path patterns of all files that count."""
    return ["*.py", *(f"*{suffix}" for suffixes in _USERS.values() for suffix in suffixes)]


def _rename(clone: Path, commit: str, old: str, new: str, lines: list[_Replacement]) -> Rename | None:
    in_python = [line for line in lines if line.path.endswith(".py")]
    kinds = [
        (kind, line.path)
        for kind, pattern in _KINDS.items()
        for line in in_python
        if re.search(pattern.replace("@", re.escape(old)), line.text)
    ]
    if len(old) < 3 or not kinds:
        return None
    kind, home = kinds[0]
    left_out = {line.path for line in lines} - {line.path for line in in_python}
    if kind in ("field", "function or class", "attribute", "URL name"):
        others = {line.path for line in in_python if line.path != home and _is_in_strings(old, line.text)}
        left_out |= {path for path in others if _is_in_strings(old, git(clone, "show", f"{commit}^:{path}"))}
    if not left_out or lines_spelling(clone, commit, old, "*.py"):
        return None
    places = {path: [line.line for line in lines if line.path == path] for path in sorted(left_out)}
    return Rename(clone.name, commit, kind, old, new, places)


def _is_in_strings(word: str, code: str) -> bool:
    return all(word not in _WORD.findall(_STRING.sub("", line)) for line in code.split("\n"))


def _replacements(path: str, diff: list[str]) -> Iterator[tuple[str, str, _Replacement]]:
    """The lines that lose exactly one word and gain exactly one, in a file that keeps its place."""
    if any(line.startswith(("new file", "deleted file", "rename from")) for line in diff[:4]):
        return
    for hunk in "".join(diff).split("\n@@ -")[1:]:
        header, *lines = hunk.split("\n")
        removed = [line[1:] for line in lines if line.startswith("-")]
        added = [line[1:] for line in lines if line.startswith("+")]
        first = int(re.split("[, ]", header)[0])
        for offset, before in enumerate(removed if len(removed) == len(added) else ()):
            words, now = {*_WORD.findall(before)}, {*_WORD.findall(added[offset])}
            if len(words - now) == len(now - words) == 1:
                yield (words - now).pop(), (now - words).pop(), _Replacement(path, first + offset, before)


def _commits(clone: Path) -> Iterator[tuple[str, dict[str, list[str]]]]:
    """Each commit with one parent, and the lines of its diff by path."""
    command = ["git", "-C", str(clone), "log", "--no-merges", "--min-parents=1", "-p", "-U0", "-M100%"]
    command += ["--format=commit %H", "--", *searched_files(), ":!*.min.js", ":!*/dist/*", ":!*lock*.y*ml"]
    commit, diffs, lines = "", dict[str, list[str]](), list[str]()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as log:
        for written in log.stdout or ():
            line = written.decode(errors="replace")
            if line.startswith("commit "):
                yield commit, diffs
                commit, diffs = line.split()[1], {}
            elif line.startswith("diff --git "):
                lines = diffs[line.rstrip("\n").rpartition(" b/")[2]] = []
            else:
                lines.append(line)
    yield commit, diffs
