"""What pytest's settings files say about which files and names are tests."""

import shlex
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cache
from posixpath import basename, dirname, join
from typing import Any, NamedTuple

from blastradius.storage.snapshot.tree import Snapshot

# These count even when they are empty.
_OWN_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
CONFIG_FILES = (*_OWN_FILES, "pyproject.toml", "tox.ini", "setup.cfg")


class Collection(NamedTuple):
    """pytest's settings, with its defaults."""

    testpaths: tuple[str, ...] = ()
    python_files: tuple[str, ...] = ("test_*.py", "*_test.py")
    python_classes: tuple[str, ...] = ("Test",)
    python_functions: tuple[str, ...] = ("test",)
    norecursedirs: tuple[str, ...] = ("*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv")


class SettingsFile(NamedTuple):
    folder: str
    options: Mapping[str, Any]


class PytestSettings:
    """The settings of one revision, by folder. A file is read when a question first needs it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.file_for = cache(self._file_for)
        self.collection_in = cache(self._collection_in)
        self.added_options = cache(self._added_options)

    def _file_for(self, folder: str) -> SettingsFile | None:
        """The settings file that pytest finds from this folder upward."""
        paths = [path for name in CONFIG_FILES if (path := join(folder, name)) in self._snapshot.files]
        for path, content in list(self._snapshot.read_available(paths)) if paths else ():
            options = pytest_options(path, content.decode("utf-8-sig", "replace"))
            if options or basename(path) in _OWN_FILES:
                return SettingsFile(folder, options)
        return self.file_for(dirname(folder)) if folder else None

    def _collection_in(self, folder: str) -> Collection:
        """The settings that apply in this folder."""
        home, options = self.file_for(folder) or SettingsFile("", {})
        overrides = [*self.added_options(home, "-o"), *self.added_options(home, "--override-ini")]
        options = {**options, **dict(override.partition("=")[::2] for override in overrides)}
        given = {key: _words(options[key]) for key in Collection._fields if key in options}
        given["testpaths"] = tuple(join(home, path).removeprefix("./") for path in given.get("testpaths", ()))
        return Collection(**given)

    def _added_options(self, folder: str, flag: str) -> list[str]:
        """Each value that `addopts` gives to the flag. For a switch, only the list's length counts."""
        settings = self.file_for(folder)
        words = _words(settings.options.get("addopts", "")) if settings else ()
        joined = f"{flag}=" if flag.startswith("--") else flag
        return [
            following if word == flag else word.removeprefix(joined)
            for word, following in zip(words, (*words[1:], ""), strict=False)
            if word == flag or word.startswith(joined)
        ]


def pytest_options(file_name: str, text: str) -> Mapping[str, Any]:
    """pytest's section of one of `CONFIG_FILES`; empty if there is none or it cannot be read."""
    if "pytest" not in text:
        return {}
    if file_name.endswith(".toml"):
        import tomllib

        try:
            document = tomllib.loads(text)
            section = document.get("tool", document).get("pytest", {})
            return dict(section.get("ini_options", section))
        except (ValueError, AttributeError, TypeError):
            return {}
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error:
        return {}
    return next((dict(parser[name]) for name in ("pytest", "tool:pytest") if name in parser), {})


def matches_name(name: str, prefixes_or_globs: Iterable[str]) -> bool:
    """How `python_classes` and `python_functions` match."""
    return any(name.startswith(glob) or fnmatchcase(name, glob) for glob in prefixes_or_globs)


def matches_path(path: str, globs: Iterable[str]) -> bool:
    """How `python_files` and `norecursedirs` match: by the last part, or with a slash by the path's end."""
    name = basename(path)
    return any(
        fnmatchcase(f"/{path}", f"*/{glob}") if "/" in glob else fnmatchcase(name, glob) for glob in globs
    )


def _words(value: object) -> tuple[str, ...]:
    if isinstance(value, list):
        return tuple(map(str, value))
    try:
        return tuple(shlex.split(str(value)))
    except ValueError:
        return tuple(str(value).split())
