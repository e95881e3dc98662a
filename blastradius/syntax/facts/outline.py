"""The facts that are cached for a blob: what it defines and imports, and where.

Function bodies are not in it. The outline cuts the file into chunks that parse on their own, and a
chunk is parsed when a question needs it.
"""

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

BindingKind = Literal["function", "class", "variable", "import"]

# Kind, first line (decorators included), last line, whether it is conditional, and a detail: a definition's
# decorators separated by spaces, or an import's `module` or `module:name`, with any leading dots.
BindingRecord = tuple[BindingKind, int, int, bool, str]

# The line of a generic `def`, `class` or `type`, its last line, the parameters' names, and their text.
TypeParameters = tuple[int, int, list[str], str]


# Where Python refuses a file: line, column, the complaint, and whether every Python that we know refuses it.
Refusal = tuple[int, int, str, bool]


class UnreadableError(Exception):
    """The blob is not Python that we can read. The message is the reason that the report gives."""

    def __init__(self, reason: str, refusal: Refusal | None = None) -> None:
        super().__init__(reason)
        self.refusal = refusal


def invalid(reason: str, line: int = 1) -> UnreadableError:
    """For a file that no Python reads, as opposed to one that is past a limit of ours."""
    return UnreadableError(reason, (line, 1, reason, True))


class Outline(NamedTuple):
    # By qualified name: all functions and classes, and what modules and class bodies assign or import.
    bindings: dict[str, list[BindingRecord]]
    # Chunks tile the file. Each has a last line, and the qualified name of the class body that holds it.
    chunk_ends: list[int]
    chunk_scopes: list[str]
    # The chunks that are only the head of a class, whose statements are the chunks that follow.
    class_heads: list[int]
    # By class, then by attribute: the lines on which a method assigns `self.attribute`.
    stores: dict[str, dict[str, list[int]]]
    star_imports: list[str]
    # Every import at any depth, as `module` or `module:name`.
    imports: list[str]
    # `__all__`, if it is written out in full.
    exports: list[str] | None
    # Why the file cannot be read, if so.
    problem: str = ""
    # Text that the host's parser accepts, with every name in its place, if it refuses the file's own.
    rewritten: str | None = None
    # Kept here because the trees of Python 3.11 have no place for them.
    type_parameters: Sequence[TypeParameters] = ()
    # What the user should know about a file that was read only in part, or not as Python 3.
    caveat: str = ""
    # The imports outside functions, in their order: line, `module` or `module:name`, and whether conditional.
    loads: Sequence[tuple[int, str, bool]] = ()
    # Set for Python 2 too, which is read all the same.
    refusal: Refusal | None = None

    @classmethod
    def unreadable(cls, problem: str, refusal: Refusal | None = None) -> "Outline":
        return cls({}, [], [], [], {}, [], [], None, problem, refusal=refusal)

    @classmethod
    def decode(cls, encoded: bytes) -> "Outline":
        return cls(*json.loads(encoded))

    def is_type_parameter(self, name: str, line: int) -> bool:
        return any(first <= line <= last and name in names for first, last, names, _ in self.type_parameters)

    def type_parameters_at(self, line: int) -> str:
        return next((text for first, _, _, text in self.type_parameters if first == line), "")

    def encode(self) -> bytes:
        return json.dumps(self, separators=(",", ":")).encode()
