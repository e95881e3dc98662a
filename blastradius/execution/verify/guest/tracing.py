"""What the coverage meter, the recorder and the prober share."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from types import FrameType
from typing import Any


def set_tracer(tracer: Any) -> None:
    threading.settrace(tracer)
    sys.settrace(tracer)


class Observer:
    """Watches tests run, under any runner."""

    def collected(self) -> None: ...

    def around_test(self, test: str) -> AbstractContextManager[None]:
        """Around a test with its set-up."""
        return nullcontext()

    def around_call(self, function: Any) -> AbstractContextManager[None]:
        return nullcontext()


class LineTracer:
    """Collects the lines that run in some files of the copy, as (path, line)."""

    def __init__(self, root: str, paths: Iterable[str]) -> None:
        self.lines: set[tuple[str, int]] = set()
        self._paths = {os.path.join(root, path): path for path in paths}

    def __call__(self, frame: FrameType, event: str, value: object) -> Any:
        return self._in_frame if frame.f_code.co_filename in self._paths else None

    def _in_frame(self, frame: FrameType, event: str, value: object) -> Any:
        if event == "line":
            self.lines.add((self._paths[frame.f_code.co_filename], frame.f_lineno))
        return self._in_frame
