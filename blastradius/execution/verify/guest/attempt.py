"""Runs one probe and describes what came of it. This happens in a fork that ends afterwards."""

from __future__ import annotations

import inspect
import io
import os
import random
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, redirect_stdout
from itertools import islice
from typing import Any

from .effects import Guard, Influences
from .elsewhen import move_clock_ahead, move_to_another_zone
from .errors import first_line_of, frames_in
from .own_copy import OwnCopy
from .sources import UnwritableError, Writer
from .tracing import LineTracer, set_tracer
from .views import views_of

_MOST_YIELDED = 20
_MISBOUND = r"\(\) (missing \d|takes |got (an unexpected|multiple|some positional))"
# As Django's `SimpleTestCase` and pytest-django refuse it.
_BARRED_DATABASE = re.compile(r"^\w+: Database .*not allowed")


class Attempt:
    def __init__(self, copy: OwnCopy, request: dict[str, Any]) -> None:
        self._copy = copy
        self._request = request
        self._names: dict[str, Any] = {"__name__": "probe"}
        self._stage = "imports"
        self._wrapper: tuple[str, dict[str, str]] = ("{}", {})

    def answer(self) -> dict[str, Any]:
        request = self._request
        guard = Guard(os.path.realpath(os.environ["TMPDIR"]))
        tracer = LineTracer(self._copy.root, request["traced"])
        influences = Influences(self._copy.root)
        if request["seed"]:
            move_to_another_zone()
        os.environ.update(request["variables"])
        random.seed(request["seed"])
        printed = io.StringIO()
        try:
            exec("\n".join(request["imports"]), self._names)
            if request["is_later"]:
                move_clock_ahead([self._names], lambda: request["seed"])
            self._stage = "setup"
            set_tracer(tracer if request["traced"] else None)
            sys.setprofile(influences if request["seed"] else None)
            with redirect_stdout(printed):
                try:
                    result = self._result()
                finally:
                    sys.setprofile(None)
                    set_tracer(None)
            answer: dict[str, Any] = {"views": self._views(result, printed.getvalue())}
        except BaseException as error:
            answer = raised_by(error, self._copy, self._stage, re.escape(request["name"]))
        if guard.refused or self._copy.stray_import():
            answer = {"unfit": f"it {guard.refused}" if guard.refused else self._copy.stray_import()}
        lines, seen = sorted(tracer.lines), sorted(influences.seen)
        return {**answer, "wrapper": self._wrapper, "lines": lines, "influences": seen}

    def _result(self) -> Any:
        exec("\n".join(self._request["setup"]), self._names)
        with ExitStack() as stack:
            for manager in self._request["within"]:
                stack.enter_context(eval(manager, self._names))
            self._stage = "call"
            return self._call()

    def _call(self) -> Any:
        result = eval(self._request["call"], self._names)
        if inspect.iscoroutine(result):
            import asyncio

            self._wrapper = "asyncio.run({})", {"asyncio": "import asyncio"}
            return asyncio.run(result)
        if isinstance(result, Iterator):
            self._wrapper = f"list(islice({{}}, {_MOST_YIELDED}))", {"islice": "from itertools import islice"}
            result = list(islice(result, _MOST_YIELDED))
            if len(result) < _MOST_YIELDED:
                self._wrapper = "list({})", {}
        return result

    def _views(self, result: Any, printed: str) -> dict[str, Any]:
        scratch = os.path.dirname(self._copy.root)
        views = views_of("result", result, scratch)
        for name in self._request["watched"]:
            views.update(views_of(name, self._names[name], scratch, depth=1))
        return {**views, **views_of("capsys.readouterr().out", printed, scratch, depth=1)}


def raised_by(error: BaseException, copy: OwnCopy, stage: str, name: str) -> dict[str, Any]:
    """A probe that does not even fit this side says nothing about its behaviour. `name` is a pattern."""
    frames, message = frames_in(error, copy), first_line_of(error)
    callee = rf"\b{name}" if frames else ""
    is_misbound = isinstance(error, TypeError) and re.search(callee + _MISBOUND, message)
    is_absent = not frames and isinstance(error, (ImportError, NameError, AttributeError, SyntaxError))
    is_unfair = not isinstance(error, Exception) or isinstance(error, MemoryError)
    if _BARRED_DATABASE.search(message):
        return {"unfit": "it needs a database"}
    if is_misbound or is_absent or is_unfair or stage == "setup":
        return {"unfit": message}
    writer = Writer()
    for kind in type(error).__mro__:
        try:
            written = writer.name_of(kind)
        except UnwritableError:
            continue
        break
    raised = {"name": written, "imports": writer.imports, "message": message, "frames": frames}
    return {"raised": {**raised, "on_import": stage == "imports"}}
