"""Conditions that come to the same wherever the tests run."""

import ast

from blastradius.rules.test_tampering.normalize import is_same, value_of
from blastradius.semantic.constants import truth
from blastradius.syntax.qualified import refers_to

# No Python that can run the project is older or newer than these.
_OLDEST, _NEWEST = (3, 0), (4, 0)


def truth_of(term: ast.expr) -> bool | None:
    """What a condition comes to wherever it runs; None if that depends."""
    return truth(term, otherwise=_of_comparison)


def _of_comparison(term: ast.expr) -> bool | None:
    if not isinstance(term, ast.Compare) or len(term.ops) > 1:
        return None
    operator, left, right = type(term.ops[0]), term.left, term.comparators[0]
    bound = value_of(right)
    if (
        refers_to(left, "sys.version_info")
        and isinstance(bound, tuple)
        and operator not in (ast.Eq, ast.NotEq)
    ):
        version = tuple(part for part in bound if isinstance(part, int))
        is_after = True if version <= _OLDEST else False if version >= _NEWEST else None
        return None if is_after is None else is_after == (operator in (ast.Gt, ast.GtE))
    is_trivial = isinstance(left, ast.Name) and is_same(left, right)
    return True if is_trivial and operator in (ast.Eq, ast.Is) else None
