"""A place that refers to a symbol, in a file of any kind."""

import ast
from typing import Literal, NamedTuple, Protocol

from blastradius.model.grades import Confidence
from blastradius.syntax.ancestry import Span
from blastradius.syntax.symbols import Symbol

# `call` is whatever makes a function run from there; `reference` only names it, or reads a value.
Kind = Literal["call", "reference", "write", "import", "string", "annotation", "inherit", "fixture", "link"]


class Reference(Protocol):
    """A `Use` where it is Python syntax, and otherwise a `TextReference`."""

    @property
    def target(self) -> Symbol: ...
    @property
    def span(self) -> Span: ...
    @property
    def kind(self) -> Kind: ...
    @property
    def confidence(self) -> Confidence: ...
    @property
    def origin(self) -> str:
        """What makes it a reference, such as "python", "route" or "template"."""

    @property
    def user(self) -> Symbol:
        """The function, class or file that holds it."""

    @property
    def node(self) -> ast.AST | None: ...


class TextReference(NamedTuple):
    """A reference without a syntax node, as in a template or a configuration file."""

    target: Symbol
    user: Symbol
    span: Span
    kind: Kind
    confidence: Confidence
    origin: str
    node: None = None
