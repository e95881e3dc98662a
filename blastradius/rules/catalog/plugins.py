"""Patterns that installed packages add through the entry point group `blastradius.patterns`.

`sys.path` can hold the working directory or the analyzed repository, whose files must never be run. So
neither a plug-in's metadata nor its code is taken from there.
"""

from __future__ import annotations

import os
import re
import site
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from blastradius.rules.catalog.record import Entry, entry_from
from blastradius.rules.catalog.shipped import shipped_ids

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUP = "blastradius.patterns"

_untrusted_folders: set[Path] = set()


class Plugin(NamedTuple):
    entry: Entry
    detect: Callable[[Any], Iterable[Any]]


def distrust(folder: Path) -> None:
    """Load no plug-in from the repository around this folder, as from that around the working directory."""
    _untrusted_folders.add(_repository_around(folder.resolve()) or folder.resolve())


def installed() -> Mapping[str, Plugin]:
    return _discover()[0]


def failures() -> Mapping[str, str]:
    """For each plug-in that could not be loaded, a sentence that says why."""
    return _discover()[1]


@cache
def _discover() -> tuple[dict[str, Plugin], dict[str, str]]:
    loaded: dict[str, Plugin] = {}
    failed: dict[str, str] = {}
    for name, point in sorted(_entry_points(failed), key=lambda found: found[0]):
        try:
            if name in shipped_ids() or name in loaded:
                raise ValueError("another pattern has that id")
            loaded[name] = _load(point)
        except (Exception, SystemExit) as error:
            failed[name] = _failure(f"{name} ({point.value})", error)
    return loaded, failed


def _failure(plugin: str, error: BaseException) -> str:
    return (
        f"the plug-in {plugin} was not loaded: {type(error).__name__}: {error}. "
        "Repair or uninstall its package."
    )


def _is_in_environment(path: Path) -> bool:
    """The environment that runs us is trusted, even as a `.venv` in the repository."""
    folders = [*site.getsitepackages(), *filter(None, [site.USER_SITE]), os.path.dirname(os.__file__)]
    return any(path.is_relative_to(os.path.realpath(folder)) for folder in folders)


def _package_folders() -> Iterator[Path]:
    for folder in dict.fromkeys(Path(place).resolve() for place in sys.path):
        if _is_in_environment(folder) or not (_repository_around(folder) or _is_untrusted(str(folder))):
            yield folder


def _entry_points(failed: dict[str, str]) -> Iterator[tuple[str, EntryPoint]]:
    for metadata in _metadata_naming_group():
        from importlib.metadata import Distribution

        try:
            points = Distribution.at(metadata).entry_points.select(group=GROUP)
        except (ValueError, TypeError) as error:
            failed[metadata.name] = _failure(f"package {metadata.name}", error)
        else:
            yield from ((point.name, point) for point in points)


def _metadata_naming_group() -> set[Path]:
    """A byte search, so that a run without plug-ins need not import importlib.metadata."""
    found = set()
    for folder in _package_folders():
        with suppress(OSError):
            for name in os.listdir(folder):
                if name.endswith((".dist-info", ".egg-info")):
                    with suppress(OSError), open(f"{folder}/{name}/entry_points.txt", "rb") as file:
                        if GROUP.encode() in file.read():
                            found.add(Path(folder, name).resolve())
    return found


def _load(point: EntryPoint) -> Plugin:
    from importlib.util import find_spec

    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", point.name):
        raise ValueError("a pattern id is lower-case words joined by hyphens")
    with _trusted_import_path(), redirect_stdout(sys.stderr):  # standard output holds the result alone
        # An editable install can reach the repository through an import hook, past `sys.path`.
        spec = find_spec(point.module.partition(".")[0])
        places = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
        if spec is None or any(_is_untrusted(place) for place in places if place):
            raise ImportError("its code is not installed outside the analyzed repository")
        module = point.load()
    if not callable(module.detect):
        raise TypeError("detect must be a function")
    return Plugin(entry_from(point.name, module.ENTRY), module.detect)


@contextmanager
def _trusted_import_path() -> Iterator[None]:
    whole = sys.path[:]
    sys.path[:] = [folder for folder in whole if not _is_untrusted(folder)]
    try:
        yield
    finally:
        sys.path[:] = whole


def _is_untrusted(place: str) -> bool:
    path = Path(place).resolve()
    if _is_in_environment(path):
        return False
    here = Path.cwd()
    roots = filter(None, [_repository_around(here), *_untrusted_folders])
    return path == here or any(map(path.is_relative_to, roots))


def _repository_around(folder: Path) -> Path | None:
    return next((step for step in (folder, *folder.parents) if os.path.lexists(step / ".git")), None)
