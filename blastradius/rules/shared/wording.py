"""Phrases that several detectors put into their messages."""

from collections.abc import Sequence


def pronoun(names: Sequence[str]) -> str:
    return "them" if names[1:] else "it"
