"""JSON lines to and from blastradius, on streams that the project's code cannot print into."""

from __future__ import annotations

import json
import os
from typing import Any


class Channel:
    def __init__(self) -> None:
        self._requests = os.fdopen(os.dup(0), "rb")
        self._answers = os.fdopen(os.dup(1), "wb")
        self._owner = os.getpid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        # Bound now, since a test may replace them with mocks.
        self._dumps, self._getpid = json.dumps, os.getpid

    def receive(self) -> Any:
        line = self._requests.readline()
        return json.loads(line) if line else None

    def send(self, event: str, **details: Any) -> None:
        if self._getpid() == self._owner:  # a test that forks must not report twice
            self._answers.write(b"\n" + self._dumps({"event": event, **details}).encode() + b"\n")
            self._answers.flush()
