"""The two revisions as a test run needs them: one side's code with either side's tests."""

from __future__ import annotations

import re
import sys
from functools import cache, cached_property
from posixpath import basename, dirname, join

from blastradius.model.report import Side
from blastradius.model.settings import Settings
from blastradius.semantic.layout import Layout, python_files, shared_depth
from blastradius.storage.snapshot.tree import Comparison, Snapshot

_PYTEST_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
_SHARED_FILES = ("pyproject.toml", "tox.ini", "setup.cfg")


class Revisions:
    def __init__(self, comparison: Comparison, settings: Settings) -> None:
        self.snapshots: dict[Side, Snapshot] = {"base": comparison.base, "head": comparison.head}
        self.changed_paths = comparison.changed_paths()
        self._settings = settings
        self._files = {**comparison.base.files, **comparison.head.files}
        self._python_files = python_files(self._files, settings)
        self.layout = Layout(self._python_files, settings, comparison.head)
        self._is_namespace = cache(self._tests_import_through)

    def combined(self, code: Side, tests: Side) -> Snapshot:
        """One side, with the other's tests, test data and pytest settings in place of its own."""
        if code == tests:
            return self.snapshots[code]
        giver = self.snapshots[tests]
        laid = {
            path: giver.read(path, whole=True) if path in giver.files else None
            for path in self.changed_test_paths
        }
        modes = {
            path: entry.mode for path in laid if path in giver.files and (entry := giver.listing.entry(path))
        }
        return self.snapshots[code].overlaid(laid, self.snapshots[code].label, modes)

    def texts_of(self, path: str) -> tuple[str, str]:
        """On base and on head. It is empty where the file is absent."""
        before, after = (
            snapshot.read(path).decode(errors="replace") if path in snapshot.files else ""
            for snapshot in self.snapshots.values()
        )
        return before, after

    @cached_property
    def changed_test_paths(self) -> list[str]:
        return [
            path for path in self.changed_paths if self.layout.is_test(path) or self._sets_up_pytest(path)
        ]

    @cached_property
    def test_folder(self) -> str:
        """Where a new test belongs: beside the patch's own, or else the nearest to the change."""
        head = self.snapshots["head"].files
        tests = [path for path in self._python_files if path in head and self.layout.is_test_file(path)]
        tests = [test for test in tests if self.layout.is_test(test)]
        near = next(iter(self.changed_sources), "")
        changed = set(self.changed_paths)
        return dirname(
            min(
                tests,
                key=lambda test: (test not in changed, -shared_depth(test, near), test.count("/")),
                default="",
            )
        )

    @property
    def source_folder(self) -> str:
        return dirname(next(iter(self.changed_sources), ""))

    def project_of(self, path: str) -> str:
        """The folder from which a developer would run this test."""
        folder = path
        while folder and not any(
            join(folder, name) in self._files for name in (*_PYTEST_FILES, *_SHARED_FILES)
        ):
            folder = dirname(folder)
        return folder

    def module_name(self, path: str) -> str:
        """The name under which the tests import the file."""
        above = self.layout.root_of(path)[len(self._root_of(path)) :].strip("/")
        return ".".join(filter(None, [above, self.layout.module_name(path)]))

    @cached_property
    def import_roots(self) -> tuple[list[str], list[str]]:
        """Those that go before the installed packages, and those of examples and the like, which go after."""
        changed = map(self._root_of, self.changed_sources)
        others = sorted({*map(self._root_of, self._packages)}, key=lambda root: (len(root), root))
        named = [root.strip("/") for root in self._settings.import_roots]
        first = dict.fromkeys([*named, *changed, *(root for root in others if "/" not in root), ""])
        return list(first), [root for root in others if root not in first]

    @cached_property
    def own_modules(self) -> list[str]:
        """The modules that must never come from anywhere but the scratch copy."""
        packages = [path for path in self._packages if self._root_of(path) in self.import_roots[0]]
        names = {self.module_name(path) for path in (*self.changed_sources, *packages)}
        return sorted(name for name in names if name.partition(".")[0] not in sys.stdlib_module_names)

    @cached_property
    def changed_sources(self) -> list[str]:
        return [
            path
            for path in self.changed_paths
            if path in self._python_files and not self.layout.is_test(path)
        ]

    @cached_property
    def _packages(self) -> list[str]:
        return [
            path
            for path in self._python_files
            if basename(path) == "__init__.py" and not self.layout.is_test(path)
        ]

    def _root_of(self, path: str) -> str:
        root = self.layout.root_of(path)
        return dirname(root) if self._is_namespace(root) else root

    def _tests_import_through(self, folder: str) -> bool:
        """Then it is a package without `__init__.py`. On the import path, its modules would hide others."""
        if folder in ("", *self._settings.import_roots) or basename(folder) in ("src", "lib"):
            return False
        if self.layout.project_of(join(folder, "_")) == folder:
            return False
        head, name = self.snapshots["head"], re.escape(basename(folder))
        if basename(folder) in self.layout.packages_in(folder):
            return False
        tests = [path for path in self._python_files if path in head.files and self.layout.is_test(path)]
        statement = re.compile(rf"(?m)^(from|import) {name}[. ]".encode())
        return any(map(statement.search, head.read_many(tests)))

    def _sets_up_pytest(self, path: str) -> bool:
        if basename(path) not in _SHARED_FILES:
            return basename(path) in _PYTEST_FILES
        return any(header in text for text in self.texts_of(path) for header in ("[tool.pytest", "pytest]"))
