"""Runs probes instead of tests, once the runner has set things up."""

from __future__ import annotations

import gc
import importlib
import json
import os
import select
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .attempt import Attempt
from .callables import Callee
from .channel import Channel
from .errors import first_line_of
from .own_copy import OwnCopy
from .sources import UnwritableError


class Prober:
    def __init__(self, channel: Channel, copy: OwnCopy, prelude: list[str]) -> None:
        self._channel = channel
        self._copy = copy
        self._imported: set[str] = set()
        self._prelude = prelude

    def serve(self) -> None:
        self._preload(["\n".join(self._prelude)])
        self._channel.send("listening")
        while request := self._channel.receive():
            self._preload(request["imports"])
            self._channel.send("answer", **self._answer(request))

    def _answer(self, request: dict[str, Any]) -> dict[str, Any]:
        work = (lambda: _described(request)) if "qualname" in request else Attempt(self._copy, request).answer
        started = time.monotonic()
        answer = _in_fork(work, request["seconds"])
        answer["seconds"] = time.monotonic() - started
        loaded = answer.pop("loaded", [])
        if not request.get("variables"):  # modules may read those as they load
            self._preload([f"import {name}" for name in loaded])
        return answer

    def _preload(self, statements: list[str]) -> None:
        """Imports here what every fork would otherwise import again. A failure shows in the fork."""
        for statement in statements:
            if statement not in self._imported:
                self._imported.add(statement)
                with suppress(BaseException):
                    exec(statement, {})
                self._copy.stray_import()  # checked once here, or every fork would check all modules
                gc.freeze()


def _described(request: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"callee": Callee(importlib.import_module(request["module"]), request["qualname"]).described()}
    except UnwritableError:
        return {"unfit": "it cannot be called from outside"}
    except Exception as error:
        return {"unfit": first_line_of(error)}


def _in_fork(work: Callable[[], dict[str, Any]], seconds: float) -> dict[str, Any]:
    """No probe sees the state that another left, and none can hang or kill this process."""
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, 1)
            os.dup2(nowhere, 2)
            before = len(sys.modules)
            answer = {**work(), "loaded": list(sys.modules)[before:] if len(sys.modules) > before else []}
            with open(writing, "wb") as pipe:
                pipe.write(json.dumps(answer).encode() + b"\n")
        finally:
            os._exit(0)
    os.close(writing)
    try:
        return _read_answer(reading, time.monotonic() + seconds)
    finally:
        os.close(reading)
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _read_answer(pipe: int, deadline: float) -> dict[str, Any]:
    text = b""
    while not text.endswith(b"\n"):
        if not select.select([pipe], [], [], max(deadline - time.monotonic(), 0))[0]:
            return {"unfit": "it took too long"}
        part = os.read(pipe, 2**16)
        if not part:
            return {"unfit": "it ended its process"}
        text += part
    return dict(json.loads(text))
