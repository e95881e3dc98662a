"""Lets the guest act around the project's imports, without importing anything before the project does."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


def around_imports(watch: Callable[[Any], Any]) -> None:
    """Each module's code will run inside the context manager that `watch` makes of its spec."""
    machinery: Any = sys.modules["_frozen_importlib"]
    load = machinery._load_unlocked

    def load_watched(spec: Any) -> Any:
        with watch(spec):
            return load(spec)

    # `warnings` passes over frames of this name, so a module's warning still points at its importer.
    load_watched.__code__ = load_watched.__code__.replace(co_filename="<frozen importlib._bootstrap>")
    machinery._load_unlocked = load_watched


def after_import(name: str, action: Callable[[Any], None]) -> None:
    @contextmanager
    def watch(spec: Any) -> Iterator[None]:
        yield
        if spec.name == name:
            action(sys.modules[name])

    around_imports(watch)
