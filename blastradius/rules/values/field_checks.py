"""Whether code knows that an optional field is set, without testing it on the spot."""

import ast

from blastradius.semantic.program import SHALLOW, Program
from blastradius.semantic.shapes.checks import conditions
from blastradius.semantic.word_search import calls_named
from blastradius.syntax.ancestry import chunk_of, nodes_in, parent, symbol_of
from blastradius.syntax.flow import bindings_at, calls_before, is_parameter, reaching
from blastradius.syntax.nodes import dotted, is_none, start
from blastradius.syntax.qualified import keys_in, refers_to
from blastradius.syntax.symbols import Symbol

_STEPS_BACK = 3
_SELECT = keys_in("", "filter exclude where filter_by join")


def is_known_set(program: Program, field: ast.Attribute) -> bool:
    """Whether an assignment, an earlier use, a query, a method or the callers vouch for the field."""
    return (
        any(isinstance(binding, ast.Attribute) for binding in bindings_at(field))
        or _was_relied_on(field)
        or _has_its_key_tested(field)
        or _is_chosen_by(field.attr, field.value, _STEPS_BACK)
        or _is_settled_by_method(program, field.value, field.attr)
        or _is_checked_by_callers(field)
    )


def _was_relied_on(field: ast.Attribute) -> bool:
    """Only the first such place in the text is worth a finding."""
    return any(
        dotted(node) == dotted(field)
        and start(node) < start(field)
        and isinstance(parent(node), ast.Attribute)
        for node in chunk_of(field).named.get(field.attr, ())
    )


def _has_its_key_tested(field: ast.Attribute) -> bool:
    """`order.coupon_id` tells whether there is an `order.coupon`, without a query."""
    key = f"{dotted(field)}_id"
    return any(dotted(node) == key for test, _ in conditions(field) for node in ast.walk(test))


def _is_chosen_by(name: str, holder: ast.AST, steps: int) -> bool:
    """Whether the object was built with the field, or comes from a query or filter that speaks of it."""
    for node in ast.walk(holder):
        if any(
            _sets(keyword, name, refers_to(node, ".exclude")) for keyword in getattr(node, "keywords", ())
        ):
            return True
        is_query = isinstance(node, ast.Call) and refers_to(node, *_SELECT, "builtins.filter")
        tests = getattr(node, "args" if is_query else "ifs", ())
        if any(_speaks_of(name, test) for test in tests):
            return True
        bindings = reaching(node) if isinstance(node, ast.Name) and steps else []
        sources = [getattr(step, "iter", getattr(step, "value", None)) for step in map(parent, bindings)]
        if sources and all(source and _is_chosen_by(name, source, steps - 1) for source in sources):
            return True
    return False


def _sets(keyword: ast.keyword, name: str, is_excluded: bool) -> bool:
    field, _, lookup = (keyword.arg or "").partition("__")
    asks_for_none = is_none(keyword.value) or (lookup == "isnull" and getattr(keyword.value, "value", False))
    return field in (name, f"{name}_id") and bool(asks_for_none) == is_excluded


def _is_settled_by_method(program: Program, holder: ast.expr, name: str) -> bool:
    """As after `if task.has_deadline:` or `self._connect()`."""
    asked = [node for test, _ in conditions(holder) for node in ast.walk(test)]
    return any(
        _looks_after(method, name, is_asked=node in asked)
        for node in (*asked, *(call.func for call in calls_before(holder)))
        if isinstance(node, ast.Attribute) and dotted(holder) and dotted(node.value) == dotted(holder)
        for method in program.named(node, SHALLOW + 1)
        if method.function
    )


def _looks_after(method: Symbol, name: str, is_asked: bool) -> bool:
    places = [attribute for attribute in nodes_in(method, ast.Attribute) if attribute.attr == name]
    if is_asked:
        return bool(places)
    is_set = any(
        isinstance(place.ctx, ast.Store) and not is_none(getattr(parent(place), "value", None))
        for place in places
    )
    refusals = [test for statement in nodes_in(method, ast.Raise) for test, _ in conditions(statement)]
    refusals += [statement.test for statement in nodes_in(method, ast.Assert)]
    return is_set or any(_speaks_of(name, refusal) for refusal in refusals)


def _is_checked_by_callers(field: ast.Attribute) -> bool:
    """A private helper may leave the check to its callers, which are all in its file."""
    helper = symbol_of(field)
    if not helper.name.startswith("_") or helper.is_special or not is_parameter(field.value):
        return False
    calls = calls_named(helper.module, helper.name)
    return bool(calls) and all(
        any(_speaks_of(field.attr, test) for test, _ in conditions(call)) for call in calls
    )


def _speaks_of(name: str, test: ast.AST) -> bool:
    return any(isinstance(node, ast.Attribute) and node.attr == name for node in ast.walk(test))
