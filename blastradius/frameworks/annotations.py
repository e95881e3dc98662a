"""What an annotation says beside its type, also behind an alias such as `Port = Annotated[int, ...]`."""

import ast
from typing import NamedTuple

from blastradius.semantic.inference.type_hints import unquoted
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.nodes import unsubscripted
from blastradius.syntax.qualified import key_of, keys_in

_QUALIFIERS = keys_in("typing", "Annotated ClassVar Final Required NotRequired ReadOnly")
_DEEPEST = 8


class Annotation(NamedTuple):
    type: ast.expr
    # The later arguments of `Annotated`, those of an inner one first.
    extras: tuple[ast.expr, ...] = ()
    # Such as `typing.ClassVar`.
    qualifiers: frozenset[str] = frozenset()


def read_annotation(program: Program, written: ast.expr, depth: int = _DEEPEST) -> Annotation:
    """The annotation, taken apart. What is said of a list's items or a union's parts stays in the type."""
    written = unquoted(written)
    if not depth:
        return Annotation(written)
    if qualifier := key_of(written, _QUALIFIERS):
        if not isinstance(written, ast.Subscript):
            return Annotation(written, (), frozenset([qualifier]))
        first, *others = getattr(written.slice, "elts", None) or [written.slice]
        inner = read_annotation(program, first, depth - 1)
        extras = (source for other in others for source in sources_of(program, other))
        return Annotation(inner.type, (*inner.extras, *extras), inner.qualifiers | {qualifier})
    name = unsubscripted(written)
    aliased = sources_of(program, name, depth=1) if isinstance(name, ast.Name | ast.Attribute) else [name]
    if aliased == [name]:
        return Annotation(written)
    found = [read_annotation(program, value, depth - 1) for value in aliased]
    extras = (extra for meaning in found for extra in meaning.extras)
    return Annotation(found[0].type if len(found) == 1 else written, (*extras,), found[0].qualifiers)
