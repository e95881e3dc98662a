"""Finds the repository that a folder belongs to."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from blastradius.model.errors import BlastradiusError
from blastradius.storage.snapshot.git import LOCATION_VARIABLES, Git, GitError


class Location(NamedTuple):
    root: Path
    prefix: str
    git_folder: Path
    has_work_tree: bool
    algorithm: str
    variables: dict[str, str]


def locate(folder: Path) -> Location:
    if not os.path.isdir(folder):
        raise BlastradiusError(f"{folder} is not a folder. Give --repo a git repository, or a folder in one.")
    folder = folder.resolve()
    exported = _exported_variables()
    try:
        try:
            found = _ask(folder, {})
        except GitError:
            if "GIT_DIR" not in exported:
                raise
            return _ask(folder, exported)
    except GitError as error:
        raise _explained(error, folder) from error
    if not _describe(exported, found):
        return found
    # A hook's index and quarantined objects count. Its GIT_DIR would only move the top of the work tree.
    kept = {name: value for name, value in exported.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    return found._replace(variables=kept)


def _exported_variables() -> dict[str, str]:
    """Made absolute, since git is started in another folder than this process was."""
    exported = {name: value for name in LOCATION_VARIABLES if (value := os.environ.get(name))}
    return {
        name: value if name == "GIT_ALTERNATE_OBJECT_DIRECTORIES" else os.path.realpath(value)
        for name, value in exported.items()
    }


def _describe(exported: dict[str, str], found: Location) -> bool:
    if "GIT_DIR" in exported:
        return Path(exported["GIT_DIR"]) == found.git_folder
    if "GIT_INDEX_FILE" in exported and Path(exported["GIT_INDEX_FILE"]).parent == found.git_folder:
        return True
    return bool(exported) and Path.cwd().is_relative_to(found.root)


def _ask(folder: Path, variables: dict[str, str]) -> Location:
    questions = ("--is-inside-work-tree", "--show-object-format", "--show-cdup", "--absolute-git-dir")
    answers = os.fsdecode(Git(folder, variables).run("rev-parse", *questions)).removesuffix("\n")
    inside, algorithm, rest = answers.split("\n", 2)
    way_up, _, git_path = rest.partition("\n") if inside == "true" else rest.rpartition("\n")
    git_folder, root = Path(git_path), (folder / way_up).resolve()
    # core.worktree can name any folder. Only one that itself points at a repository is believed.
    believed = bool(variables) or (os.path.lexists(root / ".git") and not folder.is_relative_to(git_folder))
    if inside != "true" or not believed:
        return Location(git_folder, "", git_folder, False, algorithm, variables)
    prefix = "".join(f"{part}/" for part in folder.relative_to(root).parts)
    return Location(root, prefix, git_folder, True, algorithm, variables)


def _explained(error: GitError, folder: Path) -> BlastradiusError:
    if "safe.directory" in error.complaint:
        advice = error.complaint.splitlines()[-1].strip()
        return BlastradiusError(
            f"git refuses {folder} because another user owns the repository. "
            f"If you trust it, list it in safe.directory: {advice}"
        )
    if "not a git repository" in error.complaint:
        return BlastradiusError(
            f"{folder} is not a git repository, nor a folder in one. "
            "Run blastradius inside a repository, or name one with --repo DIR."
        )
    return error
