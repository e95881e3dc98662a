"""Runs git's plumbing so that nothing the repository configures is run, fetched or written."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from blastradius.model.errors import BlastradiusError

FETCH_EVERYTHING = "git fetch --refetch --no-filter"

_SETTINGS = (
    "core.fsmonitor=",  # empty, because older versions take `false` for the name of a program
    f"core.hooksPath={os.devnull}",
    "core.bigFileThreshold=16m",  # larger blobs are streamed, not held in git's memory
)
_VARIABLES = {
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",  # stops a lazy fetch in the versions that ignore the variable above
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
# Hooks export these. They describe one repository, which need not be the one that is analyzed.
LOCATION_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
)


class GitError(BlastradiusError):
    def __init__(self, command: str, complaint: str) -> None:
        self.complaint = complaint
        if "promisor" in complaint or "lazy fetching" in complaint:
            super().__init__(
                "this partial clone lacks objects that the analysis needs, and blastradius never fetches. "
                f"Run `{FETCH_EVERYTHING}`, or clone without --filter."
            )
        else:
            super().__init__(f"git {command} failed: {complaint or 'it gave no reason'}")


class Call:
    """A git command that is under way. Start several before asking for any output, and they overlap."""

    def __init__(self, command: str, process: subprocess.Popen[bytes]) -> None:
        self._command = command
        self._process = process

    def output(self, stdin: bytes = b"") -> bytes:
        output, complaint = self._process.communicate(stdin)
        if self._process.returncode:
            raise GitError(self._command, complaint.decode(errors="replace").strip())
        return output

    def answer(self) -> str | None:
        """The text of the output, or None where git says no by its exit status."""
        try:
            return self.output().decode(errors="replace").strip()
        except GitError:
            return None

    def __enter__(self) -> Call:
        return self

    def __exit__(self, *_: object) -> None:
        if self._process.returncode is None:
            stop(self._process)


class Git:
    def __init__(self, folder: Path, location: Mapping[str, str] | None = None) -> None:
        self._folder = folder
        inherited = {name: value for name, value in os.environ.items() if name not in LOCATION_VARIABLES}
        inherited.pop("GIT_CONFIG", None)  # it would hide the repository's settings from `git config` alone
        self._environment = {**inherited, **_VARIABLES, **(location or {})}

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        with self.start(*arguments) as call:
            return call.output(stdin)

    def ask(self, *arguments: str) -> str | None:
        with self.start(*arguments) as call:
            return call.answer()

    def start(self, *arguments: str, blanked: Sequence[str] = ()) -> Call:
        return Call(arguments[0], self.spawn(arguments, blanked=blanked))

    def spawn(
        self, arguments: Sequence[str], stderr: int = subprocess.PIPE, blanked: Sequence[str] = ()
    ) -> subprocess.Popen[bytes]:
        """`blanked` names settings to empty. Unlike `-c`, `--config-env` takes a name with `=` in it."""
        options = [word for setting in _SETTINGS for word in ("-c", setting)]
        options += [f"--config-env={name}=BLASTRADIUS_BLANK" for name in blanked]
        try:
            return subprocess.Popen(
                ["git", "-C", str(self._folder), "--no-pager", *options, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                env={**self._environment, "BLASTRADIUS_BLANK": ""},
            )
        except OSError as error:
            raise BlastradiusError(
                f"cannot run git: {error.strerror}. Install git 2.31 or newer and put it on the PATH."
            ) from error

    def settings(self) -> dict[str, str]:
        """git's configuration. A name without a value means true."""
        records = (os.fsdecode(record) for record in self.run("config", "--list", "-z").split(b"\0"))
        parted = (record.partition("\n") for record in records)
        return {name: value if has_value else "true" for name, has_value, value in parted}


def stop(process: subprocess.Popen[bytes]) -> None:
    """Killed, not asked to end: a forked worker may still hold the other end of its input."""
    process.kill()
    process.wait()
    for pipe in (process.stdin, process.stdout, process.stderr):
        if pipe is not None:
            with suppress(OSError):
                pipe.close()
