"""Which assignments a name can have got its value from, by Python's scope rules and the order of the code."""

import ast
from bisect import bisect_right
from typing import NamedTuple

from blastradius.syntax.ancestry import ancestors, is_within, parent, piece_of, scope_of, statement_of
from blastradius.syntax.nodes import Comprehension, DefinitionNode, blocks, end, leaves, start

_LOOPS = ast.For | ast.AsyncFor | ast.While


def binds(node: ast.AST, name: str) -> bool:
    """Whether a node that spells the name gives it a value."""
    if isinstance(node, ast.Name):
        return isinstance(node.ctx, ast.Store)
    if isinstance(node, ast.alias):
        return (node.asname or node.name.partition(".")[0]) == name
    return not isinstance(node, ast.Attribute | ast.Global | ast.Nonlocal)


def binding_scope(binder: ast.AST) -> ast.AST | None:
    scope = scope_of(binder)
    if isinstance(parent(binder), ast.NamedExpr):
        while isinstance(scope, Comprehension):
            scope = scope_of(scope)
    return scope


def local_binders(use: ast.Name) -> list[ast.AST]:
    """Every node that binds the name in the innermost function, lambda or comprehension that has it."""
    known, key = piece_of(use).binders, (use.id, scope_of(use))
    if key not in known:
        known[key] = _binders_seen_from(piece_of(use).named.get(use.id, []), *key)
    return known[key] if isinstance(use.ctx, ast.Load) else [it for it in known[key] if it is not use]


def _binders_seen_from(spelled: list[ast.AST], name: str, scope: ast.AST | None) -> list[ast.AST]:
    binders = [node for node in spelled if binds(node, name)]
    if not binders:
        return []
    declared = {scope_of(node): node for node in spelled if isinstance(node, ast.Global | ast.Nonlocal)}
    scopes = [binding_scope(binder) for binder in binders]
    while scope is not None and not isinstance(declared.get(scope), ast.Global):
        if scope in scopes and scope not in declared and not isinstance(scope, ast.ClassDef):
            inner = [it for it, node in declared.items() if isinstance(node, ast.Nonlocal)]
            return [node for node, it in zip(binders, scopes, strict=True) if it is scope or it in inner]
        scope = scope_of(scope)
    return []


def reaching(use: ast.AST, binders: list[ast.AST]) -> list[ast.AST]:
    """Those of the binders whose value can still be there when the use runs."""
    if len(binders) <= 1:
        return binders
    scope = scope_of(use)
    while isinstance(scope, Comprehension) and scope is not binding_scope(binders[0]):
        scope = scope_of(scope)
    order = _order_of(binders)
    if order.scopes != {scope}:
        return binders  # a closure may run at any time

    path = {above: child for child, above in ancestors(use)}
    found: list[ast.AST] = []
    last_sure: ast.AST | None = None
    judged: set[ast.stmt] = set()
    before = len(binders) if isinstance(scope, Comprehension) else bisect_right(order.places, start(use))
    for binder in (order.earliest_first[at] for at in reversed(range(before))):
        if bound_at(binder) > start(use) and not isinstance(parent(binder), ast.comprehension):
            continue
        if last_sure and not is_within(binder, last_sure):
            break
        if not _cut_off(binder, path):
            found.append(binder)
            if _always_runs_before(binder, use, path):
                last_sure = binder
                break
            if not last_sure and (fork := _fork_before(binder, path)) and fork not in judged:
                judged.add(fork)
                last_sure = fork if _always_assigns([fork], order.statements) else None
    loops = [it for it in path if isinstance(it, _LOOPS) and not (last_sure and is_within(last_sure, it))]
    if not loops:
        return found[::-1]
    seen = set(found)
    carried = [it for it in binders if it not in seen and any(is_within(it, loop) for loop in loops)]
    return found[::-1] + carried


class _Order(NamedTuple):
    binders: list[ast.AST]
    earliest_first: list[ast.AST]
    places: list[tuple[int, int]]
    scopes: set[ast.AST | None]
    statements: set[ast.AST | None]


def _order_of(binders: list[ast.AST]) -> _Order:
    """Kept on the first binder, since all uses of a variable ask about the same list."""
    known = vars(binders[0])
    if "_order" not in known or known["_order"].binders is not binders:
        ordered = sorted(binders, key=bound_at, reverse=True)[::-1]
        scopes, statements = {*map(binding_scope, binders)}, {*map(parent, binders)}
        known["_order"] = _Order(binders, ordered, [*map(bound_at, ordered)], scopes, statements)
    order: _Order = known["_order"]
    return order


def assigned_expressions(use: ast.Name) -> list[ast.expr]:
    """The right-hand sides that a local variable can hold here; empty unless all are plain assignments."""
    binders = local_binders(use)
    statements = [parent(binder) for binder in reaching(use, binders)] if binders else []
    plain = [it.value for it in statements if isinstance(it, ast.Assign | ast.AnnAssign | ast.NamedExpr)]
    return [value for value in plain if value] if len(plain) == len(statements) else []


def bound_at(binder: ast.AST) -> tuple[int, int]:
    """Where the name has its new value: after the right-hand side, not where the name is written."""
    for _, above in ancestors(binder):
        if isinstance(above, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.NamedExpr):
            return end(above)
        if isinstance(above, ast.For | ast.AsyncFor) and isinstance(binder, ast.Name):
            return end(above.iter)
        if not isinstance(above, ast.Tuple | ast.List | ast.Starred):
            break
    return start(binder)


def block_of(statement: ast.AST) -> list[ast.stmt]:
    above = parent(statement)
    if above is None:
        return piece_of(statement).statements
    if isinstance(above, ast.stmt):
        return next((block for block in blocks(above) if statement in block), [])
    return getattr(above, "body", [])


def _always_runs_before(binder: ast.AST, use: ast.AST, path: dict[ast.AST, ast.AST]) -> bool:
    if isinstance(binder, ast.ExceptHandler):
        return binder in path
    statement = statement_of(binder)
    if isinstance(binder, ast.arg):
        return True
    if isinstance(statement, ast.For | ast.AsyncFor):
        return path.get(statement) in statement.body
    if isinstance(statement, ast.AugAssign | ast.Match) or isinstance(parent(binder), ast.NamedExpr):
        return False
    if isinstance(statement, ast.AnnAssign) and statement.value is None:
        return False
    while isinstance(above := parent(statement), ast.With | ast.AsyncWith) and above not in path:
        statement = above
    return above is None or (above in path and path[above] in block_of(statement))


def _fork_before(binder: ast.AST, path: dict[ast.AST, ast.AST]) -> ast.stmt | None:
    """The `if` or `try` around the binder that has always run when the use runs."""
    for child, above in ancestors(binder):
        if above in path:
            return child if isinstance(child, ast.If | ast.Try) and path[above] in block_of(child) else None
    return None


def _always_assigns(block: list[ast.stmt], assignments: set[ast.AST | None]) -> bool:
    """Whether every way to the end of the block passes one of the assignments."""
    for statement in block:
        if isinstance(statement, ast.If):
            ways = [statement.body, statement.orelse]
        elif isinstance(statement, ast.Try):
            ways = [statement.body + statement.orelse, *(it.body for it in statement.handlers)]
        elif isinstance(statement, ast.Assign) and statement in assignments:
            return True
        else:
            continue
        if all(_always_assigns(way, assignments) for way in ways):
            return True
    return leaves(block)


def _cut_off(binder: ast.AST, path: dict[ast.AST, ast.AST]) -> bool:
    """Whether the binder is in a branch that the use is not in, and that cannot lead to it."""
    for child, above in ancestors(binder):
        if isinstance(above, DefinitionNode):
            break
        if not isinstance(child, ast.stmt):
            continue
        block = block_of(child)
        if above in path:
            return isinstance(above, ast.If) and path[above] not in block
        caught = isinstance(above, ast.Try) or any(isinstance(it, ast.Try) for _, it in ancestors(above))
        if leaves(block) and isinstance(block[-1], ast.Return | ast.Raise) and not caught:
            return True
    return False
