"""What one assertion claims, the same in pytest's, unittest's, mock's and numpy's words."""

import ast
from collections.abc import Hashable
from itertools import chain
from typing import NamedTuple

from blastradius.rules.test_tampering.normalize import is_literal, plain_number, value_of
from blastradius.rules.test_tampering.tolerances import (
    KEYWORDS,
    Tolerance,
    is_approximate,
    of_digits,
    tolerance_in,
)
from blastradius.syntax.nodes import argument, dotted
from blastradius.syntax.qualified import key_of, real_name, refers_to
from blastradius.syntax.structure import structure_key

_OPERATORS: dict[type, str] = {ast.Eq: "==", ast.Is: "==", ast.NotEq: "!=", ast.IsNot: "!=", ast.In: "in"}
_OPERATORS |= {ast.NotIn: "not in", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_OPPOSITE = {"==": "!=", "in": "not in", "<": ">=", ">": "<="}
_OPPOSITE |= {second: first for first, second in _OPPOSITE.items()}
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
_MIRRORED |= {"in": "contains", "not in": "lacks"}
# By the name in lower case, without `assert` and underscores: libraries and projects share these names.
_BINARY = dict.fromkeys("equal equals is listequal dictequal setequal tupleequal arrayequal".split(), "==")
_BINARY |= dict.fromkeys(("sequenceequal", "multilineequal"), "==")
_BINARY |= {"notequal": "!=", "notequals": "!=", "isnot": "!=", "in": "in", "notin": "not in"}
_BINARY |= {"less": "<", "lessequal": "<=", "greater": ">", "greaterequal": ">="}
_BINARY |= {"isinstance": "isinstance", "countequal": "same items", "regex": "matches"}
_EXPECTATIONS = dict.fromkeys("raises raisesregex raisesregexp raisesmessage raisesgroup".split(), "raises")
_EXPECTATIONS |= dict.fromkeys("warns warnsregex warnsmessage deprecatedcall".split(), "warns")
_MOCK_CHECKS = {"called", "calledonce", "calledwith", "calledoncewith", "anycall", "hascalls"}
_PREDICATES = {"builtins.isinstance": "isinstance", "builtins.hasattr": "contains"}
_OTHER_CHECKS = ("fnmatch_lines", "re_match_lines", "no_fnmatch_line", "no_re_match_line")


class Claim(NamedTuple):
    """All parts are terms."""

    # An operator, `true`, `false`, `contains`, `lacks`, `isinstance`, `or`, `raises`, `calledwith` ...,
    # or the name of an assertion that we do not know.
    relation: str
    subject: ast.expr
    expected: ast.expr | None = None
    # The message that an exception or a warning must have.
    message: ast.expr | None = None
    tolerance: Tolerance | None = None

    @property
    def truth(self) -> bool | None:
        """What the subject must come to, if it is a truth value or is taken as one."""
        if self.relation in ("true", "false"):
            return self.relation == "true"
        value = value_of(self.expected) if self.relation == "==" else None
        return value if isinstance(value, bool) else None

    @property
    def key(self) -> Hashable:
        if self.truth is not None:
            return self.truth, structure_key(self.subject)
        sides = structure_key(self.subject), structure_key(self.expected)
        is_symmetric = self.relation in ("==", "!=")
        margin = self.tolerance and self.tolerance[1:3]
        return self.relation, frozenset(sides) if is_symmetric else sides, structure_key(self.message), margin


def asserted(test: ast.expr, holds: bool = True) -> list[Claim]:
    """The claims of `assert test`, or of `assert not test`."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return asserted(test.operand, not holds)
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) == holds:
        return [claim for value in test.values for claim in asserted(value, holds)]
    if isinstance(test, ast.BoolOp) and holds:
        return [Claim("or", test)]
    if isinstance(test, ast.Compare) and (holds or len(test.ops) == 1):
        signs = [_OPERATORS[type(operator)] for operator in test.ops]
        signs = signs if holds else [_OPPOSITE[signs[0]]]
        return list(chain(*map(_compared, [test.left, *test.comparators], signs, test.comparators)))
    if holds and isinstance(test, ast.Call) and len(test.args) >= 2:
        if relation := _PREDICATES.get(key_of(test, _PREDICATES)):
            return [Claim(relation, test.args[0], test.args[1])]
        if is_approximate(test):
            return _compared(test.args[0], "==", test.args[1], tolerance_in(test))
    if holds and isinstance(test, ast.Call) and dotted(test.func) in ("all", "any") and test.args:
        return [Claim(real_name(test), test.args[0])]
    if holds and isinstance(test, ast.Attribute) and test.attr == "called":
        return [Claim("called", test.value)]
    return [Claim("true" if holds else "false", test)]


def is_assertion(call: ast.AST | None) -> bool:
    name = real_name(call) if isinstance(call, ast.Call) else ""
    return name.lstrip("_").startswith("assert") or name in _OTHER_CHECKS or _plain(name) in _EXPECTATIONS


def is_standard(call: ast.Call) -> bool:
    """Whether the assertion is one that every library means in the same way."""
    name = _plain(real_name(call))
    known = name in _BINARY or name in _EXPECTATIONS or name in ("true", "false", "isnone", "isnotnone")
    return known or is_approximate(call)


def claimed_by(call: ast.Call, block: ast.expr | None = None) -> list[Claim]:
    """For a term that `is_assertion`. `block` is the code under it, if it heads a `with` statement."""
    name, operands = _plain(real_name(call)), call.args
    if name in _EXPECTATIONS:
        return [_expectation(call, name, block)]
    receiver = call.func.value if isinstance(call.func, ast.Attribute) else None
    if receiver and (name := name.replace("await", "call")) in _MOCK_CHECKS:
        if name == "calledonce":
            return [Claim("==", ast.Attribute(receiver, "call_count"), ast.Constant(1))]
        return [Claim(name, receiver, _bundle(operands, call.keywords) if name != "called" else None)]
    if receiver and name == "notcalled":
        return [Claim("false", ast.Attribute(receiver, "called"))]
    if operands and name in ("true", "false", ""):
        return asserted(operands[0], name != "false")
    if operands and name in ("isnone", "isnotnone"):
        return _compared(operands[0], "==" if name == "isnone" else "!=", ast.Constant(None))
    if len(operands) >= 2 and (name in _BINARY or is_approximate(call)):
        return _compared(operands[0], _BINARY.get(name, "=="), operands[1], tolerance_in(call))
    given = [*filter(None, [block or receiver]), *operands]
    options = [keyword for keyword in call.keywords if keyword.arg not in (*KEYWORDS, "msg")]
    subject, *rest = given or [ast.Constant(None)]
    return [Claim(real_name(call), subject, _bundle(rest, options), tolerance=tolerance_in(call))]


def _plain(name: str) -> str:
    return name.lower().replace("_", "").removeprefix("assert") if name else "?"


def _bundle(operands: list[ast.expr], keywords: list[ast.keyword]) -> ast.expr:
    return ast.Call(ast.Name("tuple"), operands, keywords)


def _expectation(call: ast.Call, name: str, block: ast.expr | None) -> Claim:
    kind, *rest = call.args or [argument(call, "expected_exception") or ast.Name("Warning")]
    has_message = name.endswith(("regex", "regexp", "message")) and rest
    message = rest.pop(0) if has_message else argument(call, "match") or argument(call, "expected_regex")
    if block is None and rest:
        block = (
            rest[0].body if isinstance(rest[0], ast.Lambda) else ast.Call(rest[0], rest[1:], call.keywords)
        )
    if isinstance(message, ast.Call) and refers_to(message, "re.escape") and message.args:
        message = message.args[0]
    return Claim(_EXPECTATIONS[name], block or ast.Constant(None), kind, message)


def _compared(left: ast.expr, relation: str, right: ast.expr, margin: Tolerance | None = None) -> list[Claim]:
    if relation in _MIRRORED and _expectedness(left) > _expectedness(right):
        left, relation, right = right, _MIRRORED[relation], left
    if relation == "==" and isinstance(right, ast.Call) and refers_to(right, "pytest.approx") and right.args:
        margin = tolerance_in(right, operands=1)
        right = right.args[0]
    # The built-in `abs` and `round`, or an array library's.
    function, operands = (real_name(left), left.args) if isinstance(left, ast.Call) else ("", [])
    value, number = value_of(right), plain_number(right)
    if relation in ("<", "<=") and function == "abs" and operands and number is not None:
        margin = Tolerance("abs", 0, number, ast.unparse(right))
        if isinstance(gap := operands[0], ast.BinOp) and isinstance(gap.op, ast.Sub):
            return _compared(gap.left, "==", gap.right, margin)
        return [Claim("==", gap, ast.Constant(0), tolerance=margin)]
    if relation == "==" and function == "round" and operands and not margin:
        digits = plain_number(operands[1]) if operands[1:] else 0
        if digits is not None:
            if isinstance(right, ast.Call) and real_name(right) == function and right.args:
                right = right.args[0]
            margin = Tolerance("round", 0, of_digits(digits), f"{digits:g} digits")
            return [Claim("==", operands[0], right, tolerance=margin)]
    if relation == "==" and isinstance(value, bool) and isinstance(left, ast.Compare | ast.UnaryOp):
        return asserted(left, value)
    if function == "len" and operands and (relation, value) in (("==", 0), (">", 0), ("!=", 0), (">=", 1)):
        return asserted(operands[0], relation != "==")
    return [Claim(relation, left, right, tolerance=margin)]


def _expectedness(term: ast.expr) -> int:
    """Either side may hold what the test expects. It is the one that runs less."""
    if refers_to(term, "pytest.approx"):
        return 3
    return (2 if not isinstance(term, ast.Call) else 1) if is_literal(term) else 0
