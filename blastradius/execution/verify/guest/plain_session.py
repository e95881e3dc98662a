"""Overrides the project's pytest settings that would hide tests from us, or take our tracer's place."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest


class PlainSession:
    # Output is not captured, so that it counts against the limit instead of filling the disk.
    OPTIONS = ("--capture=no", "--maxfail=0", "--continue-on-collection-errors", "--tb=no", "--color=no")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: Any, args: list[str]) -> Generator[None, Any, None]:
        without_pytest_cov(early_config, args)
        if hasattr(early_config.known_args_namespace, "numprocesses"):
            args.extend(["-n0", "--dist=no"])
        yield


def without_pytest_cov(early_config: Any, args: list[str]) -> None:
    known = early_config.known_args_namespace
    if hasattr(known, "no_cov"):
        known.no_cov = True
        args.append("--no-cov")
