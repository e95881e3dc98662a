"""A new git repository for files of our own, out of reach of the user's settings and hooks."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from blastradius.model.errors import BlastradiusError
from blastradius.storage.snapshot.listing import stays_inside

# A fixed author and date make the commit ids, and so the reports, the same on every machine.
_SIGNATURE = {"NAME": "blastradius", "EMAIL": "blastradius@example.invalid", "DATE": "2000-01-01T00:00:00Z"}
_SETTINGS = (f"core.excludesFile={os.devnull}", f"core.attributesFile={os.devnull}", "gc.auto=0")


class ScratchRepository:
    """Creates a repository on the branch `main` in `folder`, which must be empty or absent."""

    def __init__(self, folder: Path) -> None:
        try:
            import git
        except ImportError as error:  # GitPython looks for the git program as it is imported
            raise BlastradiusError(
                "cannot run git. Install git 2.31 or newer and put it on the PATH."
            ) from error
        try:
            folder.mkdir(parents=True, exist_ok=True)
            occupied = any(folder.iterdir())
        except OSError as error:
            raise BlastradiusError(
                f"cannot use {folder}: {error.strerror}. Choose another folder."
            ) from error
        if occupied:
            raise BlastradiusError(f"{folder} is not empty. Choose a new or an empty folder.")
        self.root = folder
        self._git = git.Git()  # given the folder here, GitPython would expand any $NAME in its path
        self._git.set_persistent_git_options(C=str(folder.absolute()), c=list(_SETTINGS))
        self._git.update_environment(
            GIT_CONFIG_GLOBAL=os.devnull,
            GIT_CONFIG_NOSYSTEM="1",
            **{
                f"GIT_{role}_{key}": value
                for role in ("AUTHOR", "COMMITTER")
                for key, value in _SIGNATURE.items()
            },
        )
        self._run("init", "--quiet", "--template=", "--initial-branch=main")

    def commit(self, files: Mapping[str, bytes | None], message: str) -> str:
        """Writes these files over the earlier ones (None deletes one), and returns the new commit's id."""
        for path, content in files.items():
            if not stays_inside(path):
                raise BlastradiusError(f"{path!r} leads outside the repository. Use a relative path.")
            file = self.root / path
            if content is None:
                file.unlink(missing_ok=True)
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
        self._run("add", "--all", "--force")
        self._run("commit", "--quiet", "--allow-empty", f"--message={message}")
        return self._run("rev-parse", "HEAD")

    def _run(self, command: str, *arguments: str) -> str:
        from git import GitCommandError

        # GitPython adds to this process's environment and cannot take from it, so the variables step aside.
        hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("GIT_")}
        try:
            return str(getattr(self._git, command)(*arguments))
        except GitCommandError as error:
            raise BlastradiusError(
                f"cannot build a repository in {self.root}: {error.stderr.strip()}"
            ) from error
        finally:
            os.environ.update(hidden)
