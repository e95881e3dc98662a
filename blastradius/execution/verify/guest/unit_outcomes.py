"""Keeps the wanted tests of `manage.py test` or unittest, and reports what became of each."""

from __future__ import annotations

import os
import unittest
from contextlib import ExitStack
from typing import Any

from .channel import Channel
from .errors import LONGEST_MESSAGE, described, status_of
from .own_copy import OwnCopy
from .selectors import selects
from .tracing import Observer
from .unit_runners import Follower, id_of, label_of


class UnitOutcomes(Follower):
    def __init__(
        self, channel: Channel, copy: OwnCopy, job: dict[str, Any], observers: list[Observer]
    ) -> None:
        self._channel = channel
        self._copy = copy
        self._observers = observers
        self._wanted: list[str] = job["tests"]
        self._done = frozenset(job["done"])
        self._paths = {label_of(os.path.join(copy.root, path)): path for path in job["files"]}
        self.labels = list(self._paths)
        self._watching = ExitStack()
        self._outcome: tuple[str, str] | None = None
        # A class or module that cannot be set up is reported once, for all of its tests.
        self._unready = ("aborted", "the runner never called it")

    def loadable(self, labels: list[str]) -> list[str]:
        return [label for label in labels if label not in self._paths or self._loads(label)]

    def _loads(self, label: str) -> bool:
        node = self._paths[label]
        self._channel.send("collecting", node=node)
        try:
            __import__(label)
        except unittest.SkipTest as skip:
            self._channel.send("uncollected", node=node, status="skipped", detail=str(skip)[:LONGEST_MESSAGE])
        except Exception as error:
            status = "import-error" if isinstance(error, ImportError) else "error"
            self._channel.send("uncollected", node=node, status=status, detail=described(error, self._copy))
        else:
            return True
        finally:
            self._channel.send("collecting", node="")  # what fails from here on is not this file's fault
        return False

    def built(self) -> None:
        for observer in self._observers:
            observer.collected()

    def choose(self, tests: list[Any]) -> list[Any]:
        named = {self._id(test): test for test in tests}
        chosen = {
            name: test
            for name, test in named.items()
            if name and name not in self._done and any(selects(wanted, name) for wanted in self._wanted)
        }
        self._channel.send("collected", tests=list(chosen))
        return list(chosen.values())

    def approach(self, test: Any) -> None:
        self._outcome = None
        self._channel.send("started", test=self._id(test))
        for observer in self._observers:
            self._watching.enter_context(observer.around_test(self._id(test)))

    def start(self, test: Any) -> None:
        for observer in self._observers:
            self._watching.enter_context(
                observer.around_call(getattr(type(test), test._testMethodName, None))
            )

    def report(self, kind: str, test: Any, detail: Any) -> None:
        if kind == "addSkip":
            outcome = "skipped", str(detail)[:LONGEST_MESSAGE]
        elif detail is None:
            outcome = "passed", ""
        else:
            phase = "call" if isinstance(test, unittest.TestCase) else "setup"
            outcome = status_of(detail, phase), described(detail, self._copy)
        if not isinstance(test, unittest.TestCase):
            if str(test).startswith("setUp"):
                self._unready = outcome
        elif self._outcome is None or (self._outcome[0] in ("passed", "skipped") and outcome[0] != "skipped"):
            self._outcome = outcome

    def leave(self, test: Any) -> None:
        self._watching.close()
        status, detail = self._outcome or self._unready
        if self._copy.stray_import():
            status, detail = "aborted", f"{self._copy.stray_import()}, not from the scratch copy"
        self._channel.send("ended", test=self._id(test), status=status, detail=detail)

    def _id(self, test: Any) -> str:
        return id_of(test, self._copy.root) or ""
