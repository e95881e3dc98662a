"""A reference in Python syntax, and how far a search for such places may go."""

import ast
from typing import NamedTuple

from blastradius.model.grades import Confidence
from blastradius.model.limits import EVERYWHERE, NO_LIMIT
from blastradius.semantic.references.reference import Kind
from blastradius.syntax.ancestry import Span, call_of, span_of, symbol_of
from blastradius.syntax.chunks import Chunk
from blastradius.syntax.signatures import Arguments
from blastradius.syntax.symbols import Symbol


class Use(NamedTuple):
    """A `Reference` that has a node."""

    target: Symbol
    # The name, attribute, alias, string or operand. For a written call, what stands before the parentheses.
    node: ast.AST
    kind: Kind
    confidence: Confidence
    held: Arguments = Arguments()
    # The target arrives here as a value, such as a callback, and is not named.
    flowed: bool = False
    origin: str = "python"

    @property
    def span(self) -> Span:
        return span_of(self.node)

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
    """A `Reach`, and what the search does within it."""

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

    @property
    def is_complete(self) -> bool:
        return self.test_files == NO_LIMIT


UNBOUNDED = Budget(*EVERYWHERE)


class Found(NamedTuple):
    uses: list[Use]
    # Files that may hold uses and that a limit left out.
    unsearched: int
    # The work that it took, in chunks.
    cost: int
