"""What a project can configure."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from blastradius.model.globs import path_matches
from blastradius.model.grades import Level

LevelSetting = Level | Literal["off"]
Convention = Literal["guards", "write_calls", "event_senders", "cache_calls"]


@dataclass(frozen=True)
class PathLevels:
    paths: tuple[str, ...]
    levels: Mapping[str, LevelSetting]


@dataclass(frozen=True)
class Settings:
    """Paths are globs for `model.globs`. Conventions are globs over dotted names or their last parts."""

    exclude: tuple[str, ...] = ()
    import_roots: tuple[str, ...] = ()
    test_paths: tuple[str, ...] = ()
    levels: Mapping[str, LevelSetting] = field(default_factory=dict)
    per_path: tuple[PathLevels, ...] = ()
    baseline: str = "blastradius-baseline.json"
    guards: tuple[str, ...] = ()
    write_calls: tuple[str, ...] = ()
    event_senders: tuple[str, ...] = ()
    cache_calls: tuple[str, ...] = ()

    def above(self, path: str) -> list["Settings"]:
        """The settings of the folders that hold the path, the nearest first."""
        return [self]

    def everywhere(self) -> list["Settings"]:
        """The settings of all folders."""
        return [self]

    def at(self, path: str) -> "Settings":
        """The settings that speak for a file."""
        return self.above(path)[0]

    def excludes(self, path: str) -> bool:
        """Whether the file is left out of the analysis."""
        return path_matches(path, self.at(path).exclude)


@dataclass(frozen=True)
class FolderSettings(Settings):
    """The working directory's settings, in a repository that has settings files below its root."""

    # The root's are under "".
    by_folder: Mapping[str, Settings] = field(default_factory=dict)
    # Why some folder's file was passed over.
    faults: tuple[str, ...] = ()

    def above(self, path: str) -> list[Settings]:
        found = []
        while path:
            path = path.rpartition("/")[0]
            if path in self.by_folder:
                found.append(self.by_folder[path])
        return found or [self]

    def everywhere(self) -> list[Settings]:
        return list(self.by_folder.values())
