"""The pytest plug-in that keeps the wanted tests and reports what became of each."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Generator, Iterator
from typing import Any

import pytest

from .channel import Channel
from .errors import LONGEST_MESSAGE, described, first_line_of, status_of
from .own_copy import OwnCopy
from .selectors import selects
from .tracing import Observer


def node_id(node: Any, copy: OwnCopy) -> str:
    """Relative to the repository, wherever pytest has put its root."""
    file = str(getattr(node, "path", None) or node.fspath)
    _, separator, rest = node.nodeid.partition("::")
    return os.path.relpath(file, copy.root) + str(separator + rest)


class Outcomes:
    def __init__(
        self, channel: Channel, copy: OwnCopy, wanted: list[str], done: list[str], in_order_asked: bool
    ) -> None:
        self._in_order_asked = in_order_asked
        self._channel = channel
        self._copy = copy
        self._wanted = wanted
        self._done = frozenset(done)
        self._status = self._detail = ""

    def pytest_collectstart(self, collector: Any) -> None:
        if isinstance(collector, pytest.File):
            self._channel.send("collecting", node=node_id(collector, self._copy))

    def pytest_exception_interact(self, node: Any, call: Any, report: Any) -> None:
        if report.when == "collect":
            error = call.excinfo.value
            if isinstance(error, pytest.Collector.CollectError):
                error = error.__cause__ or error.__context__ or error
            status = "import-error" if isinstance(error, ImportError) else "error"
            self._uncollected(node, status, described(error, self._copy))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        result = yield
        if not result.excinfo and result.get_result().skipped:
            self._uncollected(collector, "skipped", _skip_reason(result.get_result()))

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        ranked = []
        for item in items:
            test = node_id(item, self._copy)
            rank = next((rank for rank, selector in enumerate(self._wanted) if selects(selector, test)), None)
            if rank is not None and test not in self._done:
                ranked.append((rank, item))
        if self._in_order_asked:  # otherwise in their own, on which they may depend
            ranked.sort(key=lambda pair: pair[0])
        items[:] = [item for _, item in ranked]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection(self, session: Any) -> Generator[None, Any, None]:
        if not (yield).excinfo:
            self._channel.send("collected", tests=[node_id(item, self._copy) for item in session.items])

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        test = node_id(item, self._copy)
        self._status = self._detail = ""
        self._channel.send("started", test=test)
        result = yield
        if result.excinfo:
            self._status, self._detail = "aborted", f"it ended the run ({first_line_of(result.excinfo[1])})"
        elif self._copy.stray_import():
            self._status, self._detail = "aborted", f"{self._copy.stray_import()}, not from the scratch copy"
        elif not self._status:
            self._status, self._detail = "aborted", "pytest never called it"
        self._channel.send("ended", test=test, status=self._status, detail=self._detail)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, None]:
        """The exception decides, not the report's word, which a hook of the project can rewrite."""
        result = yield
        if result.excinfo:
            return
        report = result.get_result()
        error = call.excinfo and call.excinfo.value
        if error is None:
            if call.when == "call" and not self._status:
                self._status = "passed"
        elif isinstance(error, pytest.skip.Exception) or (report.skipped and not hasattr(report, "wasxfail")):
            if not self._status:
                self._status, self._detail = "skipped", _skip_reason(report)
        elif self._status in ("", "passed", "skipped"):
            self._status, self._detail = status_of(error, call.when), described(error, self._copy)

    def _uncollected(self, node: Any, status: str, detail: str) -> None:
        self._channel.send("uncollected", node=node_id(node, self._copy), status=status, detail=detail)


class InsteadOfTests:
    def __init__(self, work: Callable[[], None]) -> None:
        self._work = work

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> bool:
        self._work()
        return True


class Rehearsing:
    """Runs the collected tests as often, and in such order, as `turns` names them."""

    def __init__(self, turns: Callable[[dict[str, Any]], Iterator[str]], copy: OwnCopy) -> None:
        self._turns = turns
        self._copy = copy

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        items = {node_id(item, self._copy): item for item in session.items if hasattr(item, "function")}
        for name in self._turns({name: (item.function, _parameters(item)) for name, item in items.items()}):
            item = items[name]
            if item.cls:  # a new instance, as in a first run
                vars(item).pop("_instance", None)
                vars(item).pop("_obj", None)
            # Only what belongs to the session is kept for the next.
            item.ihook.pytest_runtest_protocol(item=item, nextitem=session)
        return True


def _parameters(item: Any) -> dict[str, Any]:
    marks = [mark for mark in item.iter_markers("parametrize") if mark.args and "indirect" not in mark.kwargs]
    names = re.findall(r"\w+", repr([mark.args[0] for mark in marks]))
    values = item.callspec.params if hasattr(item, "callspec") else {}
    return {name: value for name, value in values.items() if name in names}


class Observing:
    """The pytest plug-in that an observer runs in."""

    def __init__(self, observer: Observer, copy: OwnCopy) -> None:
        self._observer = observer
        self._copy = copy

    def pytest_collection_finish(self) -> None:
        self._observer.collected()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        with self._observer.around_test(node_id(item, self._copy)):
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self, item: Any) -> Generator[None, Any, None]:
        with self._observer.around_call(getattr(item, "function", None)):
            yield


def _skip_reason(report: Any) -> str:
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
    return str(reason).replace("Skipped: ", "", 1)[:LONGEST_MESSAGE]
