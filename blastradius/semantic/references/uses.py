"""One place where a symbol is used, and how far a search for such places may go."""

from __future__ import annotations

import ast
from typing import Literal, NamedTuple

from blastradius.model.grades import Confidence
from blastradius.syntax.ancestry import call_of, symbol_of
from blastradius.syntax.chunks import Chunk
from blastradius.syntax.signatures import Arguments
from blastradius.syntax.symbols import Symbol

# `call` is whatever makes a function run from there; `reference` only names it, or reads a value.
UseKind = Literal["call", "reference", "write", "import", "string", "annotation", "inherit", "fixture"]


class Use(NamedTuple):
    target: Symbol
    # The name, attribute, alias, string or operand. For a written call, what stands before the parentheses.
    node: ast.AST
    kind: UseKind
    confidence: Confidence
    held: Arguments = Arguments()
    # The target arrives here as a value, such as a callback, and is not named.
    flowed: bool = False

    @property
    def user(self) -> Symbol:
        return symbol_of(self.node)

    @property
    def call(self) -> ast.Call | None:
        """The written call that runs the target; None for a property, operator, decorator or reference."""
        is_implicit = self.target.is_property or self.held is IMPLICIT
        return call_of(self.node) if self.kind == "call" and not is_implicit else None

    @property
    def arguments(self) -> Arguments | None:
        call = self.call
        return Arguments.of(call).after(self.held) if call else None


IMPLICIT = Arguments((None,), unpacks_at=1)


class Budget(NamedTuple):
    """How many files and chunks one search may open, in the project's code and in its tests."""

    source_files: int
    source_chunks: int
    test_files: int
    test_chunks: int
    # Searched in any case.
    always: tuple[Chunk, ...] = ()
    # Whether to follow the symbol as a value, through variables, arguments and tables.
    follows_values: bool = True
    # Whether to learn a receiver that is a parameter from what callers pass, which opens their files too.
    asks_callers: bool = True


_ALL = 10**9
UNBOUNDED = Budget(_ALL, _ALL, _ALL, _ALL)


class Found(NamedTuple):
    uses: list[Use]
    # Files that hold the name and that the budget left out.
    unsearched: int
    # The work that it took, in chunks.
    cost: int
