"""Conditions that come to the same wherever the tests run."""

import ast

from blastradius.rules.test_tampering.normalize import NOT_LITERAL, value_of
from blastradius.syntax.nodes import last_name, outcome_of
from blastradius.syntax.structure import structure_key

# No Python that can run the project is older or newer than these.
_OLDEST, _NEWEST = (3, 0), (4, 0)


def truth_of(term: ast.expr) -> bool | None:
    """What a condition comes to wherever it runs; None if that depends."""
    return outcome_of(term, _plain_truth)


def _plain_truth(term: ast.expr) -> bool | None:
    if (value := value_of(term)) is not NOT_LITERAL:
        return bool(value)
    if not isinstance(term, ast.Compare) or len(term.ops) > 1:
        return None
    operator, left, right = type(term.ops[0]), value_of(term.left), value_of(term.comparators[0])
    if (
        last_name(term.left) == "version_info"
        and isinstance(right, tuple)
        and operator not in (ast.Eq, ast.NotEq)
    ):
        version = tuple(it for it in right if isinstance(it, int))
        is_after = True if version <= _OLDEST else False if version >= _NEWEST else None
        return None if is_after is None else is_after == (operator in (ast.Gt, ast.GtE))
    if operator in (ast.Eq, ast.NotEq) and NOT_LITERAL not in (left, right):
        return (left == right) == (operator is ast.Eq)
    is_same = isinstance(term.left, ast.Name) and structure_key(term.left) == structure_key(
        term.comparators[0]
    )
    return True if is_same and operator in (ast.Eq, ast.Is) else None
