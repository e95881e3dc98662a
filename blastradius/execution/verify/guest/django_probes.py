"""The one test that `manage.py test` is given while probes run. Its class keeps them from every database."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any

work: list[Callable[[], None]] = []


def load_tests(loader: Any, tests: Any, pattern: Any) -> Any:
    base: Any = import_module("django.test").SimpleTestCase

    class Probes(base):  # type: ignore[misc]
        def test_serves(self) -> None:
            work.pop()()

    return loader.loadTestsFromTestCase(Probes)
