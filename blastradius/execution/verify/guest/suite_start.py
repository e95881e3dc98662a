"""Runs the whole suite for `record`, with the project's runner."""

from __future__ import annotations

import os
import sys
from importlib.util import find_spec
from typing import Any

from .suite_trace import SuiteTrace, this_process
from .unit_runners import Follower, id_of, label_of, run_django, run_unittest


def main() -> None:
    trace = this_process()
    runner = trace.job["runner"]
    sys.path.insert(0, os.getcwd())
    if runner == "django":
        run_django([], _Contexts(trace))
    elif find_spec("pytest"):
        import pytest

        options = ["--maxfail=0", "--continue-on-collection-errors"]
        pytest.main(["-p", f"{__package__}.suite_plugin", *options, *_cache_elsewhere(trace)])
    elif runner == "unittest":
        files = [os.path.normpath(os.path.join(trace.root, path)) for path in trace.job["test_files"]]
        run_unittest([label_of(file) for file in files], _Contexts(trace))
    else:
        trace.note("no-pytest")
    trace.switch("")


def _cache_elsewhere(trace: SuiteTrace) -> list[str]:
    """Without its plug-in the setting is unknown, which a strict project takes for an error."""
    return ["-o", f"cache_dir={trace.job['results']}/cache"] if trace.job["has_cache"] else []


class _Contexts(Follower):
    def __init__(self, trace: SuiteTrace) -> None:
        self._trace = trace
        self._id = ""
        self._class: Any = None
        self._module_set_up = ""
        self._has_reported = False

    def choose(self, tests: list[Any]) -> list[Any]:
        for name in filter(None, (id_of(test, self._trace.root) for test in tests)):
            self._trace.note("collected", name, name)
        return tests

    def approach(self, test: Any) -> None:
        cls, before = type(test), self._id
        self._id = id_of(test, self._trace.root) or ""
        self._has_reported = False  # it stays so if the class could not be set up
        set_up = f"shared:{cls.__module__}.{cls.__qualname__}"
        if cls.__module__ != getattr(self._class, "__module__", None):
            has_own = hasattr(sys.modules.get(cls.__module__), "setUpModule")
            self._module_set_up = set_up if has_own else ""
        # The class before is torn down in the same breath.
        for name, shared in ((before, set_up), (self._id, set_up), (self._id, self._module_set_up)):
            if name and shared:
                self._trace.note("shares", name, shared)
        if cls is self._class:
            self.start(test)
        else:
            self._trace.switch(set_up)
        self._class = cls

    def start(self, test: Any) -> None:
        self._trace.switch(f"test:{self._id}" if self._id else "")

    def report(self, kind: str, test: Any, detail: Any) -> None:
        self._has_reported = True
        if detail is not None:
            self._trace.note(
                "failed" if kind in ("addError", "addFailure", "addSubTest") else "skipped", self._id
            )

    def leave(self, test: Any) -> None:
        self.start(test)  # writes its lines out
        if self._has_reported:
            self._trace.note("ended", self._id)
