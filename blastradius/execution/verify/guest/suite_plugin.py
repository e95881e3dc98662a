"""The pytest plug-in of `record`. It is named on the command line, so that xdist's workers load it too."""

from __future__ import annotations

import os
from collections.abc import Generator
from typing import Any

import pytest

from .plain_session import without_pytest_cov
from .suite_trace import this_process

_trace = this_process()
# By a fixture's name, the nodes under which one of that name outlives a test.
_shared: dict[str, set[str]] = {}


def _id_of(node: Any) -> str:
    """Relative to the repository, and the same for all cases of a parametrized test."""
    path = os.path.relpath(str(getattr(node, "path", None) or node.fspath), _trace.root).replace(os.sep, "/")
    _, separator, rest = node.nodeid.partition("::")
    return path + str(separator + rest.partition("[")[0])


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> Generator[None, Any, None]:
    without_pytest_cov(early_config, args)
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: Any) -> Generator[None, Any, None]:
    if not isinstance(collector, (pytest.File, pytest.Class)):
        yield
        return
    with _trace.within(f"import:{_id_of(collector).partition('::')[0]}"):
        result = yield
    if result.excinfo or not result.get_result().passed:
        _trace.note("collected", _id_of(collector), collector.nodeid)
    if result.excinfo or result.get_result().failed:
        _trace.note("failed", _id_of(collector))


def pytest_itemcollected(item: Any) -> None:
    _trace.note("collected", _id_of(item), item.nodeid)


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any) -> Generator[None, Any, None]:
    if fixturedef.scope == "function":
        yield
        return
    _shared.setdefault(fixturedef.argname, set()).add(fixturedef.baseid)
    with _trace.within(f"shared:{fixturedef.baseid} {fixturedef.argname}"):
        yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: Any) -> Generator[None, Any, None]:
    with _trace.within(f"test:{_id_of(item)}"):
        yield
    _trace.note("ended", item.nodeid)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: Any) -> Generator[None, Any, None]:
    # The request also knows the fixtures that were asked for while the test ran.
    for name in getattr(getattr(item, "_request", None) or item, "fixturenames", ()):
        for home in _shared.get(name, ()):
            if home == "." or item.nodeid.startswith(home):
                _trace.note("shares", _id_of(item), f"shared:{home} {name}")
    result = yield
    if not result.excinfo and not result.get_result().passed:
        _trace.note("failed" if result.get_result().failed else "skipped", _id_of(item))
