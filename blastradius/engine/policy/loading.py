"""Finds the settings file that counts for each folder."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from blastradius.engine.policy.files import (
    Trust,
    WorkingTree,
    content_in,
    content_on_disk,
    syntax_fault,
    text_of,
)
from blastradius.engine.policy.validation import settings_from
from blastradius.model.errors import BlastradiusError
from blastradius.model.settings import FolderSettings, Settings
from blastradius.storage.snapshot.tree import Comparison, Snapshot

SETTINGS_FILES = ("blastradius.toml", "pyproject.toml")  # in one folder, the first wins
_NEARLY_OUR_HEADING = r"(?im)^[ \t]*(\[+(?:tools?\.)?blast[-_]?radius(?:\.[\w.-]+)?\]+)"


@dataclass(frozen=True)
class SettingsFile:
    """Two are equal if they say the same, whatever else differs in the file."""

    path: str
    table: dict[str, Any]
    name: str = field(compare=False)
    text: str = field(compare=False)

    def settings(self) -> Settings:
        return settings_from(self.table, posixpath.dirname(self.path), self.name)


def settings_for(repository: WorkingTree, comparison: Comparison, trust: Trust) -> Settings:
    """The working directory's settings, which also lead to those of every other folder."""
    counting = partial(_counting, repository, comparison, trust)
    nearest = counting(_candidates(repository.prefix))
    own = nearest.settings() if nearest else Settings()
    home = posixpath.dirname(nearest.path) if nearest else ""
    by_folder, faults = {"": Settings(), home: own}, []
    so_far = FolderSettings(by_folder=by_folder)
    trusted = comparison.base if trust == "base" else comparison.head
    folders = {posixpath.dirname(path) for path in trusted.files if path.endswith(SETTINGS_FILES)}
    for folder in sorted({"", *folders} - {home}):
        paths = [posixpath.join(folder, name) for name in SETTINGS_FILES]
        try:
            if not so_far.excludes(paths[0]) and (found := counting(paths)):
                by_folder[folder] = found.settings()
        except BlastradiusError as error:  # one project's mistake does not stop the review of another
            faults.append(str(error))
    if home:
        by_folder[""] = _with_outward_paths(by_folder[""], own, home)
    if len(by_folder) == 1 and not faults:
        return own
    return FolderSettings(**vars(own), by_folder=by_folder, faults=tuple(faults))


def _with_outward_paths(root: Settings, own: Settings, home: str) -> Settings:
    """The working directory's file may name paths outside its folder, with `..`. Only those can match."""
    outward_roots = [path for path in own.import_roots if path and not f"{path}/".startswith(f"{home}/")]
    return replace(
        root,
        exclude=(*root.exclude, *own.exclude),
        import_roots=(*root.import_roots, *outward_roots),
        test_paths=(*root.test_paths, *own.test_paths),
        per_path=(*root.per_path, *own.per_path),
    )


def _counting(
    repository: WorkingTree, comparison: Comparison, trust: Trust, paths: list[str]
) -> SettingsFile | None:
    """The first of these files that holds settings, from the side that is trusted."""
    if trust == "base":
        return _nearest_in(comparison.base, paths)

    def from_disk(path: str) -> bytes | None:
        content = content_on_disk(repository, path)
        if content is None and path in comparison.head.symlinks:
            return _content_in(comparison.head, path)
        return content

    # The file on disk lets a user try settings on any range, old ones included, without committing them.
    on_disk = None if _patch_changes_settings(comparison, paths) else _nearest(from_disk, paths)
    return on_disk or _nearest_in(comparison.head, paths)


def settings_in(snapshot: Snapshot, prefix: str = "") -> Settings:
    found = _nearest_in(snapshot, _candidates(prefix))
    return found.settings() if found else Settings()


def settings_file(path: str, content: bytes | None, revision: str = "") -> SettingsFile | None:
    """None if there is no such file, or it is a pyproject.toml without our table."""
    if content is None:
        return None
    text = text_of(content)
    name = f"{path} ({revision})" if revision else path
    table = _shared_table(name, text) if _is_shared(path) else _parsed(name, text)
    return None if table is None else SettingsFile(path, table, name, text)


def _is_shared(path: str) -> bool:
    return posixpath.basename(path) == "pyproject.toml"


def _shared_table(name: str, text: str) -> dict[str, Any] | None:
    tools = _parsed(name, text).get("tool") if "blastradius" in text else None
    table = tools.get("blastradius") if isinstance(tools, dict) else None
    if table is None and (heading := re.search(_NEARLY_OUR_HEADING, text)):
        raise BlastradiusError(f"{name}: {heading[1]} is not read. Write [tool.blastradius].")
    if table is not None and not isinstance(table, dict):
        raise BlastradiusError(f"{name}: tool.blastradius must be a table. Write [tool.blastradius].")
    return table


def _parsed(name: str, text: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        fault = syntax_fault(text, error)
        raise BlastradiusError(f"{name} is not valid TOML: {fault}. Correct the file.") from error


def _content_in(snapshot: Snapshot, path: str) -> bytes | None:
    """A linked pyproject.toml is other tools' business, unless it is seen to hold our table."""
    if path in snapshot.symlinks and _is_shared(path):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), snapshot.read_link(path)))
        if target not in snapshot.files or not settings_file(path, content_in(snapshot, target)):
            return None
    return content_in(snapshot, path)


def _patch_changes_settings(comparison: Comparison, paths: list[str]) -> bool:
    base, head = comparison.base, comparison.head
    if all(base.files.get(path) == head.files.get(path) for path in paths):
        return False
    try:
        return _nearest_in(base, paths) != _nearest_in(head, paths)
    except BlastradiusError:  # the patch mends the file, or breaks it
        return True


def _nearest_in(snapshot: Snapshot, paths: list[str]) -> SettingsFile | None:
    return _nearest(partial(_content_in, snapshot), paths, snapshot.label)


def _nearest(
    read: Callable[[str], bytes | None], paths: list[str], revision: str = ""
) -> SettingsFile | None:
    return next(filter(None, (settings_file(path, read(path), revision) for path in paths)), None)


def _candidates(prefix: str) -> list[str]:
    folders = [part for part in prefix.split("/") if part not in ("", ".")]
    return [
        "/".join([*folders[:depth], name]) for depth in range(len(folders), -1, -1) for name in SETTINGS_FILES
    ]
