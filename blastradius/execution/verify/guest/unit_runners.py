"""Starts `manage.py test` or unittest, and follows the suite that it runs, whichever runner class it uses."""

from __future__ import annotations

import os
import runpy
import sys
import unittest
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from .imports import after_import

_REPORTS = ("addSuccess", "addFailure", "addError", "addSkip", "addSubTest")
_REPORTS_OF_MARKED = ("addExpectedFailure", "addUnexpectedSuccess")


class Follower:
    """What is told of a run. Between `approach` and `start` lies the set-up of a test's class and module."""

    def loadable(self, labels: list[str]) -> list[str]:
        return labels

    def built(self) -> None:
        """The tests are loaded. Databases are set up after this."""

    def choose(self, tests: list[Any]) -> Iterable[Any]:
        return tests

    def approach(self, test: Any) -> None: ...

    def start(self, test: Any) -> None: ...

    def report(self, kind: str, test: Any, detail: Any) -> None:
        """`kind` names a method of `TestResult`, and `detail` is an exception, a skip's reason or None."""

    def leave(self, test: Any) -> None: ...


def id_of(test: Any, root: str) -> str | None:
    """As pytest would name it. None for a test that no file of the project defines."""
    cls = type(test)
    file = os.path.abspath(getattr(sys.modules.get(cls.__module__), "__file__", None) or os.sep)
    if not file.startswith(root + os.sep):
        return None
    path = file[len(root) + 1 :].replace(os.sep, "/")
    return "::".join([path, *cls.__qualname__.split("."), getattr(test, "_testMethodName", "runTest")])


def label_of(file: str) -> str:
    """The module's name, from the nearest folder on the import path that is not itself a package."""
    roots = [root for root in map(os.path.abspath, sys.path) if file.startswith(root + os.sep)]
    outside = [root for root in roots if not os.path.exists(os.path.join(root, "__init__.py"))]
    root = max(outside or roots, key=len, default=os.getcwd())
    return os.path.relpath(file, root)[: -len(".py")].replace(os.sep, ".")


def run_django(labels: list[str], follower: Follower) -> int:
    """`manage.py` of the working directory. Without labels, it runs what the project's runner discovers."""

    def adapt(module: Any) -> None:
        build_suite = module.DiscoverRunner.build_suite

        def build_here(runner: Any, test_labels: Any = None, *more: Any, **options: Any) -> Any:
            runner.parallel, runner.failfast = 1, False  # other processes could not be followed
            if test_labels and not (test_labels := follower.loadable(list(test_labels))):
                return runner.test_suite()
            suite = build_suite(runner, test_labels, *more, **options)
            follower.built()
            return suite

        module.DiscoverRunner.build_suite = build_here

    after_import("django.test.runner", adapt)
    _follow_suites(follower)
    sys.argv = [os.path.abspath("manage.py"), "test", "--noinput", *labels]
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as error:
        return int(bool(error.code))
    return 0


def run_unittest(labels: list[str], follower: Follower) -> int:
    _follow_suites(follower)
    suite = unittest.defaultTestLoader.loadTestsFromNames(follower.loadable(labels))
    follower.built()
    return int(not unittest.TextTestRunner().run(suite).wasSuccessful())


def _follow_suites(follower: Follower) -> None:
    run = unittest.TestSuite.run
    is_running = False

    def run_followed(suite: Any, result: Any, debug: bool = False) -> Any:
        nonlocal is_running
        if is_running:  # a test may run a suite of its own
            return run(suite, result, debug)
        is_running = True
        try:
            _listen_to(result, follower)
            return run(_FollowedSuite(follower.choose(list(_flattened(suite))), follower), result, debug)
        finally:
            is_running = False

    unittest.TestSuite.run = run_followed  # type: ignore[method-assign, assignment]


class _FollowedSuite(unittest.TestSuite):
    """It takes each test only when the one before has run."""

    _cleanup = False

    def __init__(self, tests: Iterable[Any], follower: Follower) -> None:
        super().__init__()
        self._chosen = tests
        self._follower = follower

    def __iter__(self) -> Iterator[Any]:
        for test in self._chosen:
            self._follower.approach(test)
            yield test
            self._follower.leave(test)


def _flattened(suite: Any) -> Iterator[Any]:
    for test in suite:
        yield from _flattened(test) if isinstance(test, unittest.BaseTestSuite) else [test]


def _listen_to(result: Any, follower: Follower) -> None:
    def precede(name: str, listener: Callable[..., None]) -> None:
        method = getattr(result, name)

        def both(*arguments: Any) -> Any:
            listener(name, *arguments)
            return method(*arguments)

        setattr(result, name, both)

    def report(kind: str, test: Any, *details: Any) -> None:
        detail = details[-1] if details else None
        follower.report(kind, test, detail[1] if isinstance(detail, tuple) else detail)

    precede("startTest", lambda _, test: follower.start(test))
    for name in (*_REPORTS, *_REPORTS_OF_MARKED):
        if hasattr(result, name):
            precede(name, report)
