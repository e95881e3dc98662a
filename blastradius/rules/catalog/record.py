"""The record that describes one pattern."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from blastradius.model.grades import LEVELS, Level


@dataclass(frozen=True)
class Entry:
    """`level` is the pattern's highest. `test_recipe` may hold {caller} and {cause}."""

    id: str
    title: str
    change_type: str
    level: Level
    fires: str
    why: str
    remedy: str
    test_recipe: str
    firing: str
    quiet: str
    # Its count and precision on real history; empty where they are not measured.
    track_record: str = ""

    def explanation(self) -> dict[str, str]:
        """The entry's prose under its headings, for a reader who has no particular finding in mind."""
        recipe = self.test_recipe.replace("{caller}", "CALLER").replace("{cause}", "CAUSE")
        parts = {"Fires": self.fires, "Why": self.why, "Remedy": self.remedy, "Test": recipe}
        parts |= {"Record": self.track_record} if self.track_record else {}
        return {heading: " ".join(text.split()) for heading, text in parts.items()}

    def examples(self) -> dict[str, str]:
        return {"Fires on": self.firing.strip("\n"), "Quiet on": self.quiet.strip("\n")}


_KEYS = tuple(field.name for field in fields(Entry) if field.name not in ("id", "track_record"))


def entry_from(pattern: str, table: Mapping[str, Any]) -> Entry:
    """Raises ValueError, naming the key, unless the table is a whole entry."""
    if lacking := [key for key in _KEYS if not isinstance(table.get(key), str)]:
        raise ValueError(f"the entry of {pattern} needs text for {', '.join(lacking)}")
    if table["level"] not in LEVELS:
        raise ValueError(f"the level of {pattern} must be one of {', '.join(LEVELS)}")
    return Entry(pattern, **{key: table[key] for key in _KEYS})


def by_change_type(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """Within a change type, the gravest pattern comes first."""
    groups: dict[str, list[Entry]] = {}
    for entry in sorted(entries, key=lambda entry: (entry.change_type, LEVELS.index(entry.level), entry.id)):
        groups.setdefault(entry.change_type, []).append(entry)
    return groups
