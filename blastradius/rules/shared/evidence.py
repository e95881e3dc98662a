"""What a detector yields, and how it is registered."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from itertools import chain
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.model.grades import Confidence, Level
from blastradius.model.report import Edit, Side
from blastradius.syntax.ancestry import Span
from blastradius.syntax.symbols import Symbol


class Evidence(NamedTuple):
    """The driver adds the level, the fingerprint and the order.

    A finding gets its pattern's level, lowered to `warning` on a `likely` edge. On a `possible` edge it is a
    `warning` if the name of `cause` is unique in the repository, and otherwise a `note`.
    """

    # A node, a symbol for its definition, or a span in any file.
    at: ast.AST | Symbol | Span
    message: str
    # The change that brought it about; a plain id where that is no symbol.
    cause: Symbol | str
    confidence: Confidence = "certain"
    # Lowers the level further.
    at_most: Level = "error"
    side: Side = "head"
    edits: tuple[Edit, ...] = ()
    # Replaces the catalog's general remedy.
    remedy: str = ""
    # Dropped where another pattern reports the same line, since that one knows more of the cause.
    gives_way: bool = False
    # Under nine in ten of such findings are wanted on real history: a note, unless a setting says otherwise.
    often_unwanted: bool = False


Detector = Callable[[Patch], Iterable[Evidence]]
REGISTERED: dict[str, Detector] = {}


def detector(pattern: str) -> Callable[[Detector], Detector]:
    def register(detect: Detector) -> Detector:
        earlier = REGISTERED.get(pattern)  # several subjects may know cases of one pattern
        REGISTERED[pattern] = (lambda patch: chain(earlier(patch), detect(patch))) if earlier else detect
        return detect

    return register


def edit(span: Span, old_text: str, new_text: str) -> Edit:
    return Edit(*span, old_text, new_text)
