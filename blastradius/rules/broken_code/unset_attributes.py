"""A constructor, or a method that it calls, reads an attribute that the constructor sets only later."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.frameworks.members import assigned_on
from blastradius.rules.shared.evidence import Evidence
from blastradius.semantic.expected_errors import expects_missing
from blastradius.semantic.inference.attributes import stores_of
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import call_of, nodes_in, parent, scope_of, symbol_of
from blastradius.syntax.flow import (
    UNBOUND,
    bindings_at,
    bindings_of,
    conditions_at,
    contradicting,
    flow_around,
)
from blastradius.syntax.nodes import dotted, start
from blastradius.syntax.symbols import Module, Symbol

_CALLS_DOWN = 3


class _EarlyRead(NamedTuple):
    # In the constructor: the read itself, or the method through which it happens.
    node: ast.Attribute
    name: str
    reader: Symbol
    is_sure: bool


def early_attribute_reads(patch: Patch, module: Module) -> Iterator[Evidence]:
    """For the classes of the file in which the patch changes a method."""
    changed = [change.head for change in patch.changes if change.head and change.head.module is module]
    for cls in dict.fromkeys(
        symbol.owner for symbol in changed if symbol.owner and symbol.kind == "function"
    ):
        reads = {read.name: read for read in reversed([*_early_reads(patch.head, cls)])}
        before = patch.counterpart(cls) if reads else None
        old = {read.name for read in _early_reads(patch.base, before)} if before else set()
        for read in (read for name, read in reads.items() if name not in old):
            through = "" if read.reader is symbol_of(read.node) else f" by {read.reader.name}()"
            message = f"self.{read.name} is read here{through} before __init__ has set it"
            yield Evidence(
                read.node, message, symbol_of(read.node), at_most="error" if read.is_sure else "warning"
            )


def _early_reads(program: Program, cls: Symbol) -> Iterator[_EarlyRead]:
    constructor, classes = cls.member("__init__"), program.classes
    if not constructor or not constructor.function or classes.outside_bases(cls) or cls.decorators:
        return
    lineage = classes.lineage(cls)
    if any(classes.lookup(cls, hook) for hook in ("__getattr__", "__new__")) or classes.metaclass(cls):
        return
    pending = {
        name
        for name, lines in cls.stores.items()
        if any(constructor.line <= line <= constructor.end_line for line in lines)
        and not classes.lookup(cls, name)
        and not any(name in base.stores for base in lineage[1:])
    }
    names = [
        name
        for name in nodes_in(constructor, ast.Name)
        if name.id in ("setattr", "vars", "super")
        or (name.id == "self" and getattr(parent(name), "attr", "__dict__") == "__dict__")
    ]
    for node in _own_attributes(constructor):
        earlier = [name for name in names if start(name) < start(node)]
        if any(
            name.id in ("setattr", "vars") or getattr(parent(name), "attr", "") == "__dict__"
            for name in earlier
        ):
            return
        if any(name.id == "super" for name in earlier):
            pending -= _set_by_methods(cls, pending)  # the base's constructor may have called them
        has_escaped = any(
            name.id == "self" and not isinstance(parent(name), ast.Attribute) for name in earlier
        )
        for read, is_direct in _reads_through(program, cls, node, pending, _CALLS_DOWN):
            found = bindings_of(
                ("self", f".{read.attr}"), flow_around(node).point_at(node), contradicting(node)
            )
            is_unset = any(isinstance(binding, ast.arg) for binding in found) and UNBOUND not in found
            if (
                is_unset
                and not expects_missing(program, read, read.attr)
                and not expects_missing(program, node, read.attr)
                and _is_set_later(cls, read.attr, node)
                and not (has_escaped and _is_set_from_outside(program, read.attr))
            ):
                yield _EarlyRead(
                    node,
                    read.attr,
                    symbol_of(read),
                    is_direct
                    and not has_escaped
                    and len(found) == 1
                    and not _may_be_preset(program, cls, read.attr),
                )


def _own_attributes(method: Symbol) -> list[ast.Attribute]:
    """Each `self.name` that the method's own run evaluates."""
    return [
        node
        for node in nodes_in(method, ast.Attribute)
        if dotted(node.value) == "self"
        and scope_of(node) is method.node
        and (isinstance(node.ctx, ast.Load) or isinstance(parent(node), ast.AugAssign))
    ]


def _reads_through(
    program: Program, cls: Symbol, node: ast.Attribute, pending: set[str], depth: int
) -> Iterator[tuple[ast.Attribute, bool]]:
    """The pending attributes that evaluating the node reads. What a method sets is no longer pending."""
    if node.attr in pending:
        yield node, depth == _CALLS_DOWN
    method = program.classes.lookup(cls, node.attr)
    if not method or not method.function or not (call_of(node) or method.is_property):
        return
    if not depth:
        pending -= _set_by_methods(cls, pending)
        return
    pending -= {
        store.attr
        for store in nodes_in(method, ast.Attribute)
        if isinstance(store.ctx, ast.Store) and not isinstance(parent(store), ast.AugAssign)
    }
    if not isinstance(method.node, ast.AsyncFunctionDef) and not nodes_in(method, ast.Yield, ast.YieldFrom):
        for inner in _own_attributes(method):
            # A read behind a test of the object's own state is how methods cope with an unfinished one.
            if (
                not any(dotted(part) == "self" for test, _ in conditions_at(inner) for part in ast.walk(test))
                or inner.attr not in pending
            ):
                yield from _reads_through(program, cls, inner, pending, depth - 1)


def _set_by_methods(cls: Symbol, names: set[str]) -> set[str]:
    return {
        name for name in names if any(symbol_of(store).name != "__init__" for store in stores_of(cls, name))
    }


def _is_set_from_outside(program: Program, name: str) -> bool:
    return any(
        dotted(receiver) != "self" and not program.is_test(symbol_of(receiver))
        for receiver in assigned_on(program, name)
    )


def _is_set_later(cls: Symbol, name: str, node: ast.AST) -> bool:
    """`self.size = self.size or 1` does not count: it shows that something else supplies the attribute."""
    stores = stores_of(cls, name)
    values = [statement.value for store in stores if isinstance(statement := parent(store), ast.Assign)]
    reads = [part for value in values for part in ast.walk(value) if isinstance(part, ast.Attribute)]
    if any(
        dotted(read) == f"self.{name}" and any(isinstance(one, ast.arg) for one in bindings_at(read))
        for read in reads
    ):
        return False
    return any(symbol_of(store) is not symbol_of(node) or store.lineno >= start(node)[0] for store in stores)


def _may_be_preset(program: Program, cls: Symbol, name: str) -> bool:
    """A base's constructor may set anything by name, and a subclass may set it before it calls this one."""
    return len(program.classes.lineage(cls)) > 1 or any(
        name in subclass.stores or subclass.member(name) for subclass in program.classes.subclasses(cls)
    )
