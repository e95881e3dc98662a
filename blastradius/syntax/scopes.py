"""Which assignments a name can have got its value from, by Python's scope rules and the order of the code."""

import ast
from bisect import bisect_right
from typing import NamedTuple

from blastradius.syntax.ancestry import ancestors, chunk_of, is_within, parent, scope_of, statement_of
from blastradius.syntax.nodes import Comprehension, DefinitionNode, blocks, end, leaves, start

_LOOPS = ast.For | ast.AsyncFor | ast.While


def binds(node: ast.AST, name: str) -> bool:
    """Whether a node that spells the name gives it a value."""
    if isinstance(node, ast.Name):
        return isinstance(node.ctx, ast.Store)
    if isinstance(node, ast.alias):
        return (node.asname or node.name.partition(".")[0]) == name
    return not isinstance(node, ast.Attribute | ast.Global | ast.Nonlocal)


def binding_scope(binding: ast.AST) -> ast.AST | None:
    scope = scope_of(binding)
    if isinstance(parent(binding), ast.NamedExpr):
        while isinstance(scope, Comprehension):
            scope = scope_of(scope)
    return scope


def local_bindings(use: ast.Name) -> list[ast.AST]:
    """Every node that binds the name in the innermost function, lambda or comprehension that has it."""
    known, key = chunk_of(use).bindings, (use.id, scope_of(use))
    if key not in known:
        known[key] = _bindings_seen_from(chunk_of(use).named.get(use.id, []), *key)
    return known[key] if isinstance(use.ctx, ast.Load) else [node for node in known[key] if node is not use]


def _bindings_seen_from(spelled: list[ast.AST], name: str, scope: ast.AST | None) -> list[ast.AST]:
    bindings = [node for node in spelled if binds(node, name)]
    if not bindings:
        return []
    declared = {scope_of(node): node for node in spelled if isinstance(node, ast.Global | ast.Nonlocal)}
    scopes = [binding_scope(binding) for binding in bindings]
    while scope is not None and not isinstance(declared.get(scope), ast.Global):
        if scope in scopes and scope not in declared and not isinstance(scope, ast.ClassDef):
            inner = [part for part, node in declared.items() if isinstance(node, ast.Nonlocal)]
            return [
                node for node, part in zip(bindings, scopes, strict=True) if part is scope or part in inner
            ]
        scope = scope_of(scope)
    return []


def reaching(use: ast.AST, bindings: list[ast.AST]) -> list[ast.AST]:
    """Those of the bindings whose value can still be there when the use runs."""
    if len(bindings) <= 1:
        return bindings
    scope = scope_of(use)
    while isinstance(scope, Comprehension) and scope is not binding_scope(bindings[0]):
        scope = scope_of(scope)
    order = _order_of(bindings)
    if order.scopes != {scope}:
        return bindings  # a closure may run at any time

    path = {above: child for child, above in ancestors(use)}
    found: list[ast.AST] = []
    last_sure: ast.AST | None = None
    judged: set[ast.stmt] = set()
    before = len(bindings) if isinstance(scope, Comprehension) else bisect_right(order.places, start(use))
    for binding in (order.earliest_first[at] for at in reversed(range(before))):
        if bound_at(binding) > start(use) and not isinstance(parent(binding), ast.comprehension):
            continue
        if last_sure and not is_within(binding, last_sure):
            break
        if not _cut_off(binding, path):
            found.append(binding)
            if _always_runs_before(binding, use, path):
                last_sure = binding
                break
            if not last_sure and (fork := _fork_before(binding, path)) and fork not in judged:
                judged.add(fork)
                last_sure = fork if _always_assigns([fork], order.statements) else None
    loops = [
        node for node in path if isinstance(node, _LOOPS) and not (last_sure and is_within(last_sure, node))
    ]
    if not loops:
        return found[::-1]
    seen = set(found)
    carried = [node for node in bindings if node not in seen and any(is_within(node, loop) for loop in loops)]
    return found[::-1] + carried


class _Order(NamedTuple):
    bindings: list[ast.AST]
    earliest_first: list[ast.AST]
    places: list[tuple[int, int]]
    scopes: set[ast.AST | None]
    statements: set[ast.AST | None]


def _order_of(bindings: list[ast.AST]) -> _Order:
    """Kept on the first binding, since all uses of a variable ask about the same list."""
    known = vars(bindings[0])
    if "_order" not in known or known["_order"].bindings is not bindings:
        ordered = sorted(bindings, key=bound_at, reverse=True)[::-1]
        scopes, statements = {*map(binding_scope, bindings)}, {*map(parent, bindings)}
        known["_order"] = _Order(bindings, ordered, [*map(bound_at, ordered)], scopes, statements)
    order: _Order = known["_order"]
    return order


def assigned_expressions(use: ast.Name) -> list[ast.expr]:
    """The right-hand sides that a local variable can hold here; empty unless all are plain assignments."""
    bindings = local_bindings(use)
    statements = [parent(binding) for binding in reaching(use, bindings)] if bindings else []
    plain = [
        statement.value
        for statement in statements
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.NamedExpr)
    ]
    return [value for value in plain if value] if len(plain) == len(statements) else []


def bound_at(binding: ast.AST) -> tuple[int, int]:
    """Where the name has its new value: after the right-hand side, not where the name is written."""
    for _, above in ancestors(binding):
        if isinstance(above, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.NamedExpr):
            return end(above)
        if isinstance(above, ast.For | ast.AsyncFor) and isinstance(binding, ast.Name):
            return end(above.iter)
        if not isinstance(above, ast.Tuple | ast.List | ast.Starred):
            break
    return start(binding)


def block_of(statement: ast.AST) -> list[ast.stmt]:
    above = parent(statement)
    if above is None:
        return chunk_of(statement).statements
    if isinstance(above, ast.stmt):
        return next((block for block in blocks(above) if statement in block), [])
    return getattr(above, "body", [])


def _always_runs_before(binding: ast.AST, use: ast.AST, path: dict[ast.AST, ast.AST]) -> bool:
    if isinstance(binding, ast.ExceptHandler):
        return binding in path
    statement = statement_of(binding)
    if isinstance(binding, ast.arg):
        return True
    if isinstance(statement, ast.For | ast.AsyncFor):
        return path.get(statement) in statement.body
    if isinstance(statement, ast.AugAssign | ast.Match) or isinstance(parent(binding), ast.NamedExpr):
        return False
    if isinstance(statement, ast.AnnAssign) and statement.value is None:
        return False
    while isinstance(above := parent(statement), ast.With | ast.AsyncWith) and above not in path:
        statement = above
    return above is None or (above in path and path[above] in block_of(statement))


def _fork_before(binding: ast.AST, path: dict[ast.AST, ast.AST]) -> ast.stmt | None:
    """The `if` or `try` around the binding that has always run when the use runs."""
    for child, above in ancestors(binding):
        if above in path:
            return child if isinstance(child, ast.If | ast.Try) and path[above] in block_of(child) else None
    return None


def _always_assigns(block: list[ast.stmt], assignments: set[ast.AST | None]) -> bool:
    """Whether every way to the end of the block passes one of the assignments."""
    for statement in block:
        if isinstance(statement, ast.If):
            ways = [statement.body, statement.orelse]
        elif isinstance(statement, ast.Try):
            ways = [statement.body + statement.orelse, *(handler.body for handler in statement.handlers)]
        elif isinstance(statement, ast.Assign) and statement in assignments:
            return True
        else:
            continue
        if all(_always_assigns(way, assignments) for way in ways):
            return True
    return leaves(block)


def _cut_off(binding: ast.AST, path: dict[ast.AST, ast.AST]) -> bool:
    """Whether the binding is in a branch that the use is not in, and that cannot lead to it."""
    for child, above in ancestors(binding):
        if isinstance(above, DefinitionNode):
            break
        if not isinstance(child, ast.stmt):
            continue
        block = block_of(child)
        if above in path:
            return isinstance(above, ast.If) and path[above] not in block
        caught = isinstance(above, ast.Try) or any(isinstance(node, ast.Try) for _, node in ancestors(above))
        if leaves(block) and isinstance(block[-1], ast.Return | ast.Raise) and not caught:
            return True
    return False
