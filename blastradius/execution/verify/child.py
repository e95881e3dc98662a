"""A child process with limits on time and output, which leaves no process behind."""

from __future__ import annotations

import os
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

_MAX_OUTPUT_BYTES = 16 * 2**20
_KEPT_BYTES = 4000
_SECONDS_TO_END = 5
_SUPERVISOR = Path(__file__).with_name("supervisor.py")


class StoppedError(Exception):
    """The child gave no answer. The message is a clause that says why."""


class TimedOutError(StoppedError):
    pass


class ExitedError(StoppedError):
    def __init__(self, status: int) -> None:
        names = {128 + number.value: number.name for number in signal.Signals}
        status = status if status >= 0 else 128 - status
        how = f"was killed by {names[status]}" if status in names else f"exited with status {status}"
        super().__init__(f"the process {how}")
        self.status = status


class Child:
    """Standard input and output are a conversation; of standard error only the end is kept."""

    def __init__(self, command: Sequence[str], folder: Path, environment: Mapping[str, str]) -> None:
        watched, self._lifeline = os.pipe()
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", str(_SUPERVISOR), str(watched), *command],
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[watched],
            start_new_session=True,
        )
        os.close(watched)
        streams = self._process.stdin, self._process.stdout, self._process.stderr
        self._streams = [stream for stream in streams if stream]
        self._input, self._output, self._errors = (stream.fileno() for stream in self._streams)
        os.set_blocking(self._input, False)
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._output, selectors.EVENT_READ)
        self._selector.register(self._errors, selectors.EVENT_READ)
        self._unsent = self._unread = self._noise = b""
        self._is_last_input = False
        self._printed = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def noise(self) -> str:
        return self._noise.decode("utf-8", "replace").strip()

    def write(self, data: bytes, *, last: bool = False) -> None:
        """Queues the bytes; what does not fit into the pipe now is sent while we wait for an answer."""
        if not self._unsent:
            self._selector.register(self._input, selectors.EVENT_WRITE)
        self._unsent += data
        self._is_last_input = last
        self._feed()

    def allow_more_output(self) -> None:
        self._printed = 0

    def read_line(self, deadline: float) -> bytes:
        while b"\n" not in self._unread:
            self._wait(deadline)
        line, _, self._unread = self._unread.partition(b"\n")
        return line

    def read_to_end(self, deadline: float) -> bytes:
        """All of standard output, from a child that exits with status 0."""
        try:
            while True:
                self._wait(deadline)
        except ExitedError as error:
            if error.status:
                raise
        return self._unread

    def drain(self) -> None:
        """Takes in what the child has printed so far, so that `noise` is up to date."""
        with suppress(StoppedError):
            for key, _ in self._selector.select(0):
                if key.fd == self._errors:
                    self._take_from(key.fd)

    def close(self) -> None:
        if self._lifeline < 0:
            return
        os.close(self._lifeline)
        self._lifeline = -1
        try:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_END)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._selector.close()
            for stream in self._streams:
                stream.close()

    def _wait(self, deadline: float) -> None:
        if time.monotonic() > deadline:
            raise TimedOutError("it ran past the time limit")
        has_ended = self._process.poll() is not None
        ready = self._selector.select(0 if has_ended else 0.02)
        if has_ended and not ready:
            raise ExitedError(self._process.returncode)
        for key, _ in ready:
            if key.fd == self._input:
                self._feed()
            else:
                self._take_from(key.fd)

    def _feed(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._input, self._unsent) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._unsent = b""
        if not self._unsent:
            self._selector.unregister(self._input)
            if self._is_last_input:
                self._streams[0].close()

    def _take_from(self, stream: int) -> None:
        data = os.read(stream, 2**16)
        if not data:
            self._selector.unregister(stream)
        elif stream == self._output:
            self._unread += data
        else:
            self._noise = (self._noise + data)[-_KEPT_BYTES:]
        self._printed += len(data)
        if self._printed > _MAX_OUTPUT_BYTES:
            raise StoppedError(f"it printed more than {_MAX_OUTPUT_BYTES // 2**20} MiB")
