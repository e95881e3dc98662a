"""The places where code empties, refreshes or fills a cache."""

import ast

from blastradius.rules.side_effects.emissions import Signal, kinds_of
from blastradius.semantic.constants import HOLE, text
from blastradius.semantic.definitions import is_one_of
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import call_of, module_of, parent, symbol_of
from blastradius.syntax.flow import conditions_at
from blastradius.syntax.nodes import dotted, is_none, last_name, string_of, unsubscripted
from blastradius.syntax.qualified import real_name
from blastradius.syntax.scopes import local_bindings
from blastradius.syntax.vocabulary import CACHE_WORDS, has_word

_FORGET = frozenset(
    "delete adelete hdel unlink pop clear invalidate evict expire remove discard purge "
    "flush bust invalidates reset drop forget".split()
)
_FORGET_ANYWHERE = frozenset(("cache_clear", "delete_memoized", "cache_invalidate"))
_REFRESH = frozenset("set aset setex set_many update put incr hset".split())
_FILL_IF_ABSENT = frozenset("get_or_set aget_or_set setdefault add aadd setnx".split())


def invalidation_at(program: Program, node: ast.AST) -> Signal | None:
    """For a call's name or attribute, a `del`, or an assignment that empties a cache."""
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Del) and _is_cache(program, node.value):
        return Signal(real_name(node.value), node, _key(program, node.slice))
    if not isinstance(node, ast.Name | ast.Attribute):
        return None
    name, call, receiver = real_name(node), call_of(node), getattr(node, "value", None)
    if call is None:
        is_kept = _is_emptied(node) and (has_word(name, CACHE_WORDS) or _is_computed_once(program, node))
        return Signal(name, node) if is_kept else None
    if dotted(node).endswith(".__dict__.pop") and call.args and (attribute := string_of(call.args[0])):
        return Signal(attribute, call)
    key = _key(program, call.args[0]) if call.args else ""
    if name in _FORGET_ANYWHERE or is_one_of(program, call, "cache_calls"):
        return Signal(real_name(receiver) or name, call, key)
    words = name.lower().split("_")
    if _FORGET.isdisjoint(words):
        return None
    if receiver and _is_cache(program, receiver):
        return Signal(real_name(receiver), call, key)
    return Signal(name, call, key) if "invalidate" in words or has_word(name, CACHE_WORDS) else None


def refresh_at(program: Program, node: ast.AST) -> Signal | None:
    """An invalidation, or a write of the new value into the cache."""
    receiver = node.value if isinstance(node, ast.Subscript | ast.Attribute) else None
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store) and _is_cache(program, node.value):
        return Signal(real_name(receiver), node, _key(program, node.slice))
    if receiver and real_name(node) in _REFRESH and (call := call_of(node)) and _is_cache(program, receiver):
        return Signal(real_name(receiver), call, _key(program, call.args[0]) if call.args else "")
    return invalidation_at(program, node)


def fill_at(program: Program, node: ast.AST) -> Signal | None:
    """Like `refresh_at`, and also a write that leaves an existing entry alone."""
    if isinstance(node, ast.Attribute) and node.attr in _FILL_IF_ABSENT and (call := call_of(node)):
        if call.args and _is_cache(program, node.value):
            return Signal(real_name(node.value), call, _key(program, call.args[0]))
    return refresh_at(program, node)


def _is_cache(program: Program, node: ast.expr) -> bool:
    inner = unsubscripted(node)
    return any(has_word(kind, CACHE_WORDS) for kind in kinds_of(program, inner))


def _is_emptied(node: ast.AST) -> bool:
    statement = parent(node)
    if isinstance(getattr(node, "ctx", None), ast.Del):
        return True
    is_local = isinstance(node, ast.Name) and bool(local_bindings(node))
    if not isinstance(statement, ast.Assign) or is_local or symbol_of(node).is_special:
        return False
    value = statement.value
    return node in statement.targets and (is_none(value) or (isinstance(value, ast.Dict) and not value.keys))


def _is_computed_once(program: Program, node: ast.Name | ast.Attribute) -> bool:
    """A cached property, or what some function computes while it is None and then returns."""
    if any("cached" in name for symbol in program.named(node, 1) for name in symbol.decorators):
        return True
    same = [
        mention for mention in module_of(node).mentions(last_name(node)) if dotted(mention) == dotted(node)
    ]
    returning = {symbol_of(inner) for inner in same if isinstance(parent(inner), ast.Return)}
    return any(
        isinstance(test, ast.Compare) and dotted(test.left) == dotted(node) and is_none(test.comparators[0])
        for inner in same
        if isinstance(parent(inner), ast.Assign) and symbol_of(inner) in returning and not _is_emptied(inner)
        for test, _ in conditions_at(inner)
    )


def _key(program: Program, node: ast.expr) -> str:
    return text(program, node).replace(HOLE, "")
