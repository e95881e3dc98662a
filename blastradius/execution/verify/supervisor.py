"""Runs a command, and ends everything that it started: `supervisor.py LIFELINE COMMAND...`.

This is a script of its own, the leader of a new process group. It cleans up when the command ends or when
the pipe LIFELINE closes, which also happens if blastradius is killed. On Linux it adopts orphans, so that
a process which left the group, as a daemon does, is found too.
"""

import ctypes
import os
import signal
import sys
import threading
import time
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36
_SECONDS_TO_OBEY = 1.0
_CANNOT_START = 127


def main(lifeline: int, command: list[str]) -> int:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)  # unlike SIG_IGN, this is not handed down
    os.set_inheritable(lifeline, False)
    try:
        child = os.posix_spawnp(command[0], command, os.environ)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        return _CANNOT_START
    threading.Thread(target=_stop_when_cut, args=(lifeline, child), daemon=True).start()
    while (ended := os.wait())[0] != child:
        pass
    _kill_orphans()
    code = os.waitstatus_to_exitcode(ended[1])
    return code if code >= 0 else 128 - code


def _stop_when_cut(lifeline: int, child: int) -> None:
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGTERM)  # asked first, so that a container's client can pass it on
    time.sleep(_SECONDS_TO_OBEY)
    with suppress(ProcessLookupError):
        os.kill(child, signal.SIGKILL)


def _kill_orphans() -> None:
    """Each death hands us that process's children, so this repeats until there are none."""
    while _has_children() and (children := _children()):
        for child in children:
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def _has_children() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


def _children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as status:
            if int(status.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(name))
    return found


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
