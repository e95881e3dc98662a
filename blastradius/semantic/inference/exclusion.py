"""The classes that the tests on the way to a place have ruled out for it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from blastradius.model.limits import NEAREST_SUBCLASS_FILES
from blastradius.semantic.inference.values import (
    GUESS,
    ClassValue,
    Instance,
    Literal,
    Values,
    union,
)
from blastradius.syntax.ancestry import ancestors, chunk_of, nodes_in, parent
from blastradius.syntax.flow import (
    UNBOUND,
    assigned_expressions,
    bindings_at,
    conditions_at,
    contradicting,
    flow_around,
    is_rebound,
)
from blastradius.syntax.nodes import dotted, last_name, outcome_of, string_of, uncalled
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.symbols import Symbol

if TYPE_CHECKING:
    from blastradius.semantic.inference.evaluator import Inference

_DEPTH = 2


def without_excluded(inference: Inference, node: ast.expr, values: Values, depth: int) -> Values:
    """Of several classes, or instances of them, those that can get as far as the node."""
    if len(values) < 2 or depth < 1 or sum(isinstance(value, Instance | ClassValue) for value in values) < 2:
        return values
    if isinstance(node, ast.Name) and (chosen := _chosen_by_the_same_tests(node)):
        values = union(inference.evaluate(option, depth - 1) for option in chosen)
    kept = tuple(
        value
        for value in values
        if not (isinstance(value, Instance | ClassValue) and is_excluded(inference, node, value, depth))
    )
    return kept or values


def is_excluded(inference: Inference, node: ast.expr, value: Instance | ClassValue, depth: int) -> bool:
    """Whether the node cannot be this value here, nor one of a subclass that it may stand for."""

    def excludes(cls: Symbol) -> bool:
        supposed = _Supposition(
            inference.plain, node, cls, isinstance(value, ClassValue), min(_DEPTH, depth - 1)
        )
        return supposed.fails_a_test() or supposed.takes_another_case()

    if not dotted(node) or depth < 1 or not excludes(value.symbol):
        return False
    return value.exact or all(
        map(excludes, inference.classes.subclasses(value.symbol, NEAREST_SUBCLASS_FILES))
    )


def is_tested(node: ast.expr) -> bool:
    """False where `is_excluded` is false for every class: no test on the way can be about the node."""
    if not dotted(node):
        return False
    chunk = chunk_of(node)
    if chunk.has_match:
        return True
    return len(chunk.named.get(last_name(node), ())) > 1 and any(conditions_at(node))


def _chosen_by_the_same_tests(node: ast.Name) -> list[ast.expr]:
    """As for `kind = A if flag else B`, under `if flag:`. Empty if the tests rule out nothing."""
    assigned = assigned_expressions(node)
    if not assigned or not any(conditions_at(node)):
        return []
    flow, contradicts = flow_around(node), contradicting(node)
    statements = [parent(binding) for binding in bindings_at(node, contradicts) if binding is not UNBOUND]
    options = [(side, value) for value in assigned for side in _sides(value)]
    chosen = [
        side
        for side, value in options
        if parent(value) in statements
        and not ((test := flow.point_at(side).last_condition) and contradicts(test))
    ]
    return chosen if len(chosen) < len(options) else []


def _sides(value: ast.expr) -> list[ast.expr]:
    return [value.body, *_sides(value.orelse)] if isinstance(value, ast.IfExp) else [value]


class _Supposition(NamedTuple):
    """That the subject is exactly this class, or an instance of it. An answer of None is no answer."""

    inference: Inference
    subject: ast.expr
    cls: Symbol
    is_class: bool
    depth: int

    def fails_a_test(self) -> bool:
        return any(
            outcome_of(test, self._outcome) is (not outcome) and not is_rebound(self.subject, test)
            for test, outcome in conditions_at(self.subject)
        )

    def takes_another_case(self) -> bool:
        return any(
            self._matches(statement.subject, own.pattern) is False
            or any(
                case.guard is None and self._matches(statement.subject, case.pattern)
                for case in statement.cases[: statement.cases.index(own)]
            )
            for statement, own in self._cases_around()
        )

    def _cases_around(self) -> Iterator[tuple[ast.Match, ast.match_case]]:
        for child, above in ancestors(self.subject) if chunk_of(self.subject).has_match else ():
            if isinstance(above, ast.Match) and isinstance(child, ast.match_case):
                yield from () if is_rebound(self.subject, above.subject) else [(above, child)]

    def _matches(self, matched: ast.expr, pattern: ast.pattern) -> bool | None:
        match pattern:
            case ast.MatchOr(patterns):
                return _any([self._matches(matched, option) for option in patterns])
            case ast.MatchAs(pattern=ast.pattern() as inner):
                return self._matches(matched, inner)
            case ast.MatchValue(value):
                return self._equals(matched, value)
            case ast.MatchClass(cls, [], [], []) if self._is_instance(matched):
                return self._is_among(cls, or_below=True)
            case ast.MatchClass(cls) if self._is_instance(matched):
                return None if self._is_among(cls, or_below=True) is not False else False
        return None

    def _outcome(self, test: ast.expr) -> bool | None:
        match test:
            case ast.Name() if len(behind := assigned_expressions(test)) == 1:
                is_test = isinstance(behind[0], ast.Compare | ast.Call | ast.Attribute | ast.UnaryOp)
                if is_test and self.depth > 0 and not is_rebound(self.subject, behind[0]):
                    return outcome_of(behind[0], self._replace(depth=self.depth - 1)._outcome)
            case ast.Call(args=[asked, classes]) if refers_to(test, "builtins.isinstance"):
                return self._is_among(classes, or_below=True) if self._is_instance(asked) else None
            case ast.Call(args=[asked, classes]) if refers_to(test, "builtins.issubclass"):
                return self._is_among(classes, or_below=True) if self._is_its_class(asked) else None
            case ast.Call(args=[asked, ast.Constant(str(name))]) if refers_to(test, "builtins.hasattr"):
                return self._has(name) if dotted(asked) == dotted(self.subject) else None
            case ast.Compare(left, [ast.Is() | ast.Eq() | ast.IsNot() | ast.NotEq() as sign], [right]):
                found = self._equals(left, right)
                found = self._equals(right, left) if found is None else found
                return None if found is None else found == isinstance(sign, ast.Is | ast.Eq)
            case ast.Compare(left, [ast.In() | ast.NotIn() as sign], [right]):
                listed = self._listed(right)
                found = None if listed == [right] else _any([self._equals(left, option) for option in listed])
                return None if found is None else found == isinstance(sign, ast.In)
            case _ if isinstance(setting := self._setting(test), ast.Constant):
                return bool(setting.value)
        return None

    def _equals(self, asked: ast.expr, other: ast.expr) -> bool | None:
        if self._is_its_class(asked):
            return self._is_among(other, or_below=False)
        if isinstance(asked, ast.Attribute) and asked.attr == "__name__" and self._is_its_class(asked.value):
            return None if string_of(other) is None else string_of(other) == self.cls.name
        setting = self._setting(asked)
        if isinstance(setting, ast.Constant) and isinstance(other, ast.Constant):
            return setting.value == other.value
        if isinstance(setting, ast.Attribute) and isinstance(other, ast.Attribute):  # members of one enum
            return setting.attr == other.attr if dotted(setting.value) == dotted(other.value) != "" else None
        return None

    def _setting(self, asked: ast.expr) -> ast.expr | None:
        """What the class fixes for `subject.name`, or for `subject.name()`."""
        read, classes = uncalled(asked), self.inference.classes
        if not isinstance(read, ast.Attribute) or dotted(read.value) != dotted(self.subject):
            return None
        member = classes.lookup(self.cls, read.attr)
        if not member or not member.node or any(read.attr in cls.stores for cls in classes.lineage(self.cls)):
            return None
        if member.function:
            answers = nodes_in(member, ast.Return)
            is_fixed = len(answers) == 1 and answers[0] is member.function.body[-1]
            return answers[0].value if is_fixed and member.is_property == (read is asked) else None
        # An annotated one may be a record's default, which each instance can replace.
        statement = parent(member.node)
        is_setting = isinstance(statement, ast.Assign) or (
            isinstance(statement, ast.AnnAssign)
            and any(word in ast.dump(statement.annotation) for word in ("ClassVar", "Final", "Literal"))
        )
        return getattr(statement, "value", None) if is_setting and read is asked else None

    def _has(self, name: str) -> bool | None:
        classes = self.inference.classes
        if classes.has(self.cls, name):
            return True if classes.lookup(self.cls, name) or not self.is_class else None
        is_open = classes.outside_bases(self.cls) or classes.lookup(self.cls, "__getattr__")
        return None if is_open or name.startswith("__") else False

    def _is_instance(self, asked: ast.expr) -> bool:
        return not self.is_class and dotted(asked) == dotted(self.subject)

    def _is_its_class(self, asked: ast.expr) -> bool:
        if self.is_class:
            return dotted(asked) == dotted(self.subject)
        if isinstance(asked, ast.Call) and refers_to(asked, "builtins.type") and len(asked.args) == 1:
            return self._is_instance(asked.args[0])
        return (
            isinstance(asked, ast.Attribute) and asked.attr == "__class__" and self._is_instance(asked.value)
        )

    def _is_among(self, written: ast.expr, or_below: bool) -> bool | None:
        classes, answers = self.inference.classes, list[bool | None]()
        for option in self._listed(written) if or_below else [written]:
            values = [value for value in self.inference.evaluate(option, self.depth) if value is not GUESS]
            value = values[0] if len(values) == 1 else None
            if isinstance(value, ClassValue) and value.exact and not classes.is_protocol(value.symbol):
                is_below = or_below and classes.is_subclass(self.cls, value.symbol)
                answers.append(is_below or value.symbol is self.cls)
            else:
                answers.append(None)
        return _any(answers)

    def _listed(self, written: ast.expr) -> list[ast.expr]:
        """The members of a tuple, list, set or union, also behind a name; or else the node alone."""
        if isinstance(written, ast.BinOp):
            return [*self._listed(written.left), *self._listed(written.right)]
        values = self.inference.evaluate(written, self.depth)
        display = values[0].node if len(values) == 1 and isinstance(values[0], Literal) else None
        return display.elts if isinstance(display, ast.Tuple | ast.List | ast.Set) else [written]


def _any(answers: list[bool | None]) -> bool | None:
    return True if True in answers else None if None in answers or not answers else False
