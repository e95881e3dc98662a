"""Arguments that are written as a tuple and a dict, for a library to pass on."""

import ast

from blastradius.syntax.nodes import argument, string_of
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.signatures import Arguments


def open_ended(arguments: Arguments) -> Arguments:
    """The arguments, followed by any number of unknown ones."""
    at = len(arguments.positional) if arguments.unpacks_at is None else arguments.unpacks_at
    return arguments._replace(unpacks_at=at, unpacks_keywords=True)


def packed(call: ast.Call, position: int) -> Arguments:
    """What the call hands on through `args`, at this position, and `kwargs`, at the next."""
    named = argument(call, "kwargs", position + 1) or argument(call, "kwds")
    found = unpacked(argument(call, "args", position), named)
    written = Arguments.of(call)
    return open_ended(found) if written.unpacks_keywords or written.unpacks_at is not None else found


def unpacked(items: ast.expr | None, named: ast.expr | None) -> Arguments:
    """What `*items, **named` passes."""
    found = Arguments()
    if isinstance(items, ast.Tuple | ast.List):
        found = Arguments.of(ast.Call(items, items.elts, []))
    elif items:
        found = Arguments(unpacks_at=0)
    return entries_of(named).after(found) if named else found


def entries_of(mapping: ast.expr) -> Arguments:
    """What `**mapping` passes, as far as a dict display or a call of `dict` spells it out."""
    if isinstance(mapping, ast.Call) and refers_to(mapping, "builtins.dict") and not mapping.args:
        return Arguments.of(mapping)
    if not isinstance(mapping, ast.Dict):
        return Arguments(unpacks_keywords=True)
    pairs = zip(mapping.keys, mapping.values, strict=True)
    keywords = tuple((name, value) for key, value in pairs if (name := string_of(key)) is not None)
    return Arguments((), keywords, None, len(keywords) < len(mapping.keys))
