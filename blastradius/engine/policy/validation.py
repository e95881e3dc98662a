"""Turns a TOML table into `Settings`, or says which key is wrong and what to write instead."""

import posixpath
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, NoReturn

from blastradius.model.errors import BlastradiusError
from blastradius.model.grades import LEVELS
from blastradius.model.settings import LevelSetting, PathLevels, Settings
from blastradius.rules.catalog.spelling import did_you_mean

_LEVEL_SETTINGS = (*LEVELS, "off")


def settings_from(table: dict[str, Any], folder: str, file_name: str) -> Settings:
    """`folder` holds the file. Paths are written relative to it, and come out relative to the root."""
    reader = _Reader(folder, file_name)
    readers: dict[str, Callable[[str, Any], Any]] = {
        "exclude": reader.globs,
        "import-roots": reader.paths,
        "test-paths": reader.globs,
        "levels": reader.levels,
        "per-path": reader.per_path,
        "baseline": reader.file,
        "guards": reader.strings,
        "write-calls": reader.strings,
        "event-senders": reader.strings,
        "cache-calls": reader.strings,
    }
    for key, heading in (("tool", "[tool.blastradius]"), ("blastradius", "[blastradius]")):
        if key in table:
            reader.fail(key, f"is not a setting. In blastradius.toml, leave out the {heading} heading.")
    written = {"baseline": Settings.baseline} | reader.table("", table, readers)
    return Settings(**{key.replace("-", "_"): readers[key](key, value) for key, value in written.items()})


@dataclass(frozen=True)
class _Reader:
    folder: str
    file_name: str

    def fail(self, key: str, problem: str) -> NoReturn:
        raise BlastradiusError(f"{self.file_name}: `{key}` {problem}")

    def table(self, within: str, table: dict[str, Any], known: Collection[str]) -> dict[str, Any]:
        spelled: dict[str, Any] = {}
        for written, value in table.items():
            key = written.replace("_", "-")
            if key not in known:
                hint = did_you_mean(key, known) or f" The keys are {', '.join(known)}."
                self.fail(within + written, f"is not a setting.{hint}")
            if key in spelled:
                self.fail(within + key, "is given twice, in two spellings. Keep one.")
            spelled[key] = value
        return spelled

    def strings(self, key: str, value: Any) -> tuple[str, ...]:
        if not isinstance(value, list) or not all(isinstance(item, str) and item.strip() for item in value):
            example = value if isinstance(value, str) and value.strip() else "..."
            self.fail(key, f'must be a list of strings that are not empty. Write ["{example}"].')
        return tuple(self._text(key, item) for item in value)

    def _text(self, key: str, text: str) -> str:
        """Refuses what would quietly match nothing."""
        if "\N{REPLACEMENT CHARACTER}" in text:
            self.fail(key, f"holds {text!r}, which is not UTF-8. Save the file as UTF-8.")
        if re.search(r"[\x00-\x1f]", text):
            self.fail(key, f"holds {text!r}, where a backslash started an escape. Write paths with /.")
        if text.startswith("!"):
            self.fail(key, f"holds {text!r}, but ! negates nothing here. List only what should match.")
        return text.strip()

    def paths(self, key: str, value: Any) -> tuple[str, ...]:
        return tuple(self._below(self.folder, key, path) for path in self.strings(key, value))

    def file(self, key: str, value: Any) -> str:
        if not isinstance(value, str) or posixpath.basename(value) in ("", ".", ".."):
            self.fail(key, f'must be the path of a file, such as "{Settings.baseline}".')
        return self._below(self.folder, key, self._text(key, value))

    def globs(self, key: str, value: Any) -> tuple[str, ...]:
        return tuple(self._glob(key, glob.replace("\\", "/")) for glob in self.strings(key, value))

    def _glob(self, key: str, glob: str) -> str:
        at_any_depth = "/" not in glob.rstrip("/") and glob.rstrip("/") not in (".", "..")
        if at_any_depth and not self.folder:
            return glob
        folder = re.sub(r"[*?[]", r"[\g<0>]", self.folder)
        rebased = self._below(folder, key, f"**/{glob}" if at_any_depth else glob) or "*"
        return rebased if "/" in rebased else f"./{rebased}"

    def _below(self, folder: str, key: str, written: str) -> str:
        path = posixpath.normpath(posixpath.join(folder, written.replace("\\", "/").lstrip("/")))
        parts = path.lower().split("/")
        if ".." in parts or ".git" in parts[:-1]:
            self.fail(
                key, f"names {written!r}, which is outside the project's files. Give a path among them."
            )
        return "" if path == "." else path

    def levels(self, key: str, value: Any) -> dict[str, LevelSetting]:
        from blastradius.rules.catalog import entries, plugins

        if not isinstance(value, dict):
            self.fail(key, 'must be a table of patterns and levels, such as { default-changed = "off" }.')
        levels = {}
        for written, level in value.items():
            pattern = written.replace("_", "-")
            if pattern not in entries.ids() and pattern not in plugins.failures():
                hint = did_you_mean(pattern, entries.ids())
                self.fail(
                    f"{key}.{written}", f"is no pattern.{hint} `blastradius catalog list` shows them all."
                )
            if level not in _LEVEL_SETTINGS:
                hint = did_you_mean(str(level), _LEVEL_SETTINGS)
                self.fail(f"{key}.{written}", f"is {level!r}, not one of {', '.join(_LEVEL_SETTINGS)}.{hint}")
            levels[pattern] = level
        return levels

    def per_path(self, key: str, value: Any) -> tuple[PathLevels, ...]:
        shape = 'Write [{ paths = ["legacy"], levels = { default-changed = "off" } }].'
        if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
            self.fail(key, f"must be a list of tables. {shape}")
        rules = []
        for item in value:
            rule = self.table(f"{key}.", item, ("paths", "levels"))
            if len(rule) < 2:
                self.fail(key, f"needs both paths and levels in each table. {shape}")
            paths = self.globs(f"{key}.paths", rule["paths"])
            rules.append(PathLevels(paths, self.levels(f"{key}.levels", rule["levels"])))
        return tuple(rules)
