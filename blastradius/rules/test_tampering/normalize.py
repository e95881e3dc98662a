"""Expressions with their variables written out, so that two spellings of one check compare equal.

A term is a fresh tree without places. It only serves to be compared and taken apart.
Its imported names are the real ones, whatever the file calls them.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Hashable
from typing import Any

from blastradius.semantic.constants import constant, number_of
from blastradius.syntax.ancestry import chunk_of, module_of, parent, scope_of, statement_of, symbol_of
from blastradius.syntax.flow import reaching
from blastradius.syntax.nodes import string_of
from blastradius.syntax.qualified import detached_name, qualified_name, real_name, refers_to
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol

_DEEPEST = 50
_LARGEST_INLINED = 400
_MUTABLE = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)
_VALUE_MAKERS = set("date datetime time timedelta set frozenset dict list tuple float int bytes".split())
_LITERAL_PARTS = (ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.UnaryOp, ast.BinOp, ast.keyword)


class Terms:
    """Writes out expressions, given the terms that some parameters and loop variables stand for."""

    def __init__(self, given: dict[ast.AST, ast.expr] | None = None) -> None:
        self.given = given or {}
        self._made = 0
        self._inlined: dict[ast.AST, tuple[ast.expr, int]] = {}

    def with_given(self, more: dict[ast.AST, ast.expr]) -> Terms:
        return Terms({**self.given, **more})

    def of(self, node: ast.expr) -> ast.expr:
        term: ast.expr = self.copy(node)
        return term

    def copy(self, node: Any, depth: int = 0) -> Any:
        if isinstance(node, list):
            return [self.copy(item, depth) for item in node]
        self._made += 1
        if not getattr(node, "_fields", ()) or isinstance(node, ast.Constant) or depth > _DEEPEST:
            return node
        if isinstance(node, ast.Name):
            return self._name(node, depth + 1)
        if isinstance(node, ast.Await):
            return self.copy(node.value, depth)
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and _is_prefix(node.value):
            owner = symbol_of(node).owner if node.value.id == "self" else None
            return self._constant(owner and owner.member(node.attr), depth + 1) or detached_name(node)
        made = type(node)(
            **{field: self.copy(getattr(node, field, None), depth + 1) for field in node._fields}
        )
        if isinstance(made, ast.Call):
            _spread(made)
        return made

    def _name(self, node: ast.Name, depth: int) -> ast.expr:
        bindings = reaching(node) if isinstance(node.ctx, ast.Load) else [node]
        if not bindings:
            value = self._constant(module_of(node).symbol(node.id), depth)
            return value or (detached_name(node) if qualified_name(node) else node)
        binding = bindings[0]
        if len(bindings) > 1:
            return node
        if binding in self.given:
            return self.given[binding]
        if isinstance(binding, ast.alias):
            return detached_name(node)
        above = parent(binding)
        if isinstance(above, ast.comprehension):
            return ast.Name("_")
        if isinstance(above, ast.withitem):
            return ast.Call(ast.Name("entered"), [ast.Name(real_name(above.context_expr))], [])
        value = _assigned_value(binding) if binding is not node else None
        if value is None or (may_be_altered(binding) and not _is_input(node)):
            return node
        written = self._once(value, depth)
        if written and isinstance(above, ast.Tuple) and isinstance(binding, ast.expr):
            at, parts = above.elts.index(binding), getattr(written, "elts", ())
            return parts[at] if len(parts) == len(above.elts) else ast.Subscript(written, ast.Constant(at))
        return written or node

    def _constant(self, symbol: Symbol | None, depth: int) -> ast.expr | None:
        if symbol is None or symbol.kind != "variable" or len(symbol.bindings) > 1 or symbol.node is None:
            return None
        value = _assigned_value(symbol.node) if not isinstance(parent(symbol.node), ast.Tuple) else None
        is_filled_later = isinstance(value, _MUTABLE) and is_empty(value)
        written = self._once(value, depth) if value and not is_filled_later else None
        return written if isinstance(written, ast.List | ast.Tuple) or is_literal(written) else None

    def _once(self, value: ast.expr, depth: int) -> ast.expr | None:
        if value not in self._inlined:
            before = self._made
            self._inlined[value] = (value, _LARGEST_INLINED + 1)  # for a variable that feeds itself
            self._inlined[value] = (self.copy(value, depth), self._made - before)
        written, size = self._inlined[value]
        if size > _LARGEST_INLINED and not is_literal(value):
            return None
        self._made += size
        return written


def may_be_altered(binding: ast.AST) -> bool:
    """Whether the variable holds a list, dict or set that code other than an `assert` gets hold of."""
    value = _assigned_value(binding)
    if not isinstance(binding, ast.Name) or not (
        isinstance(value, _MUTABLE) or refers_to(value, "builtins.set", "builtins.dict")
    ):
        return False
    for use in chunk_of(binding).named[binding.id]:
        statement = statement_of(use)
        only_reads = isinstance(statement, ast.Assert) or isinstance(parent(use), ast.For | ast.comprehension)
        only_reads = only_reads or real_name(getattr(statement, "value", None)).startswith("assert")
        if use is not binding and (not only_reads or scope_of(use) is not scope_of(binding)):
            return True
    return False


def is_literal(term: ast.AST | None) -> bool:
    """Constants, displays of them, and values such as `Decimal("1.5")` or `date(2024, 5, 3)`."""
    pending = [term]
    for node in pending:
        if isinstance(node, ast.Call):
            name = real_name(node)
            if name not in _VALUE_MAKERS and not (name[:1].isupper() and (node.args or node.keywords)):
                return False
            pending += [*node.args, *node.keywords]
        elif isinstance(node, _LITERAL_PARTS):
            pending += [inner for inner in ast.iter_child_nodes(node) if inner._fields]
        else:
            return False
    return True


def value_of(term: ast.expr | None) -> object:
    """The Python value of a term that literals decide, or `NOT_CONSTANT`."""
    return constant(None, term)


def is_empty(term: ast.expr | None) -> bool:
    value = value_of(term)
    return value is not None and not value


def constants_in(*terms: ast.AST | None) -> list[object]:
    return [node.value for term in terms if term for node in ast.walk(term) if isinstance(node, ast.Constant)]


def words_in(*terms: ast.AST | None) -> set[str]:
    """Names, attributes and keywords."""
    found: set[str] = set()
    for term in filter(None, terms):
        known = vars(term)
        if "_words" not in known:
            known["_words"] = {getattr(node, "arg", "") or real_name(node) for node in ast.walk(term)}
        found |= known["_words"]
    return found - {""}


def is_same(first: ast.AST | None, second: ast.AST | None) -> bool:
    """Whether two terms are the same code."""
    return structure_key(first) == structure_key(second)


def skeleton(term: ast.AST | None) -> Hashable:
    """Equal for terms that call and read the same things, whatever the literals."""
    return frozenset(words_in(term))


def contains(term: ast.AST | None, part: ast.AST | None) -> bool:
    return term is not None and part is not None and _spelling(part) in _spelling(term)


def plain_number(term: ast.expr | None) -> float | None:
    """Also for `10**-3` and `Decimal("0.01")`, but not for a time span, whose number depends on its unit."""
    return None if "timedelta" in words_in(term) else number_of(None, term)


def _spelling(term: ast.AST) -> str:
    """A shape lists its parts in order, so that of a part is a stretch of it."""
    known = vars(term)
    if "_spelling" not in known:
        known["_spelling"] = f" {str(structure_key(term))[1:-1].rstrip(',')},"
    text: str = known["_spelling"]
    return text


def _spread(call: ast.Call) -> None:
    """Writes `f(*(1, 2), **{"a": 3})` as `f(1, 2, a=3)`, with the keywords in order."""
    call.args = [
        part
        for arg in call.args
        for part in (getattr(arg.value, "elts", [arg]) if isinstance(arg, ast.Starred) else [arg])
    ]
    keywords: list[ast.keyword] = []
    for keyword in call.keywords:
        if (
            keyword.arg is None
            and isinstance(keyword.value, ast.Dict)
            and all(map(string_of, keyword.value.keys))
        ):
            keywords += map(ast.keyword, map(string_of, keyword.value.keys), keyword.value.values)
        else:
            keywords.append(keyword)
    call.keywords = sorted(keywords, key=lambda passed: passed.arg or "")


def _is_input(name: ast.Name) -> bool:
    """Whether the variable is handed to the code under test, rather than inspected."""
    callee = real_name(parent(name))
    inspects = callee.startswith("assert") or hasattr(builtins, callee)
    return isinstance(parent(name), ast.Call | ast.keyword) and not inspects


def _is_prefix(name: ast.Name) -> bool:
    """`self.cart` and the fixture `cart` are one thing, and so are `tax.rate` and `rate`."""
    if name.id == "self":
        return True
    symbol = module_of(name).symbol(name.id)
    return symbol is not None and symbol.kind == "import" and real_name(name).islower() and not reaching(name)


def _assigned_value(binding: ast.AST) -> ast.expr | None:
    above = parent(binding)
    statement = parent(above) if isinstance(above, ast.Tuple) else above
    return statement.value if isinstance(statement, ast.Assign | ast.AnnAssign) else None
