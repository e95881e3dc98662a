"""Runs other statements in the place of a test's body, between the set-up and tear-down that it has."""

from __future__ import annotations

import inspect
import os
import random
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from typing import Any

from .attempt import raised_by
from .channel import Channel
from .effects import Guard, RefusedError
from .elsewhen import move_clock_ahead, move_to_another_host, move_to_another_zone
from .own_copy import OwnCopy
from .sights import Sights, settable_in
from .sources import Writer
from .tracing import LineTracer, set_tracer
from .unit_runners import Follower, id_of

# A statement that calls this opens a context manager, which stays open to the end.
ENTER = "_entered"
_BODY = "_blastradius_body"
_STAND_IN = eval(f"lambda *positional, **named: {_BODY}(positional, named)").__code__


class Rehearsal:
    """With `is_elsewhere`, it runs on another host, in another zone and each time at another date."""

    def __init__(self, channel: Channel, copy: OwnCopy, is_elsewhere: bool) -> None:
        self._channel = channel
        self._copy = copy
        self._is_elsewhere = is_elsewhere
        self._answer: dict[str, Any] = {}
        self._turn = 0

    def turns(self, tests: dict[str, tuple[Any, dict[str, Any]]]) -> Iterator[str]:
        """Names the test that the runner is to run next. Each comes with its function and its parameters."""
        if self._is_elsewhere:
            move_to_another_host()
            move_to_another_zone()
            move_clock_ahead([], lambda: self._turn)
        guard = Guard(os.path.realpath(os.environ["TMPDIR"]))
        guard.is_on = False
        self._channel.send("listening")
        while request := self._channel.receive():
            self._turn += 1
            self._answer = {"unfit": "the test could not be set up"}
            wrapped, parameters = tests.get(request["test"], (None, {}))
            function = inspect.unwrap(wrapped)
            if inspect.isfunction(function) and not function.__closure__:
                function.__globals__[_BODY] = self._body(function, request, guard)
                code, function.__code__ = function.__code__, _STAND_IN
                yield request["test"]
                function.__code__ = code
            self._channel.send("answer", **self._answer, **_written(parameters))

    def _body(self, function: Any, request: dict[str, Any], guard: Guard) -> Callable[..., None]:
        signature = inspect.signature(function)

        def body(positional: tuple[Any, ...], named: dict[str, Any]) -> None:
            given = signature.bind(*positional, **named).arguments
            tracer = LineTracer(self._copy.root, request["traced"])
            random.seed(self._turn * self._is_elsewhere)
            signal.signal(signal.SIGALRM, _interrupt)
            signal.setitimer(signal.ITIMER_REAL, request["seconds"])
            guard.refused, guard.is_on = "", True
            try:
                with suppress(BaseException), ExitStack() as stack:
                    names = {**function.__globals__, **given, ENTER: stack.enter_context}
                    self._answer = self._performed(request, names, tracer)
            finally:
                guard.is_on = False
                signal.setitimer(signal.ITIMER_REAL, 0)
            if guard.refused or self._copy.stray_import():
                self._answer = {"unfit": self._copy.stray_import() or f"it {guard.refused}"}
            self._answer["lines"] = sorted(tracer.lines)

        return body

    def _performed(
        self, request: dict[str, Any], names: dict[str, Any], tracer: LineTracer
    ) -> dict[str, Any]:
        stage, found = "setup", {}
        set_tracer(tracer if request["traced"] else None)
        try:
            exec("\n".join([*request["imports"], *request["setup"]]), names)
            found["settable"] = settable_in(names, request["roots"], request["words"])
            stage = "call"
            exec(request["call"], names)
        except BaseException as error:
            return {**found, **raised_by(error, self._copy, stage, r"\w+")}
        finally:
            set_tracer(None)
        done = 0
        with suppress(Exception):
            for statement in request["after"]:
                exec(statement, names)
                done += 1
        sights = Sights(names, request["spelled"]).of(request["asked"], request["roots"])
        return {**found, "views": sights, "done": done}


class RehearsingFollower(Follower):
    def __init__(self, rehearsal: Rehearsal, root: str) -> None:
        self._rehearsal = rehearsal
        self._root = root

    def choose(self, tests: list[Any]) -> Iterator[Any]:
        named = {id_of(test, self._root) or "": (type(test), test._testMethodName) for test in tests}
        for name in self._rehearsal.turns({name: (getattr(*test, None), {}) for name, test in named.items()}):
            cls, method = named[name]
            yield cls(method)


def _interrupt(*_: object) -> None:
    raise RefusedError("it took too long")


def _written(parameters: dict[str, Any]) -> dict[str, Any]:
    """The source of each parameter's value; None where there is none."""
    writer, sources = Writer(), dict.fromkeys(parameters)
    for name, value in parameters.items():
        with suppress(Exception):
            source = writer.source(value)
            sources[name] = None if writer.setup else source
        writer.setup.clear()
    return {"parameters": sources, "imports": writer.imports}
