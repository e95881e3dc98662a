"""Phrases that several detectors put into their messages."""

from collections.abc import Iterable, Sequence


def quoted(names: Iterable[str]) -> str:
    """`'a'`, `'a' and 'b'`, `'a', 'b' and 'c'`."""
    *others, last = [f"'{name}'" for name in names]
    return f"{', '.join(others)} and {last}" if others else last


def pronoun(names: Sequence[str]) -> str:
    return "them" if names[1:] else "it"
