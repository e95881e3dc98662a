"""Makes imports come from this side's scratch copy, and notices when one did not."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from typing import Any


class OwnCopy:
    def __init__(self, root: str, repository: str, modules: list[str]) -> None:
        self.root = root
        self._repository = repository
        self._modules = frozenset(modules)
        self._installed = {os.path.realpath(name) for name in (sys.prefix, sys.base_prefix)} - {repository}
        self._checked: set[str] = set()
        self._count = 0
        self._stray = ""

    def relative(self, file: str) -> str | None:
        return file[len(self.root) + 1 :] if file.startswith(self.root + os.sep) else None

    def take_over_imports(self, first_roots: list[str], last_roots: list[str]) -> None:
        """An editable install points at the user's checkout, by a path entry or by a finder of its own."""
        first, last = (
            [os.path.normpath(os.path.join(self.root, root)) for root in roots]
            for roots in (first_roots, last_roots)
        )
        moved = [folder for folder in map(self.counterpart, sys.path) if folder]
        sys.path[:] = dict.fromkeys(
            [*first, *(self.counterpart(folder) or folder for folder in sys.path), *last]
        )
        inherited = filter(None, [os.environ.get("PYTHONPATH")])
        os.environ["PYTHONPATH"] = os.pathsep.join([*first, *moved, *inherited])
        sys.meta_path[:] = [
            _Redirected(finder, self) if finder is not PathFinder and hasattr(finder, "find_spec") else finder
            for finder in sys.meta_path
        ]

    def counterpart(self, file: str) -> str | None:
        """Where a file of the user's checkout lies in the copy. None for all other files."""
        real = os.path.realpath(file)
        elsewhere = [
            os.path.dirname(self.root),
            *(folder for folder in self._installed if _is_in(folder, self._repository)),
        ]
        if not _is_in(real, self._repository) or any(_is_in(real, folder) for folder in elsewhere):
            return None
        return None if "site-packages" in real.split(os.sep) else self.root + real[len(self._repository) :]

    def stray_import(self) -> str:
        """A sentence on the first module of the project that was loaded from outside the copy, if any."""
        if len(sys.modules) == self._count:
            return self._stray
        self._count = len(sys.modules)
        for name in sys.modules.copy().keys() - self._checked:
            self._checked.add(name)
            file = _file_of(sys.modules.get(name))
            if file and not _is_in(os.path.realpath(file), self.root):
                is_ours = name in self._modules or self.counterpart(file)
                self._stray = self._stray or (f"{name} was imported from {file}" if is_ours else "")
        return self._stray


class _Redirected:
    """Another finder, whose answers are moved from the user's checkout to the copy."""

    def __init__(self, finder: Any, copy: OwnCopy) -> None:
        self._finder = finder
        self._copy = copy

    def __getattr__(self, name: str) -> Any:
        return getattr(self._finder, name)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec: ModuleSpec | None = self._finder.find_spec(name, path, target)
        moved = spec and spec.has_location and spec.origin and self._copy.counterpart(spec.origin)
        if not moved:
            return spec
        return spec_from_file_location(name, moved) if os.path.isfile(moved) else None


def _is_in(file: str, folder: str) -> bool:
    return (file + os.sep).startswith(folder + os.sep)


def _file_of(module: object) -> str | None:
    try:  # not getattr, which would wake lazy modules
        file = object.__getattribute__(module, "__dict__").get("__file__")
    except AttributeError:
        return None
    return file if isinstance(file, str) else None
