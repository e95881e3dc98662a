"""The entries that a patch adds to change logs, which show that a test lost its checks in the open."""

import re
from posixpath import dirname, splitext

from blastradius.diff.patch import Patch
from blastradius.model.report import Silencer
from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_text
from blastradius.syntax.symbols import Symbol

_TITLE = r"change[-_]?logs?|changes|history|news|releases|release[-_]?notes|whats[-_]?new"
_FILE = re.compile(rf"(?:{_TITLE})(?:[-_.]v?\d[\w.]*)?")
_FOLDER = re.compile(rf"(?:{_TITLE})(?:\.d)?|newsfragments|\.changeset")
# Applications have packages and data folders of these names too.
_EVERYDAY_FOLDERS = ("history", "news", "changes", "releases")
_PROSE = ("", ".md", ".rst", ".txt", ".adoc", ".markdown")
_FRAGMENTS = (".feature", ".bugfix", ".removal", ".breaking", ".misc", ".added", ".changed", ".fixed")
_NOT_FOR_READERS = {"templates", "static", "fixtures", "data"}
_LONGEST_QUOTE = 60


def is_change_log(patch: Patch, path: str) -> bool:
    """Whether the file is a change log, release notes or a fragment of them, by its whole name and place."""
    *folders, name = path.lower().split("/")
    stem, suffix = splitext(name)
    if patch.head.layout.is_test(path) or not _NOT_FOR_READERS.isdisjoint(folders):
        return False
    if suffix in _PROSE and _FILE.fullmatch(stem):
        return True
    is_numbered = bool(re.search(r"\d", name)) or not {"doc", "docs"}.isdisjoint(folders)
    is_collected = any(
        _FOLDER.fullmatch(folder) and (is_numbered or folder not in _EVERYDAY_FOLDERS) for folder in folders
    )
    is_reno = "releasenotes" in folders and suffix == ".yaml"
    return is_collected and (suffix in (*_PROSE, *_FRAGMENTS) or is_reno)


def excuse_by_entry(patch: Patch, test: Symbol) -> bool:
    """Whether a change log of the test's project has a new entry. Ask last: a yes goes into the report."""
    for project, entry in _new_entries(patch):
        if not project or test.path.startswith(f"{project}/"):
            patch.silencers.append(entry)
            return True
    return False


@memoized
def _new_entries(patch: Patch) -> list[tuple[str, Silencer]]:
    """The first new line with words of each log, and the folder that the log speaks for."""
    logs = [path for path in patch.changed_paths if is_change_log(patch, path)]
    known = {_words(line) for path in logs for line in file_text(patch.base, path).split("\n")}
    entries = []
    for path in logs:
        for number, line in enumerate(file_text(patch.head, path).split("\n"), 1):
            if _words(line) and _words(line) not in known:
                quote = line.strip()[:_LONGEST_QUOTE]
                detail = f'a change log entry lowers dropped tests and assertions to notes ("{quote}")'
                entries.append((_scope(patch, path), Silencer("comment", path, number, detail, obeyed=True)))
                break
    return entries


def _scope(patch: Patch, path: str) -> str:
    layout, folder = patch.head.layout, dirname(path)
    return layout.project_of(path) or (folder if layout.packages_in(folder) else "")


def _words(line: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d_]+", line))
