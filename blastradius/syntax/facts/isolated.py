"""A function of ours, called in an interpreter of its own, where a crash or a hang costs one answer.

Unlike `multiprocessing`, this neither forks a process that has threads nor imports anything from the
working directory, which may be the analyzed repository.
"""

import marshal
import subprocess
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

_START = (
    "import sys; sys.path.append(sys.argv[1]); "
    "from blastradius.syntax.facts.isolated import serve; serve(*sys.argv[2:])"
)


class WorkerLost(Exception):
    """The worker could not start, crashed or hung. The next call starts another."""


class Isolated:
    """Arguments and results are plain data. `hung_after` is in seconds, far above any honest answer."""

    def __init__(self, module: str, function: str, hung_after: float | None = None) -> None:
        self._command = [sys.executable, "-I", "-c", _START, str(Path(__file__).parents[3]), module, function]
        self._hung_after = hung_after
        self._process: subprocess.Popen[bytes] | None = None
        self._turn = threading.Lock()

    def __call__(self, *arguments: Any) -> Any:
        with self._turn:
            try:
                return self._exchange(self._process or self._start(), arguments)
            except (OSError, EOFError, ValueError) as error:
                self.close()
                raise WorkerLost from error

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            with suppress(OSError, ValueError):
                process.communicate()

    def _start(self) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(self._command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        return self._process

    def _exchange(self, process: subprocess.Popen[bytes], arguments: tuple[Any, ...]) -> Any:
        assert process.stdin and process.stdout
        watchdog = threading.Timer(self._hung_after, process.kill) if self._hung_after else None
        if watchdog:
            watchdog.start()
        try:
            marshal.dump(arguments, process.stdin)
            process.stdin.flush()
            return marshal.load(process.stdout)
        finally:
            if watchdog:
                watchdog.cancel()


def serve(module: str, function: str) -> None:
    """The worker's side: answers each request on standard input by calling the function."""
    wire, sys.stdout = sys.stdout.buffer, sys.stderr
    answer = getattr(import_module(module), function)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        marshal.dump(answer(*marshal.load(sys.stdin.buffer)), wire)
        wire.flush()
