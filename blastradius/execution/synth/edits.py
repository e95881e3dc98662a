"""The places of a probe that can be varied or removed."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from blastradius.execution.synth.probes import Probe
from blastradius.syntax.nodes import DefinitionNode

Literal = bool | int | float | str | bytes | None

_LISTS = ("args", "keywords", "elts", "body")


class Slot(NamedTuple):
    parent: ast.AST
    field: str
    position: int | None
    node: Any

    @property
    def is_removable(self) -> bool:
        return self.position is not None and (self.field in _LISTS or isinstance(self.parent, ast.Dict))


def is_literal(node: ast.AST) -> bool:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return isinstance(node.operand, ast.Constant) and type(node.operand.value) in (int, float)
    return isinstance(node, ast.Constant) and isinstance(node.value, Literal)


def expression(source: str) -> ast.expr:
    return ast.parse(source, mode="eval").body


class Editor:
    """Each method returns a new probe and leaves this one as it is."""

    def __init__(self, probe: Probe) -> None:
        self.probe = probe
        self._tree = ast.parse(probe.code)
        last = self._tree.body[-1]
        assert isinstance(last, ast.Expr)
        self.call = last.value
        self.slots = [slot for slot in _slots(self._tree) if slot.node not in (last, self.call)]
        self.literals = [slot for slot in self.slots if is_literal(slot.node)]

    def replaced(self, slot: Slot, *nodes: ast.AST) -> Probe:
        """With the slot holding these nodes: none removes it, and several need a slot in a list."""
        before = dict(vars(slot.parent))
        if slot.position is None:
            setattr(slot.parent, slot.field, nodes[0])
        else:
            keys = ("keys",) if isinstance(slot.parent, ast.Dict) and len(nodes) != 1 else ()
            for field in (slot.field, *keys):
                items = before[field]
                new = nodes if field == slot.field else [items[slot.position]] * len(nodes)
                setattr(slot.parent, field, [*items[: slot.position], *new, *items[slot.position + 1 :]])
        try:
            return self._written()
        finally:
            vars(slot.parent).update(before)

    def with_keyword(self, name: str, source: str) -> Probe:
        if not isinstance(self.call, ast.Call):
            return self.probe
        before = self.call.keywords
        self.call.keywords = [
            *(keyword for keyword in before if keyword.arg != name),
            ast.keyword(name, expression(source)),
        ]
        try:
            return self._written()
        finally:
            self.call.keywords = before

    def without_keyword(self, name: str) -> Probe:
        passing = (
            slot for slot in self.slots if isinstance(slot.node, ast.keyword) and slot.node.arg == name
        )
        slot = next(passing, None)
        return Editor(self.replaced(slot)).without_keyword(name) if slot else self.probe

    def _written(self) -> Probe:
        *setup, _ = map(ast.unparse, self._tree.body)
        return replace(self.probe, call=ast.unparse(self.call), setup=tuple(setup), is_varied=True)


def _slots(parent: ast.AST) -> Iterator[Slot]:
    """Statements, arguments and operands, outermost first; no callee, key or assigned name."""
    for field, value in ast.iter_fields(parent):
        if field in ("keys", "targets", "target", "generators"):
            continue
        for position, node in enumerate(value) if isinstance(value, list) else [(None, value)]:
            if not isinstance(node, ast.expr | ast.stmt | ast.keyword):
                continue
            is_fixed = field == "func" or isinstance(parent, ast.Attribute) or isinstance(node, ast.Starred)
            if not is_fixed:
                yield Slot(parent, field, position, node)
            is_compound = isinstance(node, DefinitionNode | ast.For | ast.If | ast.With | ast.Try | ast.While)
            if not (is_literal(node) or is_compound or isinstance(node, ast.JoinedStr)):
                yield from _slots(node)
