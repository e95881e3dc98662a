"""How large an input may be, and how far a search may go. docs/limits.md states these."""

from typing import Literal, NamedTuple

MAX_FILE_BYTES = 8 * 2**20
MAX_PATCH_BYTES = 128 * 2**20
MAX_NESTING = 2500
# Line ends, commas, opening brackets and operators in one file.
MAX_FILE_MARKS = 1_000_000
# For a file whose syntax is newer than the Python that blastradius runs on.
MAX_NEWER_SYNTAX_BYTES = 2**20
# For `--fetch`: one wheel as it is downloaded, and the Python files in it.
MAX_WHEEL_BYTES = 256 * 2**20
MAX_RELEASE_BYTES = 256 * 2**20

Tier = Literal["few", "some", "many"]
NO_LIMIT = 10**9


class Reach(NamedTuple):
    """How many files and chunks a search for one symbol's users opens, in source code and in tests."""

    source_files: int
    source_chunks: int
    test_files: int
    test_chunks: int


EVERYWHERE = Reach(NO_LIMIT, NO_LIMIT, NO_LIMIT, NO_LIMIT)


class Bounds(NamedTuple):
    """How far the impact walk goes."""

    depth: int = 6
    # For the direct users of all changed symbols together, and then for everything beyond them.
    first_chunks: int = 240
    further_chunks: int = 90
    first_step: Reach = Reach(24, 60, 6, 16)
    further_step: Reach = Reach(6, 12, 2, 4)
    # Whether the further steps learn a receiver that is a parameter from what its callers pass.
    asks_callers: bool = False
    # Files that are read for functions which share state with a change.
    neighbour_files: int = 12


# For `--all`: every direct user, and as much beyond as takes some seconds in a large project.
WIDE = Bounds(
    12, NO_LIMIT, 3000, EVERYWHERE, Reach(40, 120, 20, 60), asks_callers=True, neighbour_files=NO_LIMIT
)


class Limits(NamedTuple):
    """How many files or candidates one search takes, by tier. Counts give every machine the same answer."""

    # Where each costs a search of its own, or where only the very nearest can matter.
    few: int = 8
    # Where each costs the parsing of some functions.
    some: int = 40
    # Where each costs little, or where a miss would hide a broken use.
    many: int = 200
    walk: Bounds = Bounds()

    def of(self, tier: Tier) -> int:
        return {"few": self.few, "some": self.some, "many": self.many}[tier]


# For `--all`, and for questions whose answer must be complete.
UNLIMITED = Limits(NO_LIMIT, NO_LIMIT, NO_LIMIT, WIDE)

# Inference looks at these only to add guesses, never to rule something out, so they work like a depth.
NEAREST_SUBCLASS_FILES = 6
NEAREST_CALLERS = Reach(4, 12, 0, 0)
