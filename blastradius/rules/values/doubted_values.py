"""A function tests a variable for None, and also relies on it where that test does not protect it."""

import ast
from collections.abc import Iterator

from blastradius.semantic.expected_errors import expects
from blastradius.semantic.inference.narrowing import unchecked_bindings
from blastradius.semantic.program import Program
from blastradius.semantic.shapes.faults import failure
from blastradius.semantic.shapes.results import ResultUse, variable_uses
from blastradius.semantic.shapes.returns import shapes_of
from blastradius.semantic.shapes.shape import Shape, has_none
from blastradius.syntax.ancestry import nodes_in, parent, scope_of
from blastradius.syntax.flow import conditions_at
from blastradius.syntax.nodes import dotted, is_none, start, targets_of
from blastradius.syntax.symbols import Symbol


def doubted_uses(program: Program, function: Symbol) -> Iterator[ResultUse]:
    """For each value, the first use that its None can reach.

    A test alone does not show that None ever comes. So the value must be the result of a look-up, or the use
    must stand in the very branch for None.
    """
    names: dict[ast.AST, str] = {param: param.arg for param in nodes_in(function, ast.arg)}
    names |= {node: node.id for node in nodes_in(function, ast.Name) if isinstance(node.ctx, ast.Store)}
    for binding, name in names.items():
        uses = [use for use in variable_uses(binding) if dotted(use.node) == name]
        doubts = [use for use in uses if use.is_sole and (use.how == "tested" or _asks_for_none(use.by))]
        for use in uses if doubts else ():
            error = failure(program, use, Shape("none", use.node), depth=0)
            if not error or scope_of(use.node) is not function.node:
                continue
            if binding in unchecked_bindings(program.inference.plain, use.node):
                if _contradicts(program, binding, use, doubts) and not expects(program, use.node, error):
                    yield use
                break


def _contradicts(program: Program, binding: ast.AST, use: ResultUse, doubts: list[ResultUse]) -> bool:
    """A test that is only part of a condition may hang together with another, which protects the use."""
    tests = [doubt.by for doubt in doubts if _asks_for_none(doubt.by)]
    if any(test in tests for test, _ in conditions_at(use.node)):
        return True
    is_too_late = start(use.node) < start(doubts[0].node)
    is_let_through = any(_opens_branch_for_none(doubt) and not _leaves_word(doubt, use) for doubt in doubts)
    return (is_too_late or is_let_through) and _is_looked_up(program, binding)


def _opens_branch_for_none(doubt: ResultUse) -> bool:
    signs = getattr(doubt.by, "ops", None) or [getattr(doubt.by, "op", None)]
    return isinstance(signs[0], ast.Not | ast.Is) and isinstance(parent(doubt.by), ast.If)


def _leaves_word(doubt: ResultUse, use: ResultUse) -> bool:
    """Whether the branch sets or fills a variable, such as `error`, on which the use depends."""
    written = {
        dotted(target)
        for statement in getattr(parent(doubt.by), "body", ())
        for target in (*targets_of(statement), *_filled_by(statement))
    } - {""}
    return any(dotted(part) in written for test, _ in conditions_at(use.node) for part in ast.walk(test))


def _filled_by(statement: ast.stmt) -> list[ast.expr]:
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(holder))) | ast.Assign([ast.Subscript(holder)]):
            return [holder]
    return []


def _asks_for_none(test: ast.AST) -> bool:
    return isinstance(test, ast.Compare) and is_none(test.comparators[0])


def _is_looked_up(program: Program, binding: ast.AST) -> bool:
    statement = parent(binding)
    value = statement.value if isinstance(statement, ast.Assign | ast.AnnAssign) else None
    return isinstance(value, ast.Call | ast.Await) and has_none(shapes_of(program, value))
