"""Reads blobs through one long-lived `git cat-file --batch`."""

from __future__ import annotations

import subprocess
import threading
from collections.abc import Iterator, Sequence
from typing import IO

from blastradius.model.errors import BlastradiusError
from blastradius.storage.snapshot.git import FETCH_EVERYTHING, Git, stop
from blastradius.storage.snapshot.tree import MISSING

# Requests that fit the smallest pipe (4 KiB) are written without waiting for git, so neither side can stall.
_BATCH = 60
_CHUNK_BYTES = 2**20


class BlobReader:
    """Each batch is asked and answered under a lock, so readers may interleave, overlap or give up."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def read(self, wanted: Sequence[tuple[str, str]], limit: int | None = None) -> Iterator[bytes]:
        for start in range(0, len(wanted), _BATCH):
            with self._lock:
                try:
                    contents = self._exchange(wanted[start : start + _BATCH], limit)
                except BaseException:
                    self._stop()  # unread answers would be taken for those of the next batch
                    raise
            yield from contents

    def prepare(self) -> None:
        """Start git now, so that the first read need not wait for it."""
        with self._lock:
            self._running()

    def close(self) -> None:
        with self._lock:
            self._stop()

    def _stop(self) -> None:
        if self._process is not None:
            stop(self._process)
            self._process = None

    def _running(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self._stop()
            self._process = self._git.spawn(["cat-file", "--batch"], stderr=subprocess.DEVNULL)
        return self._process

    def _exchange(self, batch: Sequence[tuple[str, str]], limit: int | None) -> list[bytes]:
        process = self._running()
        requests, answers = process.stdin, process.stdout
        assert requests is not None and answers is not None
        requests.write("".join(f"{blob}\n" for _, blob in batch).encode())
        requests.flush()
        contents = []
        for path, blob in batch:
            content = _next_answer(answers, limit)
            contents.append(self._missing(path, blob) if content is None else content)
        return contents

    def _missing(self, path: str, blob: str) -> bytes:
        """A partial clone may lack most files, and one command mends it, so it is refused."""
        promisors = [name for name in self._git.settings() if name.endswith(".promisor")]
        if promisors:
            remote = promisors[0].removeprefix("remote.").removesuffix(".promisor")
            raise BlastradiusError(
                f"this partial clone lacks {path} (blob {blob[:12]}), and blastradius never fetches. "
                f"Run `{FETCH_EVERYTHING} {remote}`, or clone without --filter."
            )
        return MISSING


def _next_answer(answers: IO[bytes], limit: int | None) -> bytes | None:
    header = answers.readline().split()
    if len(header) != 3:  # "ID missing", or git has ended
        return None
    size = int(header[2])
    content = answers.read(size if limit is None else min(size, limit))
    unread = size - len(content) + len(b"\n")
    while unread:
        chunk = answers.read(min(unread, _CHUNK_BYTES))
        if not chunk:
            return None
        unread -= len(chunk)
    return content
