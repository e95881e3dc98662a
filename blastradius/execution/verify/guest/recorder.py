"""Writes down how tests call the targets, and from which of their lines."""

from __future__ import annotations

import ast
import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

from .callables import Callee
from .channel import Channel
from .own_copy import OwnCopy
from .sources import Writer
from .tracing import Observer, set_tracer

_CALLS_PER_TEST_LINE = 2
_CALLS_PER_TARGET = 300


class Recorder(Observer):
    """`targets` maps a path to qualified names, and `changed` maps it to the lines that the patch changed."""

    def __init__(
        self, channel: Channel, copy: OwnCopy, targets: dict[str, list[str]], changed: dict[str, list[int]]
    ) -> None:
        self._channel = channel
        self._copy = copy
        self._targets: dict[str, dict[tuple[int, str], str]] = {}
        for path, qualnames in targets.items():
            file = os.path.join(copy.root, path)
            with suppress(OSError, SyntaxError, ValueError), open(file, "rb") as source:
                starts = tuple(f"{qualname}." for qualname in qualnames)
                found = _functions(ast.parse(source.read()), "")
                self._targets[file] = {
                    place: qualname for place, qualname in found if f"{qualname}.".startswith(starts)
                }
        self._changed = {os.path.join(copy.root, path): frozenset(lines) for path, lines in changed.items()}
        self._test = ""
        self._test_code: object = None
        self._test_frame: FrameType | None = None
        self._environment: dict[str, str] = {}
        self._changed_hits = 0
        self._calls: Counter[object] = Counter()
        self._seen: set[object] = set()

    def collected(self) -> None:
        self._environment = dict(os.environ)

    @contextmanager
    def around_test(self, test: str) -> Iterator[None]:
        self._test = test
        yield

    @contextmanager
    def around_call(self, function: Any) -> Iterator[None]:
        while hasattr(function, "__wrapped__"):
            function = getattr(function, "__wrapped__", None)
        self._test_code, self._test_frame = getattr(function, "__code__", None), None
        set_tracer(self._on_call)
        yield
        set_tracer(None)

    def _on_call(self, frame: FrameType, event: str, value: object) -> Any:
        code = frame.f_code
        if code is self._test_code:
            self._test_frame = frame
        functions = self._targets.get(code.co_filename)
        if functions is None:
            return None
        qualname = functions.get((code.co_firstlineno, code.co_name))
        # A generator that resumes has its tracer already, and locals that are no longer its arguments.
        return frame.f_trace or (self._follow(frame, qualname) if qualname else None)

    def _follow(self, frame: FrameType, qualname: str) -> Any:
        """The first calls of a test line are written at once, and later ones if they take a new path."""
        target = f"{self._copy.relative(frame.f_code.co_filename)}::{qualname}"
        test = self._test_frame
        place = (self._copy.relative(test.f_code.co_filename), test.f_lineno) if test else None
        changed = self._changed.get(frame.f_code.co_filename, frozenset())
        arguments, hits_before, lines = dict(frame.f_locals), self._changed_hits, set()
        self._calls[target, place] += 1
        is_early = self._calls[target, place] <= _CALLS_PER_TEST_LINE
        call = self._written(frame, target, arguments) if is_early else None

        def in_frame(frame: FrameType, event: str, value: object) -> Any:
            if event == "line" and frame.f_lineno in changed:
                lines.add(frame.f_lineno)
                self._changed_hits += 1
            elif event == "return":
                reaches = self._changed_hits > hits_before
                path = (self._test, target, place, reaches, frozenset(lines), call and call["call"])
                if path not in self._seen:
                    self._seen.add(path)
                    written = call if is_early else self._written(frame, target, arguments)
                    self._channel.send(
                        "call", test=self._test, target=target, place=place, reaches=reaches, probe=written
                    )
            return in_frame

        return in_frame

    def _written(self, frame: FrameType, target: str, arguments: dict[str, Any]) -> dict[str, Any] | None:
        self._calls[target] += 1
        if self._calls[target] > _CALLS_PER_TARGET:
            return None
        writer = Writer()
        try:
            callee = Callee(sys.modules[frame.f_globals["__name__"]], target.partition("::")[2])
            call = callee.call(writer, arguments)
        except Exception:  # any attribute of the project's objects may raise, and the test must not notice
            return None
        variables = {
            name: value
            for name, value in os.environ.items()
            if self._environment.get(name) != value and not name.startswith("PYTEST_")
        }
        written = {"imports": writer.imports, "setup": writer.setup, "call": call, "variables": variables}
        return None if os.path.dirname(self._copy.root) in repr(written) else written


def _functions(node: ast.AST, prefix: str) -> Iterator[tuple[tuple[int, str], str]]:
    """Each function's first line and name, as its code object has them, with its qualified name."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            first = min([child.lineno, *(decorator.lineno for decorator in child.decorator_list)])
            if not isinstance(child, ast.ClassDef):
                yield (first, child.name), prefix + child.name
            yield from _functions(child, f"{prefix}{child.name}.")
        elif not isinstance(child, ast.expr):
            yield from _functions(child, prefix)
