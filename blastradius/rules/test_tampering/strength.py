"""Whether one claim lets through results that another one rejected."""

import ast
import builtins
from collections import Counter

from blastradius.rules.test_tampering.assertions import Claim, asserted
from blastradius.rules.test_tampering.conditions import truth_of
from blastradius.rules.test_tampering.normalize import (
    constants_in,
    contains,
    is_empty,
    is_literal,
    is_same,
    plain_number,
    value_of,
    words_in,
)
from blastradius.semantic.constants import NOT_CONSTANT
from blastradius.semantic.program import Program
from blastradius.syntax.nodes import class_names, string_of
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.structure import structure_key

_LOOSE = {"true", "false", "!=", "<", "<=", ">", ">=", "in", "not in", "contains", "lacks", "isinstance"}
_LOOSE |= {"same items", "matches", "called", "all", "any"}
_LOSSY = set("len sorted set frozenset type bool any lower upper casefold keys startswith endswith".split())
_LOSSY |= {"callable", "issubset", "issuperset", "Counter"}
_MOCK_RANKS = {"calledoncewith": 3, "calledwith": 2, "hascalls": 2, "anycall": 1, "called": 0}
_PURE = set("len str int float bool sorted list set tuple dict sum min max abs round all any range".split())
_PURE |= set("isinstance upper lower strip split join startswith endswith replace count get _".split())
_MATCH_ANYTHING = ("", ".", ".*", ".+")


def is_weaker(head: Program, old: Claim, new: Claim) -> bool:
    """For two claims about the same thing, or about a thing and a part or digest of it."""
    if always_holds(new):
        return not always_holds(old)
    if is_same(new.subject, new.expected):
        return not is_same(old.subject, old.expected)
    if new.relation == "or":
        if old.relation == "or":
            return {*map(structure_key, _operands(old))} < {*map(structure_key, _operands(new))}
        options = [asserted(value)[0] for value in _operands(new)]
        return any(option.key == old.key or is_weaker(head, old, option) for option in options)
    if old.relation in _MOCK_RANKS:
        is_about_calls = new.relation in _MOCK_RANKS or refers_to(new.subject, ".call_count")
        if is_about_calls and _MOCK_RANKS.get(new.relation, 0) < _MOCK_RANKS[old.relation]:
            return True
    if not is_same(old.subject, new.subject):
        return _is_weaker_about_a_part(old, new)
    if old.relation == new.relation:
        return _accepts_more(head, old, new)
    if is_inverted(old, new):
        return False
    if old.relation in ("==", "same items"):
        is_falsy = is_empty(old.expected) or (value_of(old.expected) is None and new.truth is True)
        return new.relation in _LOOSE and not (new.truth is not None and (is_falsy or old.truth is not None))
    if (old.relation, new.relation) in (("<", "<="), (">", ">=")):
        return is_same(old.expected, new.expected) or _accepts_more(head, old, new)
    if (old.relation, new.relation) in (("<=", "<"), (">=", ">")):
        step = abs((plain_number(old.expected) or 0) - (plain_number(new.expected) or 0))
        return _accepts_more(head, old, new) and step != 1
    if (old.relation, new.relation) == ("all", "any"):
        return True
    # An inequality rejects one value and a truth check another, so neither is the weaker.
    return is_presence_check(new) and not is_presence_check(old) and old.relation in _LOOSE - {"!="}


def is_inverted(old: Claim, new: Claim) -> bool:
    """Whether the test now expects the opposite."""
    opposites = ({"==", "!="}, {"contains", "lacks"}, {"in", "not in"})
    is_opposite = {old.relation, new.relation} in opposites and is_same(old.expected, new.expected)
    return is_opposite or {old.truth, new.truth} == {True, False}


def is_presence_check(claim: Claim) -> bool:
    """Whether the claim only says that there is something."""
    if claim.relation == "!=":
        return value_of(claim.expected) is None or is_empty(claim.expected)
    return claim.relation in ("true", "called")


def always_holds(claim: Claim) -> bool:
    subject, expected, relation = claim.subject, claim.expected, claim.relation
    if relation == "or":
        options = [asserted(value) for value in _operands(claim)]
        denied = {opposite.key for value in _operands(claim) for opposite in asserted(value, holds=False)}
        return any(all(map(always_holds, option)) or option[0].key in denied for option in options)
    if relation == "true":
        is_object = isinstance(subject, ast.Lambda | ast.GeneratorExp) or (
            isinstance(subject, ast.Tuple) and bool(subject.elts)
        )
        is_mock_typo = isinstance(subject, ast.Call) and real_name(subject).startswith("called_")
        return is_object or is_mock_typo or (_runs_nothing(subject) and truth_of(subject) is not False)
    if relation == "false":
        return _runs_nothing(subject) and truth_of(subject) is not True
    if relation == "raises":
        first = next(iter(getattr(subject, "elts", ())), None)
        return (
            isinstance(first, ast.Raise) and real_name(first.exc) == real_name(expected) and not claim.message
        )
    if relation == "isinstance" and refers_to(expected, "builtins.object"):
        return True
    if isinstance(subject, ast.Call) and refers_to(subject, "builtins.len"):
        if (relation, value_of(expected)) in ((">=", 0), (">", -1)):
            return True
    if relation == "==" and refers_to(expected, "unittest.mock.ANY", ".ANY"):
        return True
    if relation not in _LOOSE | {"=="} or not (
        expected and _runs_nothing(subject) and _runs_nothing(expected)
    ):
        return False
    values = value_of(subject), value_of(expected)
    return relation != "==" or NOT_CONSTANT in values or values[0] == values[1] or claim.tolerance is not None


def parts_of(display: ast.expr | None) -> int:
    return len(display.keys if isinstance(display, ast.Dict) else getattr(display, "elts", ()))


def is_shortened(old: ast.expr | None, new: ast.expr | None) -> bool:
    before, after = string_of(old), string_of(new)
    return before is not None and after is not None and after in before and len(after) < len(before) * 0.6


def _operands(claim: Claim) -> list[ast.expr]:
    return getattr(claim.subject, "values", [])


def _runs_nothing(term: ast.expr) -> bool:
    """Whether the term is made of literals and built-ins alone."""
    names = (node.id for node in ast.walk(term) if isinstance(node, ast.Name))
    return words_in(term) <= _PURE and all(name == "_" or hasattr(builtins, name) for name in names)


def _is_weaker_about_a_part(old: Claim, new: Claim) -> bool:
    if old.relation in ("raises", "warns") or is_presence_check(old) or old.relation == "false":
        return False
    if contains(old.subject, new.subject):
        is_about_kind = new.relation == "isinstance" and not refers_to(old.subject, "builtins.type")
        is_about_presence = new.relation == "contains" and not is_same(new.expected, old.expected)
        return is_presence_check(new) or (old.relation == "==" and (is_about_kind or is_about_presence))
    if old.relation != "==" or not contains(new.subject, old.subject):
        return False
    added = words_in(new.subject) - words_in(old.subject)
    if is_empty(old.expected) or isinstance(old.expected, ast.Set):
        return False
    if isinstance(new.subject, ast.Subscript) and is_same(new.subject.value, old.subject):
        return parts_of(old.expected) > 1 and not is_same(new.expected, old.expected)
    return bool(added & _LOSSY) or new.relation in ("all", "any")


def _accepts_more(head: Program, old: Claim, new: Claim) -> bool:
    relation, before, after = old.relation, old.expected, new.expected
    if relation in ("raises", "warns", "isinstance"):
        if old.message is not None and (new.message is None or string_of(new.message) in _MATCH_ANYTHING):
            if is_same(before, after):
                return True
        olds, news = class_names(before), class_names(after)
        return olds != news and all(any(_is_subclass(head, name, above) for above in news) for name in olds)
    if relation == "in" and is_literal(before) and is_literal(after):
        olds_, news_ = ({*map(structure_key, getattr(side, "elts", ()))} for side in (before, after))
        return bool(olds_) and olds_ < news_
    if relation in ("<", "<=", ">", ">="):
        bound, moved = plain_number(before), plain_number(after)
        return (
            bound is not None and moved is not None and (moved > bound if "<" in relation else moved < bound)
        )
    # ANY for an argument that is new gives nothing up.
    return "ANY" in words_in(after) - words_in(before) and not _leaves(before) <= _leaves(after)


def _leaves(term: ast.expr | None) -> Counter[str]:
    return Counter([*words_in(term), *map(repr, constants_in(term))])


def _is_subclass(head: Program, name: str, above: str) -> bool:
    if above in (name, "BaseException", "object") or (above == "Exception" and name != "BaseException"):
        return True
    wide = getattr(builtins, above, None)
    if isinstance(narrow := getattr(builtins, name, None), type):
        return isinstance(wide, type) and issubclass(narrow, wide)
    definitions = head.files.definitions(name) if name else []
    return any(cls.kind == "class" and head.classes.inherits(cls, above) for cls in definitions)
