"""What an expression may evaluate to.

Every question carries a depth, and each step into another function or assignment lowers it. An answer
depends on the expression and the depth alone, never on what was asked before, so cycles end, and a lazy
question gets the same answer as it would in a walk of the whole program.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from copy import copy
from typing import TYPE_CHECKING, Any, TypeVar

from blastradius.semantic.classes import Classes
from blastradius.semantic.inference import assignments, attributes, calls, containers, libraries, narrowing
from blastradius.semantic.inference.exclusion import without_excluded
from blastradius.semantic.inference.values import (
    ANYTHING,
    NONE,
    UNKNOWN,
    ClassValue,
    External,
    Function,
    Literal,
    Parameter,
    Value,
    Values,
    is_informative,
    union,
)
from blastradius.semantic.names import Names, Referent, Referents, live_bindings
from blastradius.syntax.ancestry import defined_by, module_of, parent, scope_of, symbol_of
from blastradius.syntax.facts.extraction import imported
from blastradius.syntax.flow import reaching
from blastradius.syntax.flow_graph import FlowGraph
from blastradius.syntax.nodes import Comprehension, DefinitionNode, start
from blastradius.syntax.scopes import bound_at, local_bindings
from blastradius.syntax.symbols import Binding, Symbol

if TYPE_CHECKING:
    from blastradius.semantic.files import Files
    from blastradius.semantic.fixtures import Fixtures

T = TypeVar("T")

FULL_DEPTH = 7
_DEPTH_FOR_BASES = 2
_LITERALS = (ast.List, ast.Tuple, ast.Set, ast.Dict, ast.JoinedStr, ast.Lambda, Comprehension)


class Inference:
    def __init__(
        self, files: Files, names: Names, fixtures: Fixtures, passed: Callable[[ast.arg, int], Values]
    ) -> None:
        self.files = files
        self.names = names
        self.fixtures = fixtures
        self.classes = Classes(files, lambda node: self.plain.evaluate(node, _DEPTH_FOR_BASES))
        self._passed = passed
        self._answers: dict[tuple[object, ...], Values] = {}
        self._referents: dict[ast.AST, Referents] = {}
        # For `dead_ends.flow_in`.
        self.flows: dict[FlowGraph, FlowGraph] = {}
        self._tables: dict[Callable[[Inference], object], Any] = {}
        # The same questions without asking any function's callers, which is the costly step.
        self.plain: Inference = copy(self)
        self.plain._passed, self.plain._answers, self.plain.plain = lambda *_: ANYTHING, {}, self.plain

    def values(self, node: ast.expr, depth: int = FULL_DEPTH) -> Values:
        """Like `evaluate`, with what callers pass in place of each parameter."""
        found = self.evaluate(node, depth)
        settled = self.settle(found, depth)
        return found if settled is found else without_excluded(self, node, settled, depth)

    def evaluate(self, node: ast.expr, depth: int) -> Values:
        if depth < 0:
            return ANYTHING
        key = node, depth
        if key not in self._answers:
            self._answers[key] = self._evaluate(node, depth) or ANYTHING
        return self._answers[key]

    def settle(self, values: Values, depth: int) -> Values:
        if not any(type(value) is Parameter for value in values):
            return values
        return union(
            self.once(self._passed, value.node, depth) if isinstance(value, Parameter) else (value,)
            for value in values
        )

    def attribute(self, value: Value, name: str, depth: int) -> Values:
        return self.once(attributes.attribute, self, value, name, depth)

    def returns(self, function: Symbol, depth: int) -> Values:
        """What a function returns, in terms of its own parameters and `self`."""
        return self.once(calls.returned, self, function, depth)

    def once(self, question: Callable[..., Values], *arguments: object) -> Values:
        """A remembered answer. The last argument is the depth."""
        key = question, *arguments
        if key not in self._answers:
            depth = arguments[-1]
            self._answers[key] = question(*arguments) if isinstance(depth, int) and depth >= 0 else ANYTHING
        return self._answers[key]

    def shared(self, kind: Callable[[Inference], T]) -> T:
        """The revision's one object of this class, in which searches keep what holds for any target."""
        if kind not in self._tables:
            self._tables[kind] = kind(self)
        table: T = self._tables[kind]
        return table

    def referents(self, node: ast.Name) -> Referents:
        """The definitions that a name stands for. Empty for a plain local variable."""
        if node not in self._referents:
            if local_bindings(node):
                found = [value for binding in reaching(node) for value in self.named_by(binding)]
                self._referents[node] = tuple(found)
            else:
                self._referents[node] = self._outside_functions(node)
        return self._referents[node]

    def named_by(self, binding: ast.AST) -> Referents:
        """What a `def`, `class` or import binds."""
        statement = parent(binding)
        if isinstance(binding, ast.alias) and isinstance(statement, ast.Import | ast.ImportFrom):
            return self.names.imported(imported(statement, binding)[1], module_of(binding).path)
        return tuple(live_bindings(defined_by(binding))[-1:]) if isinstance(binding, DefinitionNode) else ()

    def of_referents(self, referents: Referents, depth: int) -> Values:
        return union([self.of_referent(referent, depth) for referent in referents]) or ANYTHING

    def of_referent(self, referent: Referent, depth: int) -> Values:
        if isinstance(referent, External) and referent.name == "flask_login.current_user" and depth > 0:
            return self.once(libraries.current_user, self, depth - 1) or (referent,)
        if not isinstance(referent, Binding):
            return (referent,)
        if referent.kind == "function":
            return (Function(referent.symbol),)
        if referent.kind == "class":
            return (ClassValue(referent.symbol),)
        node = referent.node if depth > 0 else None
        return self.once(assignments.bound_value, self, node, depth - 1) if node else ANYTHING

    def _outside_functions(self, node: ast.Name) -> Referents:
        if module_of(node).outline.is_type_parameter(node.id, node.lineno):
            return (UNKNOWN,)
        scope, around = scope_of(node), symbol_of(node)
        runs_at_once = around.kind != "function" and not isinstance(scope, ast.Lambda)
        line = node.lineno if runs_at_once else None
        member = around.member(node.id) if around.kind == "class" and runs_at_once else None
        if member and (found := self.names.follow(member, line)):
            return found
        return self.names.global_name(module_of(node), node.id, None if around.is_local else line)

    def _evaluate(self, node: ast.expr, depth: int) -> Values:
        if isinstance(node, ast.Name | ast.Attribute):
            found = narrowing.narrowed(self, node, depth) or narrowing.without_ruled_out(
                self,
                node,
                self._name(node, depth) if isinstance(node, ast.Name) else self._attribute(node, depth),
            )
            return without_excluded(self, node, found, depth)
        if isinstance(node, ast.Call):
            callees = self.values(node.func, depth)
            if not is_informative(callees):
                callees = libraries.presumed_callees(self, node, depth) or callees
            if any(
                isinstance(value, Function) and attributes.queues(node, value.symbol) for value in callees
            ):
                return (attributes.QUEUED_JOB,)
            return union([calls.result(self, value, node, depth) for value in callees])
        if isinstance(node, ast.Constant):
            return (NONE,) if node.value is None else (Literal(node),)
        if isinstance(node, _LITERALS):
            return (Literal(node),)
        if isinstance(node, ast.Subscript):
            return containers.item(self, self.values(node.value, depth), node.slice, depth)
        if isinstance(node, ast.Await | ast.NamedExpr):
            return self.evaluate(node.value, depth)
        if isinstance(node, ast.IfExp):
            return union([self.evaluate(node.body, depth), self.evaluate(node.orelse, depth)])
        if isinstance(node, ast.BoolOp):
            earlier = node.values[:-1] if isinstance(node.op, ast.Or) else []
            true = narrowing.without_none(union([self.evaluate(option, depth) for option in earlier]))
            return union([true, self.evaluate(node.values[-1], depth)])
        if isinstance(node, ast.BinOp):
            return calls.operated(self, node, depth)
        if isinstance(node, ast.Compare) or (isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)):
            return (External("builtins.bool()"),)
        is_signed = isinstance(node, ast.UnaryOp) and isinstance(node.operand, ast.Constant)
        return (External("builtins.float()"),) if is_signed else ANYTHING

    def _attribute(self, node: ast.Attribute, depth: int) -> Values:
        return union([self.attribute(value, node.attr, depth) for value in self.values(node.value, depth)])

    def _name(self, node: ast.Name, depth: int) -> Values:
        bindings = local_bindings(node)
        if not bindings:
            return self.of_referents(self.referents(node), depth)
        # Only a step to a later place in the text can close a cycle.
        found = union(
            self.once(assignments.bound_value, self, binding, depth - (bound_at(binding) > start(node)))
            for binding in reaching(node)
        )
        if len(bindings) > 1 and not is_informative(found):
            return union([assignments.declared(self, binding, depth) for binding in bindings]) or found
        return found
