"""Reports which lines of some files the patch's own tests execute."""

from __future__ import annotations

import dis
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType
from typing import Any

from .channel import Channel
from .imports import around_imports
from .own_copy import OwnCopy
from .selectors import selects
from .tracing import LineTracer, Observer, set_tracer


class Coverage(Observer):
    def __init__(self, channel: Channel, copy: OwnCopy, paths: list[str], tests: list[str]) -> None:
        self._channel = channel
        self._copy = copy
        self._tests = tests
        self._paths = frozenset(paths)
        self._tracer = LineTracer(copy.root, paths)
        channel.send("executable", lines=[(path, line) for path in paths for line in self._lines_of(path)])
        set_tracer(self._tracer)  # from now on, since definitions and constants run on import
        around_imports(self._importing)

    def collected(self) -> None:
        self._flush()

    @contextmanager
    def around_test(self, test: str) -> Iterator[None]:
        counts = any(selects(selector, test) for selector in self._tests)
        self._tracer.lines.clear()
        set_tracer(self._tracer if counts else None)
        yield
        if counts:
            self._flush()

    @contextmanager
    def _importing(self, spec: Any) -> Iterator[None]:
        """A module runs once, for whoever asks first, as Django's system checks do for the URLs."""
        if sys.gettrace() is not None or self._copy.relative(spec.origin or "") not in self._paths:
            yield
            return
        set_tracer(self._tracer)
        try:
            yield
        finally:
            self._flush()

    def _flush(self) -> None:
        set_tracer(None)
        self._channel.send("executed", lines=sorted(self._tracer.lines.copy()))

    def _lines_of(self, path: str) -> set[int]:
        """Asked of this interpreter, since versions differ in which lines have code."""
        try:
            with open(os.path.join(self._copy.root, path), "rb") as file:
                return set(_line_starts(compile(file.read(), path, "exec", dont_inherit=True)))
        except (OSError, SyntaxError, ValueError, RecursionError):
            return set()


def _line_starts(code: CodeType) -> Iterator[int]:
    yield from (line for _, line in dis.findlinestarts(code) if line)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _line_starts(constant)
