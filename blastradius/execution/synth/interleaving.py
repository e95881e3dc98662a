"""Takes from several sources by turns, so that a limit cuts each of them alike."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any, TypeVar

T = TypeVar("T")


def in_turn(sources: Iterable[Iterable[T]]) -> Iterator[T]:
    absent: Any = object()
    return (item for row in zip_longest(*sources, fillvalue=absent) for item in row if item is not absent)
