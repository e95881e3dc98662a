"""The scratch folder with a copy of each side, and the guests that run in it."""

from __future__ import annotations

import json
import os
import re
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from blastradius.execution.verify.child import Child, StoppedError
from blastradius.execution.verify.isolation import Isolation, lacks_pytest, search_path
from blastradius.execution.verify.revisions import Revisions
from blastradius.execution.verify.scratch_copy import ScratchCopy
from blastradius.execution.verify.scratch_folder import scratch_folder
from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Side
from blastradius.storage.snapshot.tree import Snapshot

Event = dict[str, Any]

_GUEST = "blastradius_guest"
_SECONDS_TO_START = 60
# Any Python can parse this. It replaces the working directory on the path, where a file could pose as ours.
_BOOT = f"""import sys
sys.path[0] = sys.argv.pop()
if sys.version_info < (3, 8):
    sys.exit("this is Python %d.%d, and 3.8 or newer is needed" % sys.version_info[:2])
from {_GUEST}.MODULE import main
main()"""
_COMPLAINT = re.compile(
    r"^(?:E\s+|INTERNALERROR> )?((?:ERROR|\S+: error|[\w.]*(?:Error|Exception|Exit|Warning|Configured))\b.*)",
    re.M,
)


def boot_command(python: str, tools: Path, module: str) -> list[str]:
    """Copies the guest's code into `tools`, and gives the command that runs one of its modules."""
    shutil.copytree(Path(__file__).with_name("guest"), tools / _GUEST)
    return [python, "-c", _BOOT.replace("MODULE", module), str(tools)]


class Guest(Child):
    """A child that speaks JSON lines."""

    def send(self, message: object) -> None:
        self.write(json.dumps(message).encode() + b"\n")

    def complaint(self) -> str:
        """The last line of the output that names an error."""
        self.drain()
        return str(next(reversed(_COMPLAINT.findall(self.noise)), ""))

    def receive(self, deadline: float) -> Event:
        while True:
            with suppress(ValueError):  # a sandbox or an interpreter's start-up may print too
                event = json.loads(self.read_line(deadline))
                if isinstance(event, dict) and "event" in event:
                    return event


class RunEnvironment:
    def __init__(
        self, scratch: Path, repository: Path, prefix: str, revisions: Revisions, isolation: Isolation
    ):
        self.revisions = revisions
        self.isolation = isolation
        self.repository = repository
        self.prefix = prefix.rstrip("/")
        self.scratch = scratch
        # Test files that neither revision holds. Both sides get them.
        self.extra_files: dict[str, bytes] = {}
        self._python = isolation.interpreter(repository / prefix)
        self._command = [*isolation.wrapper(scratch), *boot_command(self._python, scratch / "tools", "start")]
        self._asked_for = isolation.asked_for()
        self.brought = [self.path_in_repository(path, "--copy") for path in isolation.copied]
        self._copies: dict[Side, ScratchCopy] = {}
        self._guests: list[Guest] = []
        # It ends pytest's search for settings above the copies.
        (scratch / "pytest.ini").write_text("[pytest]\n")

    def path_in_repository(self, written: str, option: str) -> str:
        """A path that the user gave, from the working directory or from the project's root."""
        for folder in (Path.cwd(), self.repository / self.prefix, self.repository):
            file = Path(os.path.normpath(folder / written))
            file = file.parent.resolve() / file.name
            if file.is_relative_to(self.repository) and file.exists():
                return file.relative_to(self.repository).as_posix()
        raise BlastradiusError(
            f"{option} {written}: the repository has no such file or folder. Check the path."
        )

    def shown(self, side: Side, tests: Side) -> Snapshot:
        snapshot = self.revisions.combined(side, tests)
        return snapshot.overlaid(self.extra_files, snapshot.label)

    def copy_of(self, side: Side, tests: Side) -> Path:
        is_new = side not in self._copies
        if is_new:
            self._copies[side] = ScratchCopy(self.scratch / side)
            for name in ("home", "tmp"):
                (self.scratch / f"{side}-{name}").mkdir()
        copy = self._copies[side]
        copy.show(self.shown(side, tests))
        if is_new:
            for path in self.brought:
                copy.bring(self.repository / path, path)
            if side == "base" and "head" in self._copies:
                copy.borrow_bytecode(self._copies["head"])
        return copy.root

    def start(self, side: Side, folder: str, job: Mapping[str, object], hash_seed: int = 0) -> Guest:
        """A guest in the copy that `copy_of` prepared, about to start its runner in `folder`."""
        root = self._copies[side].root
        cwd = root / (folder if job["runner"] == "django" else folder or self.prefix)
        cwd.mkdir(parents=True, exist_ok=True)
        own = {
            "HOME": str(self.scratch / f"{side}-home"),
            "TMPDIR": str(self.scratch / f"{side}-tmp"),
            "PYTHONHASHSEED": str(hash_seed),
            **self._asked_for,
        }
        inherited = {**self.isolation.inherited(), "PATH": search_path(self._python)}
        guest = Guest(self._command, cwd, inherited | own)
        self._guests.append(guest)
        first_roots, last_roots = self.revisions.import_roots
        setting = {
            "environment": own,
            "folder": str(cwd),
            "copy": str(root),
            "repository": str(self.repository),
            "memory": self.isolation.megabytes * 2**20,
            "modules": self.revisions.own_modules,
            "first_roots": first_roots,
            "last_roots": last_roots,
        }
        guest.send({**setting, **job})
        self._await_ready(guest)
        return guest

    def without_scratch(self, text: str) -> str:
        """The text with paths as the user knows them."""
        for copy in self._copies.values():
            text = text.replace(f"{copy.root}{os.sep}", "")
        return text.replace(str(self.scratch), "<scratch>")

    def end_guests(self) -> None:
        for guest in self._guests:
            guest.close()

    def _await_ready(self, guest: Guest) -> None:
        try:
            event = guest.receive(time.monotonic() + _SECONDS_TO_START)
        except StoppedError as error:
            said = guest.noise.rpartition("\n")[2] or str(error)
            flags = "--sandbox and --python" if self.isolation.sandbox else "--python and --memory"
            raise BlastradiusError(f"cannot start {self._python}: {said}. Check {flags}.") from error
        if event["event"] != "ready":
            raise lacks_pytest(self._python, event["reason"])


@contextmanager
def open_environment(
    repository: Path, prefix: str, revisions: Revisions, isolation: Isolation
) -> Iterator[RunEnvironment]:
    with scratch_folder() as scratch, ExitStack() as stack:
        environment = RunEnvironment(scratch, repository.resolve(), prefix, revisions, isolation)
        stack.callback(environment.end_guests)
        yield environment
