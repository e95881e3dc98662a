"""How large an input may be, and how far a search may go. docs/limits.md states these."""

from typing import Literal, NamedTuple

MAX_FILE_BYTES = 8 * 2**20
MAX_PATCH_BYTES = 128 * 2**20
MAX_NESTING = 2500
# Line ends, commas, opening brackets and operators in one file.
MAX_FILE_MARKS = 1_000_000
# For a file whose syntax is newer than the Python that blastradius runs on.
MAX_NEWER_SYNTAX_BYTES = 2**20

Tier = Literal["few", "some", "many"]
NO_LIMIT = 10**9


class Limits(NamedTuple):
    """How many files or candidates one search takes, by tier. Counts give every machine the same answer."""

    # Where each costs a search of its own, or where only the very nearest can matter.
    few: int = 8
    # Where each costs the parsing of some functions.
    some: int = 40
    # Where each costs little, or where a miss would hide a broken use.
    many: int = 200

    def of(self, tier: Tier) -> int:
        return {"few": self.few, "some": self.some, "many": self.many}[tier]


# For `--all`, and for questions whose answer must be complete.
UNLIMITED = Limits(NO_LIMIT, NO_LIMIT, NO_LIMIT)
