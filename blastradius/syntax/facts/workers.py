"""Extracts many outlines side by side."""

import gc
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from blastradius.syntax.facts.extraction import extract
from blastradius.syntax.facts.isolated import Isolated, WorkerLost

_WORTH_A_WORKER = 400_000  # bytes of source; parsing them takes about as long as starting two interpreters
_WORTH_A_RUNNING_WORKER = 40_000
_MOST_WORKERS = 6


class Workers:
    def __init__(self) -> None:
        self._workers: list[Isolated] = []

    def extract_all(self, contents: Sequence[bytes], done: Callable[[int], None]) -> list[bytes]:
        """The encoded outline of each blob. `done` hears how many are ready."""
        outlines: dict[int, bytes] = {}
        threshold = _WORTH_A_RUNNING_WORKER if self._workers else _WORTH_A_WORKER
        if len(contents) > 1 and sum(map(len, contents)) >= threshold:
            self._share_out(contents, outlines, done)
        for number, content in enumerate(contents):  # all of a small job, or what a dead worker left
            if number not in outlines:
                outlines[number] = extract(content).encode()
                done(len(outlines))
        return [outlines[number] for number in range(len(contents))]

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
        self._workers = []

    def _share_out(
        self, contents: Sequence[bytes], outlines: dict[int, bytes], done: Callable[[int], None]
    ) -> None:
        largest_first = iter(sorted(range(len(contents)), key=lambda number: -len(contents[number])))

        def feed(worker: Isolated) -> None:
            with suppress(WorkerLost):
                for number in largest_first:
                    outlines[number] = worker(contents[number])

        threads = [threading.Thread(target=feed, args=[worker], daemon=True) for worker in self._hired()]
        for thread in threads:
            thread.start()
        for thread in threads:
            while thread.is_alive():
                thread.join(0.1)
                done(len(outlines))

    def _hired(self) -> list[Isolated]:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        if not self._workers and cores > 1:
            self._workers = [
                Isolated(__name__, "extract_in_worker") for _ in range(min(cores, _MOST_WORKERS))
            ]
        return self._workers


def extract_in_worker(content: bytes) -> bytes:
    """The encoded outline of a blob, for a process that does nothing else."""
    gc.disable()  # syntax trees hold no cycles, and collecting takes a fifth of the time
    return extract(content).encode()
