"""Phrases that several of this package's messages share."""

from collections.abc import Sequence

from blastradius.model.text import some

_NAMED = 5


def some_of(paths: Sequence[str]) -> str:
    return some(paths, _NAMED)
