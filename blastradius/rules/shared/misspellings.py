"""The name that was probably meant, as words and as an edit."""

import ast
from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches

from blastradius.model.report import Edit
from blastradius.rules.shared.evidence import edit
from blastradius.syntax.ancestry import span_of


def correction(node: ast.AST, name: str, known: Iterable[str]) -> tuple[str, tuple[Edit, ...]]:
    """A hint to append to the message, and the edit if one known name is clearly the closest."""
    names = sorted(set(known) - {name})
    swapped = [other for other in names if len(name) > 3 and sorted(other) == sorted(name)]
    close = list(dict.fromkeys([*get_close_matches(name, names, 2, 0.8), *swapped]))
    if not close:
        return "", ()
    span = span_of(node)
    if isinstance(node, ast.Attribute):
        span = span._replace(line=span.end_line, column=span.end_column - len(name))
    elif isinstance(node, ast.keyword):
        span = span._replace(end_line=span.line, end_column=span.column + len(name))
    scores = [SequenceMatcher(None, name, other).ratio() for other in close]
    is_clear = len(close) == 1 or scores[0] - scores[1] > 0.07
    # An import also names the variable that the rest of the file uses.
    is_safe = is_clear and isinstance(node, ast.Name | ast.Attribute | ast.keyword)
    return f"; did you mean '{close[0]}'?", (edit(span, name, close[0]),) if is_safe else ()
