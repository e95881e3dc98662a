"""Under which condition a statement runs, in the terms of the function's input where that is short."""

import ast
import re
from collections.abc import Iterable

from blastradius.engine.targets.phrases import fits_a_line, quoted, replacement
from blastradius.syntax.ancestry import ancestors, nodes_in, parent, statement_of, symbol_of
from blastradius.syntax.flow import assigned_expressions, conditions_at, is_parameter
from blastradius.syntax.nodes import last_name
from blastradius.syntax.structure import structure_key

# A test, and how it comes out.
Branch = tuple[ast.expr, bool]

_MOST_TESTS = 3
_DEPTH = 3
_OPPOSITES: dict[type, type] = {ast.Is: ast.IsNot, ast.Eq: ast.NotEq, ast.In: ast.NotIn, ast.Lt: ast.GtE}
_OPPOSITES |= {ast.Gt: ast.LtE}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
# Calls that give the same answer wherever they stand.
_READING = frozenset("get getlist getattr len isinstance bool int lower strip startswith endswith".split())


def when(*parts: str) -> str:
    """One condition made of these, each of which may be one already."""
    said = [*dict.fromkeys(one for part in parts if part for one in _parts_of(part))]
    return f"when {' and '.join(said)}" if said else ""


def either(first: str, second: str) -> str:
    """Both conditions; none, where they test the same things and so are the two sides of one branch."""
    ours, theirs = ({*re.findall(r"\w+", condition)} - {"not"} for condition in (first, second))
    return "" if ours == theirs else first if "(was " in first + second else f"{first}, or {second}"


def _parts_of(condition: str) -> list[str]:
    return condition.removeprefix("when ").replace("` and `", "`\n`").split("\n")


def condition_of(statement: ast.AST, added: Iterable[ast.AST] = (), caught: Iterable[ast.expr] = ()) -> str:
    """The branches around it, or else a new test before it. Older early exits go without saying."""
    around = [statement, *(above for _, above in ancestors(statement))]
    if handler := next((above for above in around if isinstance(above, ast.ExceptHandler)), None):
        tried = getattr(parent(handler), "body", ())
        calls = [node for step in tried for node in ast.walk(step) if isinstance(node, ast.Call)]
        raiser = f"`{last_name(calls[0])}()`" if len(calls) == 1 else "the `try` block"
        errors = [*caught] or [*filter(None, [handler.type])]
        return f"when {raiser} raises {quoted(*errors) if errors else 'an exception'}"
    known = [(statement_of(test), test, outcome) for test, outcome in conditions_at(statement)]
    known = [step for step in known if step[0] is not statement and type(step[1]) is not ast.Constant]
    own = [step for step in known if step[0] in around]
    # The branches above an `elif` go without saying too, unless it is the last.
    own = [
        step for step in own if step[0] is own[0][0] or {*getattr(step[0], "orelse", ())}.isdisjoint(around)
    ]
    guard = next((step for step in known if step[0] in added), None)
    if guard and not own and not fits_a_line(guard[1]):
        return f"when the check at line {guard[0].lineno} lets it pass"
    own = own or [*filter(None, [guard])]
    return when(*reversed([holding(test, outcome) for _, test, outcome in own[:_MOST_TESTS]]))


def edited_test(old: ast.expr, new: ast.expr, outcome: bool) -> str:
    """The condition of a branch whose test was edited: what now leads there too, or else both versions."""
    joint = ast.Or if outcome else ast.And
    before, now = _operands(old, joint), _operands(new, joint)
    if before.keys() < now.keys():
        return when(" or ".join(holding(part, outcome) for key, part in now.items() if key not in before))
    if outcome and (freed := narrowed_test(new, old)):
        return freed
    if not fits_a_line(old) and not fits_a_line(new):
        return f"when {holding(new, outcome)} (now {replacement(old, new)})"
    return f"when {holding(new, outcome)} (was {holding(old, outcome)})"


def narrowed_test(old: ast.expr, new: ast.expr) -> str:
    """What passed the test before and does not now, if the edit only added a demand."""
    before, now = _operands(old, ast.And), _operands(new, ast.And)
    if not before.keys() < now.keys():
        return ""
    failing = " or ".join(holding(part, False) for key, part in now.items() if key not in before)
    failing = f"({failing})" if len(now) > len(before) + 1 else failing
    return when(*(holding(part, True) for part in before.values()), failing)


def _operands(test: ast.expr, joint: type[ast.boolop]) -> dict[object, ast.expr]:
    if isinstance(test, ast.BoolOp) and isinstance(test.op, joint):
        return {key: part for value in test.values for key, part in _operands(value, joint).items()}
    return {structure_key(test): test}


def shifted(old: ast.AST, new: ast.AST) -> tuple[list[Branch], list[Branch]]:
    """The branches that only the old statement stands behind, and those that only the new one does."""
    before, now = (
        {(structure_key(test), outcome): (test, outcome) for test, outcome in conditions_at(statement)}
        for statement in (old, new)
    )
    return [before[key] for key in before if key not in now], [now[key] for key in now if key not in before]


def holding(test: ast.expr, outcome: bool) -> str:
    """The test as it must come out."""
    traced = _traced(test, test, _DEPTH) if fits_a_line(test) else test
    test = traced if isinstance(traced, ast.expr) and fits_a_line(traced) else test
    if outcome:
        return quoted(test)
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return quoted(test.operand)
    if isinstance(test, ast.Compare) and len(test.ops) == 1:
        return quoted(ast.Compare(test.left, [_OPPOSITES[type(test.ops[0])]()], test.comparators))
    return quoted(ast.UnaryOp(ast.Not(), test))


def _traced(node: object, test: ast.expr, depth: int) -> object:
    """A copy in which each variable that only names a part of the input is written out."""
    if isinstance(node, list):
        return [_traced(item, test, depth) for item in node]
    if isinstance(node, ast.NamedExpr):
        return _traced(node.value, test, depth)
    if isinstance(node, ast.Name):
        given = assigned_expressions(node) if depth and isinstance(node.ctx, ast.Load) else []
        is_input = len(given) == 1 and fits_a_line(given[0]) and _reads_input(given[0], test)
        return _traced(given[0], test, depth - 1) if is_input else node
    if not isinstance(node, ast.AST) or not node._fields:
        return node
    return type(node)(**{name: _traced(value, test, depth) for name, value in ast.iter_fields(node)})


def _reads_input(value: ast.expr, test: ast.expr) -> bool:
    """Whether it reads a parameter, and is no earlier state that the function keeps to compare with."""
    nodes = [*ast.walk(value)]
    stored = {node.attr for node in nodes_in(symbol_of(value), ast.Attribute) if type(node.ctx) is ast.Store}
    return (
        any(map(is_parameter, nodes))
        and all(last_name(node) in _READING for node in nodes if isinstance(node, ast.Call))
        and not any(isinstance(node, ast.List | ast.Dict | ast.Set | ast.comprehension) for node in nodes)
        and stored.isdisjoint(map(last_name, nodes))
        and (
            isinstance(test, ast.NamedExpr) or structure_key(value) not in map(structure_key, ast.walk(test))
        )
    )
