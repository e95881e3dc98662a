"""What a `__getattr__` does when it is asked for one name, read from its source."""

from __future__ import annotations

import ast
from typing import NamedTuple

from blastradius.diff.dependencies.tables import keys_of
from blastradius.semantic.definitions import values_given
from blastradius.semantic.inference.calls import held_arguments
from blastradius.semantic.inference.values import Function, ModuleValue
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import module_of
from blastradius.syntax.nodes import dotted, outcome_of, targets_of
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.signatures import Arguments, Signature
from blastradius.syntax.symbols import Symbol

_UNKNOWN = object()
_ENTRY = object()  # what a table holds under a key: something true
_DEEPEST_CALL = 2
# What each variable holds: a string, None, one of the two markers, or the display of a table.
_Known = dict[str, object]


class Reply(NamedTuple):
    """Neither refused nor given where that hangs on something which cannot be read."""

    is_refused: bool
    is_given: bool
    # Whether the hook has a case for this very name.
    is_singled_out: bool
    warns: bool
    # The definition that it hands out, where it names one.
    returned: Symbol | None


@memoized
def hook_reply(program: Program, hook: Symbol | None, name: str) -> Reply | None:
    """For a module's or a class's `__getattr__`, which a factory may have made. None without a hook."""
    if hook is None:
        return None
    run = _Run(program, name)
    values = program.inference.plain.of_referents(program.names.follow(hook), 4)
    functions = [value.symbol for value in values if isinstance(value, Function)]
    if len(functions) != 1 or functions[0].function is None:
        return Reply(False, False, False, False, None)
    asked = Signature.of(functions[0].function).positional[-1:]
    run.call(functions[0], run.enclosed([hook]) | dict.fromkeys(asked, name), True, 0)
    returned = [symbol for node in run.returns if node for symbol in program.named(node)]
    return Reply(
        not run.returns,
        run.is_given,
        run.is_singled_out,
        run.warns,
        returned[0] if len(run.returns) == len(returned) == 1 else None,
    )


class _Absent(Exception):
    """A look-up that is sure to fail."""


class _Run:
    """Takes both ways of each test that the name does not decide. `is_sure` says that there was none yet."""

    def __init__(self, program: Program, name: str) -> None:
        self._program = program
        self._name = name
        self.returns: list[ast.expr | None] = []
        self.is_given = self.is_singled_out = self.warns = False

    def call(self, function: Symbol, known: _Known, is_sure: bool, depth: int) -> None:
        if function.function is None or self._block(function.function.body, known, is_sure, depth):
            self.returns.append(None)

    def enclosed(self, variables: list[Symbol]) -> _Known:
        """For a function that a factory made: what the factory was given."""
        made = [value for variable in variables for value in values_given(variable)]
        return self._passed(made[0], {})[1] if made and isinstance(made[0], ast.Call) else {}

    def _passed(self, call: ast.Call, known: _Known) -> tuple[Symbol | None, _Known]:
        """The library's function that the call runs, and what its parameters hold."""
        value, *others = self._program.values(call.func, 2)
        if others or not isinstance(value, Function) or value.symbol.function is None:
            return None, {}
        bound = Signature.of(value.symbol.function).bind(Arguments.of(call).after(held_arguments(value)))
        return value.symbol, {name: self._value(node, known) for name, node in bound.given.items() if node}

    def _block(self, body: list[ast.stmt], known: _Known, is_sure: bool, depth: int) -> bool:
        """Whether control can reach its end."""
        for statement in body:
            earlier = len(self.returns)
            try:
                if not self._statement(statement, known, is_sure, depth):
                    return False
            except _Absent:
                return False
            is_sure &= len(self.returns) == earlier
        return True

    def _statement(self, statement: ast.stmt, known: _Known, is_sure: bool, depth: int) -> bool:
        if isinstance(statement, ast.If):
            outcome = outcome_of(statement.test, lambda test: self._truth(test, known))
            ways = [statement.body, statement.orelse]
            ways = ways if outcome is None else [ways[not outcome]]
            return self._either(ways, known, is_sure and outcome is not None, depth)
        if isinstance(statement, ast.Try):
            earlier = len(self.returns)
            goes_on = self._block([*statement.body, *statement.orelse], known, is_sure, depth)
            has_failed = not goes_on and len(self.returns) == earlier
            handlers = [handler.body for handler in statement.handlers]
            return self._either(handlers, known, is_sure and has_failed, depth) or goes_on
        if isinstance(statement, ast.With):
            return self._block(statement.body, known, is_sure, depth) or "suppress" in ast.unparse(
                statement.items[0]
            )
        if isinstance(statement, ast.Return):
            self._return(statement.value, known, is_sure, depth)
        elif isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            names, value = [*map(dotted, targets_of(statement))], self._value(statement.value, known)
            known.update(dict.fromkeys(names, value if len(names) == 1 else _UNKNOWN))
        elif isinstance(statement, ast.Expr):
            self.warns |= is_sure and any(word in real_name(statement.value) for word in ("warn", "deprecat"))
        elif any(isinstance(inner, ast.Return) for inner in ast.walk(statement)):
            self.returns.append(None)  # a loop or a `match`
        return not isinstance(statement, ast.Return | ast.Raise)

    def _either(self, ways: list[list[ast.stmt]], known: _Known, is_sure: bool, depth: int) -> bool:
        states = [(way, dict(known)) for way in ways]
        ends = [state for way, state in states if self._block(way, state, is_sure, depth)]
        for name in {name for state in ends for name in state}:
            first, *others = (state.get(name, _UNKNOWN) for state in ends)
            known[name] = first if all(other == first for other in others) else _UNKNOWN
        return bool(ends)

    def _return(self, node: ast.expr | None, known: _Known, is_sure: bool, depth: int) -> None:
        if node:
            self._value(node, known)
        if isinstance(node, ast.Call) and depth < _DEEPEST_CALL:
            function, inner = self._passed(node, known)
            if function and self._name in inner.values():
                self.call(function, self.enclosed(self._program.named(node.func)) | inner, is_sure, depth + 1)
                return
        self.returns.append(node)
        # A hook without a case for the name hands it on to something else, which may lack it.
        self.is_given |= is_sure and self.is_singled_out

    def _truth(self, test: ast.expr, known: _Known) -> bool | None:
        if isinstance(test, ast.Compare) and len(test.ops) == 1:
            left, (operator,), (right,) = self._value(test.left, known), test.ops, test.comparators
            if isinstance(operator, ast.In | ast.NotIn):
                outcome = self._holds(right, left, known)
            elif isinstance(operator, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
                other = self._value(right, known)
                is_open = any(it is _UNKNOWN or isinstance(it, ast.AST) for it in (left, other))
                outcome = None if is_open else left == other
                self.is_singled_out |= bool(outcome) and self._name in str(left)
            else:
                outcome = None
            is_negated = isinstance(operator, ast.NotIn | ast.NotEq | ast.IsNot)
            return None if outcome is None else outcome != is_negated
        value = self._value(test, known)
        return None if value is _UNKNOWN or isinstance(value, ast.AST) else bool(value)

    def _value(self, node: ast.expr, known: _Known) -> object:
        if isinstance(node, ast.Constant):
            return node.value
        if isinstance(node, ast.Name):
            own = self._program.layout.module_name(module_of(node).path)
            return known.get(node.id, own if node.id == "__name__" else node)
        if isinstance(node, ast.NamedExpr):
            known[node.target.id] = self._value(node.value, known)
            return known[node.target.id]
        if isinstance(node, ast.FormattedValue):
            return self._value(node.value, known)
        if isinstance(node, ast.JoinedStr):
            parts = [self._value(part, known) for part in node.values]
            return "".join(map(str, parts)) if all(isinstance(part, str) for part in parts) else _UNKNOWN
        if isinstance(node, ast.Subscript):
            is_there = self._holds(node.value, self._value(node.slice, known), known)
            if is_there is False:
                raise _Absent
            return _ENTRY if is_there else _UNKNOWN
        if _is_namespace(node):
            return node
        if isinstance(node, ast.Call):
            return self._result(node, known)
        return node if isinstance(node, ast.Dict | ast.Set | ast.List | ast.Tuple) else _UNKNOWN

    def _result(self, call: ast.Call, known: _Known) -> object:
        values = [self._value(argument, known) for argument in call.args]
        if refers_to(call, "builtins.getattr") and values[1:] == [self._name]:
            if self._lacks(call.args[0]):
                raise _Absent
        elif isinstance(call.func, ast.Attribute) and values:
            subject, method = self._value(call.func.value, known), call.func.attr
            if (
                method in ("startswith", "endswith")
                and isinstance(subject, str)
                and isinstance(values[0], str)
            ):
                return getattr(subject, method)(values[0])
            if method == "get" and (is_there := self._holds(call.func.value, values[0], known)) is not None:
                return _ENTRY if is_there else [*values, None][1]
        return _UNKNOWN

    def _lacks(self, module: ast.expr) -> bool:
        names = self._program.names
        return all(
            isinstance(value, ModuleValue)
            and not names.has_unwritten_names(value)
            and not names.member(value, self._name)
            for value in self._program.values(module, 2)
        )

    def _holds(self, table: ast.expr, key: object, known: _Known) -> bool | None:
        if not isinstance(key, str):
            return None
        written = self._value(table, known) if isinstance(table, ast.Name) else table
        if not isinstance(written, ast.expr):
            return None
        if _is_namespace(written):
            return False
        keys = list(keys_of(self._program, written))
        sureness = [is_sure for its_key, is_sure in keys if its_key == key]
        self.is_singled_out |= bool(sureness)
        return True if any(sureness) else None if sureness or any(it is None for it, _ in keys) else False


def _is_namespace(node: ast.expr) -> bool:
    """What is in it never gets to the hook."""
    return refers_to(node, "builtins.globals", "builtins.vars", ".__dict__")
