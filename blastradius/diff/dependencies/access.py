"""A member that is still there, but is to be read, called or set in another way."""

import ast

from blastradius.diff.contracts import brief
from blastradius.diff.dependencies.dead_ends import refusal_of
from blastradius.diff.dependencies.guesses import plain_kind
from blastradius.diff.dependencies.verdict import Verdict
from blastradius.diff.dependencies.view import View
from blastradius.semantic.definitions import decorated_source_of
from blastradius.semantic.inference.values import Function, Instance, Literal, Marker, Values
from blastradius.semantic.program import Callee
from blastradius.syntax.ancestry import call_of, chunk_of, decorated_by
from blastradius.syntax.qualified import real_name
from blastradius.syntax.signatures import RECEIVER
from blastradius.syntax.symbols import Symbol


def judge_access(
    old: View, new: View, node: ast.Attribute, holder: Instance, found: Verdict
) -> Verdict | None:
    """`found` has the member's definitions; an attribute that is only set on `self` has none."""
    before, after = found.old, found.new
    broken = found._replace(outcome="broken", is_proved=False)
    if after is None or not isinstance(node.ctx, ast.Load | ast.Store):
        return None
    if isinstance(node.ctx, ast.Store):
        was_settable = before is None or before.kind == "variable" or "setter" in _decorators(before)
        is_refused = _is_read_only(new, after, holder)
        return broken._replace(text="is read-only now") if was_settable and is_refused else None
    if before is None:
        return None
    if (refusal := _raises_when_read(new, after, holder)) and not _raises_when_read(old, before, holder):
        raises = real_name(getattr(refusal, "exc", None)) or broken.raises
        return broken._replace(text=f"fails at `{brief(refusal)}`", raises=raises)
    if "callable" in chunk_of(node).named:  # written for both forms
        return None
    if call_of(node) or decorated_by(node):
        is_value = _is_method(before) and not _is_method(after) and _is_data(new.program.values(node))
        return (
            broken._replace(text="is a value now, and this calls it", raises="TypeError")
            if is_value
            else None
        )
    if (
        before.is_property
        and _is_method(after)
        and not any(isinstance(it, Function) for it in old.program.values(node))
    ):
        return broken._replace(text="is a method now, and this does not call it", raises="TypeError")
    return None


def _decorators(member: Symbol) -> list[str]:
    return [name for binding in member.bindings for name in binding.decorators]


def _is_read_only(view: View, member: Symbol, holder: Instance) -> bool:
    return (
        _decorators(member) == ["property"]
        and not view.program.classes.has(holder.symbol, "__setattr__")
        and (holder.exact or "NotImplementedError" not in decorated_source_of(member))
    )


def _is_method(member: Symbol) -> bool:
    return member.kind == "function" and not _decorators(member)


def _is_data(values: Values) -> bool:
    known = [value for value in values if not isinstance(value, Marker)]
    return bool(known) and all(
        plain_kind((value,)) or (isinstance(value, Literal) and not isinstance(value.node, ast.Lambda))
        for value in known
    )


def _raises_when_read(view: View, member: Symbol, holder: Instance) -> ast.stmt | None:
    if not member.is_property or member.function is None:
        return None
    return refusal_of(view.program, Callee(member, "certain", RECEIVER, holder))
