"""What `isinstance` checks and class patterns prove about a name at one place."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from blastradius.semantic.inference import type_hints
from blastradius.semantic.inference.values import UNKNOWN, Values
from blastradius.syntax.ancestry import ancestors, chunk_of, parent
from blastradius.syntax.nodes import DefinitionNode, dotted, last_name, leaves, start
from blastradius.syntax.scopes import block_of, bound_at

if TYPE_CHECKING:
    from blastradius.semantic.inference.evaluator import Inference


def narrowed(inference: Inference, node: ast.Name | ast.Attribute, depth: int) -> Values:
    """The instances that the node must be here; empty if nothing is proved."""
    chunk = chunk_of(node)
    if not ("isinstance" in chunk.named or chunk.has_match) or not (subject := dotted(node)):
        return ()
    for test, outcome in known_conditions(node):
        classes = _checked_classes(test, subject) if outcome else None
        if classes is not None and not assigned_between(test, node):
            found = type_hints.instances_of(inference, classes, depth - 1)
            return () if UNKNOWN in found else found
    for child, above in ancestors(node) if chunk.has_match else ():
        if isinstance(above, ast.match_case) and isinstance(above.pattern, ast.MatchClass):
            matched = getattr(parent(above), "subject", None)
            if child is not above.pattern and dotted(matched) == subject:
                return type_hints.instances_of(inference, above.pattern.cls, depth - 1)
    return ()


def is_for_type_checkers(node: ast.AST) -> bool:
    return any(last_name(test) == "TYPE_CHECKING" and outcome for test, outcome in known_conditions(node))


def known_conditions(node: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
    """Each test whose outcome is known when the node runs, with `not`, `and` and `or` taken apart."""
    below = node
    for child, above in ancestors(node):
        if isinstance(above, ast.If | ast.While | ast.IfExp) and child is not above.test:
            taken = child is above.body or (isinstance(above.body, list) and child in above.body)
            yield from _implied(above.test, taken)
        elif isinstance(above, ast.BoolOp) and isinstance(child, ast.expr):
            for earlier in above.values[: above.values.index(child)]:
                yield from _implied(earlier, isinstance(above.op, ast.And))
        elif not isinstance(child, ast.comprehension):
            for generator in getattr(above, "generators", ()):
                for condition in generator.ifs:
                    yield from _implied(condition, True)
        elif isinstance(below, ast.expr) and below in child.ifs:
            for condition in child.ifs[: child.ifs.index(below)]:
                yield from _implied(condition, True)
        if isinstance(child, ast.stmt):
            yield from _passed_guards(child)
        if isinstance(above, DefinitionNode):
            return
        below = child


def assigned_between(test: ast.AST, node: ast.Name | ast.Attribute) -> bool:
    """Whether the name or attribute gets a new value after the test and before the node."""
    subject = dotted(node)
    return any(
        isinstance(getattr(inner, "ctx", None), ast.Store)
        and dotted(inner) == subject
        and start(test) < start(inner)
        and bound_at(inner) <= start(node)
        and not any(above is test for _, above in ancestors(inner))
        for inner in chunk_of(node).named.get(subject.rpartition(".")[2], ())
    )


def _passed_guards(statement: ast.stmt) -> Iterator[tuple[ast.expr, bool]]:
    block = block_of(statement)
    for earlier in reversed(block[: block.index(statement)] if statement in block else []):
        if isinstance(earlier, ast.Assert):
            yield from _implied(earlier.test, True)
        while isinstance(earlier, ast.If):
            if leaves(earlier.orelse) and not leaves(earlier.body):
                yield from _implied(earlier.test, True)
            if not leaves(earlier.body):
                break
            yield from _implied(earlier.test, False)
            earlier = earlier.orelse[0] if len(earlier.orelse) == 1 else ast.Pass()


def _implied(test: ast.expr, outcome: bool) -> Iterator[tuple[ast.expr, bool]]:
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        yield from _implied(test.operand, not outcome)
    elif isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) == outcome:
        for part in test.values:
            yield from _implied(part, outcome)
    else:
        yield test, outcome


def _checked_classes(test: ast.expr, subject: str) -> ast.expr | None:
    if isinstance(test, ast.Call) and dotted(test.func) == "isinstance" and len(test.args) == 2:
        return test.args[1] if dotted(test.args[0]) == subject else None
    return None
