"""The pytest plug-in that reports which lines of some files the patch's own tests execute."""

from __future__ import annotations

import dis
import os
from collections.abc import Generator, Iterator
from types import CodeType
from typing import Any

import pytest

from .channel import Channel
from .outcomes import node_id
from .own_copy import OwnCopy
from .selectors import selects
from .tracing import LineTracer, set_tracer


class Coverage:
    def __init__(self, channel: Channel, copy: OwnCopy, paths: list[str], tests: list[str]) -> None:
        self._channel = channel
        self._copy = copy
        self._tests = tests
        self._tracer = LineTracer(copy.root, paths)
        channel.send("executable", lines=[(path, line) for path in paths for line in self._lines_of(path)])
        set_tracer(self._tracer)  # from now on, since definitions and constants run on import

    def pytest_collection_finish(self) -> None:
        self._flush()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        counts = any(selects(test, node_id(item, self._copy)) for test in self._tests)
        self._tracer.lines.clear()
        set_tracer(self._tracer if counts else None)
        yield
        if counts:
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
