"""Which function, lambda or comprehension a name belongs to, and what binds it there."""

import ast

from blastradius.syntax.ancestry import ancestors, chunk_of, parent, scope_of
from blastradius.syntax.nodes import Comprehension, blocks, end, start


def binds(node: ast.AST, name: str) -> bool:
    """Whether a node that spells the name gives it a value."""
    if isinstance(node, ast.Name):
        return isinstance(node.ctx, ast.Store)
    if isinstance(node, ast.alias):
        return (node.asname or node.name.partition(".")[0]) == name
    return not isinstance(node, ast.Attribute | ast.Global | ast.Nonlocal)


def binding_scope(binding: ast.AST) -> ast.AST | None:
    """The scope that gets the name: `:=` binds outside its comprehension."""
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
    """The list of statements that the statement is one of."""
    above = parent(statement)
    if above is None:
        return chunk_of(statement).statements
    if isinstance(above, ast.stmt):
        return next((block for block in blocks(above) if statement in block), [])
    return getattr(above, "body", [])
