"""Names that are one slip of the hand apart, and words that no code has."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from string import ascii_lowercase

from blastradius.semantic.plain_files import file_text
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import source_containing

_SHORTEST = 4


def slips(name: str) -> Iterator[str]:
    """Each name that has one letter more, fewer or different, or two letters swapped."""
    for at in range(len(name) + 1) if len(name) >= _SHORTEST else ():
        start, rest = name[:at], name[at:]
        yield start + rest[1:]
        yield start + rest[1:2] + rest[:1] + rest[2:]
        for letter in f"{ascii_lowercase}_-":
            yield from (start + letter + rest, start + letter + rest[1:])


def slip_of(name: str, known: Iterable[str]) -> str:
    """The known name that this one misspells, or the empty string. `line2` does not misspell `line1`."""
    close = set(known).intersection(slips(name)) - {name, re.sub(r"\d", "", name)}
    return min((other for other in close if re.sub(r"\D", "", other) == re.sub(r"\D", "", name)), default="")


def closest(name: str, known: Iterable[str]) -> str:
    """A hint for a name that is known to be wrong, or the empty string."""
    return "".join(get_close_matches(name, sorted(set(known) - {name}), 1, 0.8))


def is_spelled(program: Program, name: str) -> bool:
    """Whether Python code outside the tests and migrations has the word."""
    holding = [source_containing(program, word) for word in re.findall(r"\w+", name)]
    paths = sorted(frozenset.intersection(*holding)) if holding else []
    return any(name in file_text(program, path) for path in paths if "migrations" not in path.split("/"))
