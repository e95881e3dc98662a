"""Which runner a developer of the project would use."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from posixpath import basename, dirname
from typing import Literal, NamedTuple

from blastradius.semantic.layout import Layout
from blastradius.storage.snapshot.tree import Snapshot

_NEEDS_PYTEST = re.compile(
    rb"^(?:(?:async )?def test|(?:import|from) pytest\b|class Test\w*(?:\(\))?:)", re.M
)


class Runner(NamedTuple):
    """`unittest` stands for tests that need nothing of pytest's: it runs them only if it is installed."""

    kind: Literal["pytest", "django", "unittest"]
    # Where it is started: for Django, beside `manage.py`.
    folder: str = ""


class RunnerChoice:
    def __init__(self, snapshot: Snapshot, layout: Layout) -> None:
        self._snapshot = snapshot
        self._layout = layout

    def test_files(self, folder: str) -> list[str]:
        inside = (path for path in self._snapshot.files if _is_in(path, folder))
        return list(filter(self._layout.is_test_file, inside))

    def files_of(self, path: str) -> list[str]:
        return [path] if path in self._snapshot.files else self.test_files("" if path == "." else path)

    def groups(self, selectors: list[str], project_of: Callable[[str], str]) -> dict[Runner, list[str]]:
        """The selectors by the process that runs them. A folder is split only if it holds a Django site's."""
        groups: dict[Runner, list[str]] = defaultdict(list)
        for selector in selectors:
            path = selector.partition("::")[0]
            runners = {file: self.for_file(file) for file in self.files_of(path)}
            if any(runner.kind == "django" for runner in runners.values()):
                parts = {selector if file == path else file: runner for file, runner in runners.items()}
            else:
                parts = {selector: _one_for(set(runners.values()))}
            for part, runner in parts.items():
                folder = runner.folder if runner.kind == "django" else project_of(part.partition("::")[0])
                groups[runner._replace(folder=folder)].append(part)
        for runner in [runner for runner in groups if runner.kind == "unittest"]:
            if (beside := runner._replace(kind="pytest")) in groups:
                groups[beside] += groups.pop(runner)
        return groups

    def for_folder(self, folder: str) -> Runner:
        """The one runner for all tests in the folder."""
        return _one_for(set(map(self.for_file, self.test_files(folder))))

    def for_new_tests(self, folder: str) -> Runner:
        """That of the tests in the folder. Without any, only a Django site has a way of its own."""
        usual = self.usual_in(folder)
        return usual if usual.kind == "django" and not self.test_files(folder) else self.for_folder(folder)

    def for_file(self, path: str) -> Runner:
        if not path.endswith(".py"):
            return Runner("pytest")
        content = self._snapshot.read(path)
        return Runner("pytest") if _NEEDS_PYTEST.search(content) else self.usual_in(dirname(path))

    def usual_in(self, folder: str) -> Runner:
        """The runner of a test case in this folder."""
        if self._layout.pytest.file_for(folder) or any(_is_in(folder, home) for home in self._conftest_homes):
            return Runner("pytest")
        home = max((home for home in self._sites if _is_in(folder, home)), key=len, default=None)
        return Runner("unittest") if home is None else Runner("django", home)

    @cached_property
    def _conftest_homes(self) -> list[str]:
        return [dirname(path) for path in self._snapshot.files if basename(path) == "conftest.py"]

    @cached_property
    def _sites(self) -> list[str]:
        scripts = [path for path in self._snapshot.files if basename(path) == "manage.py"]
        return [dirname(path) for path in scripts if b"django" in self._snapshot.read(path).lower()]


def _one_for(runners: set[Runner]) -> Runner:
    sites = {runner for runner in runners if runner.kind == "django"}
    if len(sites) == 1 and Runner("pytest") not in runners:
        return sites.pop()
    return Runner("unittest" if runners == {Runner("unittest")} else "pytest")


def _is_in(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")
