"""What the project's code may use while it runs: interpreter, variables, files, time and memory."""

from __future__ import annotations

import os
import platform
import shlex
import shutil
import site
import sys
from dataclasses import dataclass
from pathlib import Path

from blastradius.model.errors import BlastradiusError

_PASSED_ON = ("LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


@dataclass(frozen=True)
class Isolation:
    """`variables` are NAME or NAME=VALUE, `copied` are paths in the repository, `seconds` is per test."""

    python: str | None = None
    variables: tuple[str, ...] = ()
    copied: tuple[str, ...] = ()
    sandbox: str | None = None
    seconds: float = 60
    megabytes: int = 4096

    def interpreter(self, project: Path) -> str:
        if self.python is None:
            environments = filter(None, [os.environ.get("VIRTUAL_ENV"), project / ".venv"])
            candidates = (shutil.which(Path(folder, "bin", "python")) for folder in environments)
            return str(next(filter(None, candidates), sys.executable))
        if self.sandbox and not os.path.exists(self.python):  # it may exist only in the container
            return self.python
        found = shutil.which(self.python) or shutil.which(Path(self.python, "bin", "python"))
        if not found:
            raise BlastradiusError(
                f"cannot run {self.python}. Give --python the project's interpreter, as in .venv/bin/python."
            )
        return os.path.abspath(found)  # symlinks stay: they are what makes a virtual environment

    def wrapper(self, scratch: Path) -> list[str]:
        if self.sandbox is None:
            return []
        return [word.replace("{scratch}", str(scratch)) for word in words_of(self.sandbox, "--sandbox")]

    def inherited(self) -> dict[str, str]:
        """The few variables of the user's that every run gets."""
        passed = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        return {**passed, "PYTHONUSERBASE": site.getuserbase()}

    def asked_for(self) -> dict[str, str]:
        asked = {}
        for variable in self.variables:
            name, is_given, value = variable.partition("=")
            if not name or not (is_given or name in os.environ):
                raise BlastradiusError(
                    f"--env {variable}: there is no such variable. Set it, or write --env NAME=VALUE."
                )
            asked[name] = value if is_given else os.environ[name]
        return asked


def search_path(interpreter: str) -> str:
    """The user's `PATH` as it is when the interpreter's environment is active."""
    return os.pathsep.join(filter(None, [os.path.dirname(interpreter), os.environ.get("PATH")]))


def lacks_pytest(interpreter: str, reason: str = "") -> BlastradiusError:
    return BlastradiusError(
        f"{interpreter} cannot import pytest{f' ({reason})' if reason else ''}. "
        "Install pytest there, or give --python the interpreter that runs the project's tests."
    )


def words_of(command: str, option: str) -> list[str]:
    """A command line split as a shell would, with its program found now, before the folder changes."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise BlastradiusError(f"cannot read the command of {option}: {error}. Check its quotes.") from error
    program = shutil.which(words[0]) if words else None
    if program is None:
        raise BlastradiusError(
            f"{option} {command!r} names no program that exists. Install it or fix the path."
        )
    return [os.path.abspath(program), *words[1:]]


def refuse_windows() -> None:
    """Running tests rests on process groups, `fork` and resource limits."""
    if platform.system() == "Windows":
        raise BlastradiusError(
            "verify, synth and record run the project's code, which works only on Linux and macOS. "
            "On Windows, run them in WSL."
        )
