"""Lists in Markdown that fold, and that shrink together until the whole text fits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

SEE_ALL = "`blastradius analyze --all` shows everything"

Item = TypeVar("Item")


@dataclass(frozen=True)
class Lists:
    """Each list's length is multiplied by `scale`. Without one, nothing is cut."""

    scale: float | None

    def limit(self, most: int) -> int | None:
        return None if self.scale is None else max(round(most * self.scale), 1)

    def cut(self, items: Sequence[Item], most: int, write: Callable[[Item], list[str]]) -> list[str]:
        shown = items[: self.limit(most)]
        rest = [f"- … {len(items) - len(shown):,} more not shown; {SEE_ALL}"] if items[len(shown) :] else []
        return [line for item in shown for line in write(item)] + rest

    @staticmethod
    def folded(summary: str, lines: list[str]) -> list[str]:
        """The summary is HTML, so it must hold no text from the repository."""
        return [f"<details><summary>{summary}</summary>", "", *lines, "", "</details>"] if lines else []

    @classmethod
    def rest_folded(cls, summary: str, lines: list[str], in_view: int) -> list[str]:
        rest = cls.folded(summary, lines[in_view:])
        return [*lines[:in_view], *(["", *rest] if rest else [])]
