"""What an expression may evaluate to.

Every question carries fuel, and each step into another function or assignment burns some. An answer
depends on the expression and the fuel alone, never on what was asked before, so cycles end, and a lazy
question gets the same answer as it would in a walk of the whole program.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from copy import copy
from typing import TYPE_CHECKING

from blastradius.semantic.classes import Classes
from blastradius.semantic.inference import assignments, attributes, calls, containers, narrowing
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
from blastradius.syntax.nodes import Comprehension, DefinitionNode, start
from blastradius.syntax.scopes import bound_at, local_binders, reaching
from blastradius.syntax.symbols import Binding, Symbol

if TYPE_CHECKING:
    from blastradius.semantic.files import Files
    from blastradius.semantic.fixtures import Fixtures

FUEL = 7
_FUEL_FOR_BASES = 2
_LITERALS = (ast.List, ast.Tuple, ast.Set, ast.Dict, ast.JoinedStr, ast.Lambda, Comprehension)


class Inference:
    def __init__(
        self, files: Files, names: Names, fixtures: Fixtures, passed: Callable[[ast.arg, int], Values]
    ) -> None:
        self.files = files
        self.names = names
        self.fixtures = fixtures
        self.classes = Classes(files, lambda node: self.plain.evaluate(node, _FUEL_FOR_BASES))
        self._passed = passed
        self._answers: dict[tuple[object, ...], Values] = {}
        self._referents: dict[ast.AST, Referents] = {}
        # The same questions without asking any function's callers, which is the costly step.
        self.plain: Inference = copy(self)
        self.plain._passed, self.plain._answers, self.plain.plain = lambda *_: ANYTHING, {}, self.plain

    def values(self, node: ast.expr, fuel: int = FUEL) -> Values:
        """Like `evaluate`, with what callers pass in place of each parameter."""
        return self.settle(self.evaluate(node, fuel), fuel)

    def evaluate(self, node: ast.expr, fuel: int) -> Values:
        if fuel < 0:
            return ANYTHING
        key = node, fuel
        if key not in self._answers:
            self._answers[key] = self._evaluate(node, fuel) or ANYTHING
        return self._answers[key]

    def settle(self, values: Values, fuel: int) -> Values:
        if not any(type(value) is Parameter for value in values):
            return values
        return union(
            self.once(self._passed, it.node, fuel) if isinstance(it, Parameter) else (it,) for it in values
        )

    def attribute(self, value: Value, name: str, fuel: int) -> Values:
        return self.once(attributes.attribute, self, value, name, fuel)

    def returns(self, function: Symbol, fuel: int) -> Values:
        """What a function returns, in terms of its own parameters and `self`."""
        return self.once(calls.returned, self, function, fuel)

    def once(self, question: Callable[..., Values], *arguments: object) -> Values:
        """A remembered answer. The last argument is the fuel."""
        key = question, *arguments
        if key not in self._answers:
            fuel = arguments[-1]
            self._answers[key] = question(*arguments) if isinstance(fuel, int) and fuel >= 0 else ANYTHING
        return self._answers[key]

    def referents(self, node: ast.Name) -> Referents:
        """The definitions that a name stands for. Empty for a plain local variable."""
        if node not in self._referents:
            if binders := local_binders(node):
                found = [it for binder in reaching(node, binders) for it in self.named_by(binder)]
                self._referents[node] = tuple(found)
            else:
                self._referents[node] = self._outside_functions(node)
        return self._referents[node]

    def named_by(self, binder: ast.AST) -> Referents:
        """What a `def`, `class` or import binds."""
        statement = parent(binder)
        if isinstance(binder, ast.alias) and isinstance(statement, ast.Import | ast.ImportFrom):
            return self.names.imported(imported(statement, binder)[1], module_of(binder).path)
        return tuple(live_bindings(defined_by(binder))[-1:]) if isinstance(binder, DefinitionNode) else ()

    def of_referents(self, referents: Referents, fuel: int) -> Values:
        return union([self.of_referent(referent, fuel) for referent in referents]) or ANYTHING

    def of_referent(self, referent: Referent, fuel: int) -> Values:
        if not isinstance(referent, Binding):
            return (referent,)
        if referent.kind == "function":
            return (Function(referent.symbol),)
        if referent.kind == "class":
            return (ClassValue(referent.symbol),)
        node = referent.node if fuel > 0 else None
        return self.once(assignments.bound_value, self, node, fuel - 1) if node else ANYTHING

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

    def _evaluate(self, node: ast.expr, fuel: int) -> Values:
        if isinstance(node, ast.Name):
            return narrowing.narrowed(self, node, fuel) or self._name(node, fuel)
        if isinstance(node, ast.Attribute):
            return narrowing.narrowed(self, node, fuel) or union(
                [self.attribute(value, node.attr, fuel) for value in self.values(node.value, fuel)]
            )
        if isinstance(node, ast.Call):
            return union([calls.result(self, it, node, fuel) for it in self.values(node.func, fuel)])
        if isinstance(node, ast.Constant):
            return (NONE,) if node.value is None else (Literal(node),)
        if isinstance(node, _LITERALS):
            return (Literal(node),)
        if isinstance(node, ast.Subscript):
            return containers.item(self, self.values(node.value, fuel), node.slice, fuel)
        if isinstance(node, ast.Await | ast.NamedExpr):
            return self.evaluate(node.value, fuel)
        if isinstance(node, ast.IfExp):
            return union([self.evaluate(node.body, fuel), self.evaluate(node.orelse, fuel)])
        if isinstance(node, ast.BoolOp):
            options = node.values if isinstance(node.op, ast.Or) else node.values[-1:]
            return union([self.evaluate(option, fuel) for option in options])
        if isinstance(node, ast.BinOp):
            return calls.operated(self, node, fuel)
        return (External("builtins.bool()"),) if isinstance(node, ast.Compare) else ANYTHING

    def _name(self, node: ast.Name, fuel: int) -> Values:
        binders = local_binders(node)
        if not binders:
            return self.of_referents(self.referents(node), fuel)
        # Only a step to a later place in the text can close a cycle.
        found = union(
            self.once(assignments.bound_value, self, binder, fuel - (bound_at(binder) > start(node)))
            for binder in reaching(node, binders)
        )
        if len(binders) > 1 and not is_informative(found):
            return union([assignments.declared(self, binder, fuel) for binder in binders]) or found
        return found
