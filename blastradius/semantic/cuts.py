"""Applies the search limits, and keeps what they left out, so that the report can say it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from blastradius.model.limits import Limits, Tier

T = TypeVar("T")


class Cut(NamedTuple):
    """`what` is a plural that completes "only the nearest ...", such as "files that mention 'DEBUG'"."""

    pattern: str
    what: str


class Kept(list[T]):
    """The result of a limited search. If `is_cut`, it cannot show that something is absent."""

    def __init__(self, items: Iterable[T] = (), is_cut: bool = False) -> None:
        super().__init__(items)
        self.is_cut = is_cut


class Cuts:
    """One for both revisions of a patch."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.made: list[Cut] = []
        self._pattern = ""

    @contextmanager
    def asked_by(self, pattern: str) -> Iterator[None]:
        """Cuts in this block belong to the pattern."""
        outer, self._pattern = self._pattern, pattern
        try:
            yield
        finally:
            self._pattern = outer

    @contextmanager
    def withheld(self) -> Iterator[list[Cut]]:
        """Cuts in this block end up in the given list, for an asker that reports them in its own way."""
        earlier, taken = len(self.made), list[Cut]()
        yield taken
        taken += self.made[earlier:]
        del self.made[earlier:]

    def record(self, what: str) -> None:
        """Notes that a search left something out."""
        self.made.append(Cut(self._pattern, what))

    def first(self, items: Iterable[T], tier: Tier, what: str) -> Kept[T]:
        """As many as the tier allows of items that come best first."""
        whole, most = list(items), self.limits.of(tier)
        if len(whole) > most:
            self.record(what)
        return Kept(whole[:most], len(whole) > most)
