"""Keeps made-up arguments from doing harm, and notices what makes a result unfit to pin."""

from __future__ import annotations

import dis
import os
import re
import sys
from types import CodeType, FrameType
from typing import Any

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_OUTWARD = (
    *("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto", "socket.sendmsg"),
    *("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.kill", "os.killpg"),
)
# The positions of the paths that each of these changes.
_CHANGED_PATHS = {
    **dict.fromkeys(("os.remove", "os.rmdir", "os.mkdir", "os.truncate", "os.chmod", "os.chown"), (0,)),
    **dict.fromkeys(("os.utime", "shutil.rmtree", "sqlite3.connect"), (0,)),
    **dict.fromkeys(("os.rename", "os.link", "os.symlink", "shutil.move"), (0, 1)),
}
_IN_MEMORY = re.compile(r"^(file:)?:memory:|^file:.*[?&]mode=memory")
_CLOCKS = ("time", "time_ns", "localtime", "gmtime", "ctime", "now", "utcnow", "today")
_OF_THE_HOST = ("gethostname", "uname", "getlogin", "getuid", "getpwuid", "cpu_count")
_CHANCES = ("random", "getrandbits", "urandom")


class RefusedError(BaseException):
    """Not an Exception, so that the project's own handlers let it through."""


class Guard:
    """An audit hook against accidents. It is no sandbox: extension modules pass it by."""

    def __init__(self, writable: str) -> None:
        self.refused = ""
        self.is_on = True
        self._writable = writable
        sys.addaudithook(self._audit)
        if "pycurl" in sys.modules:  # it raises no audit event
            vars(sys.modules["pycurl"])["Curl"] = lambda: self._refuse("uses the network")

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self.is_on:
            return
        if event in _OUTWARD:
            self._refuse("uses the network" if event.startswith("socket") else "starts or signals a process")
        elif event == "open" and arguments[2] & _WRITING:
            self._check(arguments[0])
        # Names relative to an open folder come from rmtree, whose own path is checked.
        elif event in _CHANGED_PATHS and not (event in ("os.remove", "os.rmdir") and arguments[1] >= 0):
            for position in _CHANGED_PATHS[event]:
                self._check(arguments[position])

    def _check(self, path: Any) -> None:
        if isinstance(path, int) or _IN_MEMORY.search(os.fsdecode(path)):
            return
        real = os.path.realpath(os.fsdecode(path))
        is_bytecode = "__pycache__" in real.split(os.sep)
        if not (real.startswith(self._writable + os.sep) or real == os.devnull or is_bytecode):
            self._refuse("writes outside the temporary folder")

    def _refuse(self, what: str) -> None:
        self.refused = what
        raise RefusedError(what)


class Influences:
    """A profiler. `seen` collects "clock", "host", "chance" and "sets"."""

    def __init__(self, root: str) -> None:
        self.seen: set[str] = set()
        self._root = root
        self._looked_at: set[CodeType] = set()

    def __call__(self, frame: FrameType, event: str, value: Any) -> None:
        if event == "c_call":
            home = getattr(value, "__self__", None)
            is_clock = value.__name__ in _CLOCKS and getattr(home, "__name__", "") in (
                "time",
                "date",
                "datetime",
            )
            if is_clock and frame.f_globals.get("__name__") != "logging":
                self.seen.add("clock")
            elif value.__name__ in _OF_THE_HOST:
                self.seen.add("host")
            elif value.__name__ in _CHANCES:
                self.seen.add("chance")
        elif event == "call" and "sets" not in self.seen and frame.f_code not in self._looked_at:
            self._looked_at.add(frame.f_code)
            if frame.f_code.co_filename.startswith(self._root) and _handles_sets(frame):
                self.seen.add("sets")


def _handles_sets(frame: FrameType) -> bool:
    code = frame.f_code
    values = [*frame.f_locals.values(), *(frame.f_globals.get(name) for name in code.co_names)]
    return (
        not {"set", "frozenset", "keys", "hash"}.isdisjoint(code.co_names)
        or any(type(value) in (set, frozenset) for value in (*values, *code.co_consts))
        or any(instruction.opname == "BUILD_SET" for instruction in dis.get_instructions(code))
    )
