"""What a bump does to an attribute of a library's module or object."""

import ast

from blastradius.diff.dependencies.access import judge_access
from blastradius.diff.dependencies.calls import judge_call
from blastradius.diff.dependencies.class_members import is_written_in, of_class
from blastradius.diff.dependencies.guesses import (
    by_name_alone,
    lost_with_its_name,
    on_plain_result,
    plain_kind,
)
from blastradius.diff.dependencies.member import Member
from blastradius.diff.dependencies.module_members import of_module
from blastradius.diff.dependencies.names import compared, with_new_home
from blastradius.diff.dependencies.verdict import Verdict
from blastradius.diff.dependencies.view import View, Views
from blastradius.frameworks.members import assigned_on
from blastradius.semantic.inference.evaluator import FULL_DEPTH
from blastradius.semantic.inference.values import (
    NONE,
    ClassValue,
    Instance,
    ModuleValue,
    Super,
    Values,
    is_informative,
    union,
)
from blastradius.semantic.library_roots import is_library
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import module_of
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import dotted
from blastradius.syntax.symbols import Symbol

Holder = ModuleValue | ClassValue | Instance | Super


def judge_attribute(views: Views, node: ast.Attribute, asks_callers: bool) -> Verdict | None:
    received = _receivers(views.new, node.value, asks_callers)
    if is_informative(received) and not _holders(views.new, received) and not plain_kind(received):
        if not isinstance(received[0], ModuleValue):
            return None
        # A module of the project may hand on what it imports.
        return judge_call(views, node, *(view.program.values(node) if view else () for view in views))
    receivers = [_receivers(views.old, node.value, asks_callers) if views.old else (), received]
    before, after = _paired_holders(views, *receivers)
    if not after or (views.old and not before):
        is_unknown = not before and not is_informative(received)
        return by_name_alone(views, node) if is_unknown else on_plain_result(views, node, receivers)
    name = node.attr
    sides = [(view, holders) for view, holders in zip(views, (before, after), strict=True) if view]
    if views.old and not any(_may_have(view, holder, name) for view, holders in sides for holder in holders):
        return _from_elsewhere(views, node, after)
    now = min((_member_of(views.new, holder, name) for holder in after), key=lambda it: it.state == "missing")
    if now.state == "found" and isinstance(node.ctx, ast.Load):
        values = [_values_of(view, holders, name) for view, holders in sides]
        called = judge_call(views, node, values[0] if views.old else (), values[-1])
        if called and (called.outcome == "broken" or not now.is_deprecated):
            return called
    earlier = [_member_of(views.old, holder, name) for holder in before] if views.old else []
    then = min(earlier, key=lambda it: it.state != "found", default=None)
    is_module = isinstance(after[0], ModuleValue)
    if then and then.state != "found" and not is_module:
        return _from_elsewhere(views, node, after)
    path, owner = _place_of(views.new, after[0])
    verdict = compared(views, then, now, path, f"{owner}.{name}")
    if verdict and now.state == "found" and views.old and isinstance(after[0], Instance) and len(after) == 1:
        return judge_access(views.old, views.new, node, after[0], verdict) or verdict
    if verdict is None or verdict.outcome != "broken":
        return verdict
    if not isinstance(node.ctx, ast.Load):
        return None if is_module else _set_in_vain(views.new, verdict, name)
    # Where the old release's class still has it, the annotation may lie, as that of a proxy does.
    if any(_member_of(views.new, it, name).state != "missing" for it in _moved_on(views.new, before, after)):
        calls = [it for it in sources_of(views.new.program, node.value) if isinstance(it, ast.Call)]
        is_result = any(not is_library(module_of(call).path) for call in calls)
        is_built = all(isinstance(it, Instance) and it.exact for it in after)
        return verdict._replace(is_proved=False) if is_result or is_built else None
    verdict = _read_in_vain(views, verdict, node, receivers[1], after)
    return with_new_home(views, verdict, then) if verdict and is_module and then else verdict


def is_supplied(view: View, node: ast.AST, name: str, on_module: bool) -> bool:
    """Whether the project sets the attribute itself, as a shim does. What a test sets holds for tests."""
    program = view.program
    return any(
        any(isinstance(value, ModuleValue) for value in program.values(receiver))
        if on_module
        else dotted(receiver) != "self"  # that is among the members of the class, and of no other
        for receiver in assigned_on(program, name)
        if not program.layout.is_test(module_of(receiver).path)
        or program.layout.is_test(module_of(node).path)
    )


def _from_elsewhere(views: Views, node: ast.Attribute, holders: list[Holder]) -> Verdict | None:
    """For what the old class did not spell: its metaclass or a subclass may have."""
    verdict = lost_with_its_name(views, node.attr) if isinstance(node.ctx, ast.Load) else None
    is_gone = verdict and all(_member_of(views.new, it, node.attr).state == "missing" for it in holders)
    return verdict if is_gone else None


def _paired_holders(views: Views, old: Values, new: Values) -> tuple[list[Holder], list[Holder]]:
    """Often only one release says what a function returns, and then speaks for both."""
    after = _holders(views.new, new)
    if views.old is None:
        return [], after
    before = _holders(views.old, old)
    if not is_informative(new):
        after = [moved for holder in before if (moved := _translated(views.new, holder))]
    return [*before, *(moved for holder in after if (moved := _translated(views.old, holder)))], after


def _moved_on(view: View, before: list[Holder], after: list[Holder]) -> list[Holder]:
    """The classes that the receiver had and no longer has, as the new release defines them."""
    now = {holder.symbol for holder in after if isinstance(holder, Instance | ClassValue)}
    moved = (_translated(view, holder) for holder in before)
    return [
        holder for holder in moved if isinstance(holder, Instance | ClassValue) and holder.symbol not in now
    ]


def _values_of(view: View, holders: list[Holder], name: str) -> Values:
    return union(view.program.inference.plain.attribute(holder, name, FULL_DEPTH) for holder in holders)


def _set_in_vain(view: View, verdict: Verdict, name: str) -> Verdict | None:
    is_idle = not view.holding(name) and _is_only_set(view, name)
    return verdict._replace(text="is gone, so setting it has no effect", is_proved=False) if is_idle else None


def _read_in_vain(
    views: Views, verdict: Verdict, node: ast.Attribute, receivers: Values, holders: list[Holder]
) -> Verdict | None:
    """Unless the project supplies the attribute itself, or the receiver may be something else."""
    name, is_module = node.attr, isinstance(holders[0], ModuleValue)
    if is_supplied(views.new, node, name, is_module):
        return None
    others = tuple(value for value in receivers if value is not NONE and value not in holders)
    if is_informative(others):
        return None
    is_known = not others or not views.new.holding(name)
    has_control = bool(views.old) or is_module
    return verdict._replace(is_proved=verdict.is_proved and is_known and has_control)


def _receivers(view: View, node: ast.expr, asks_callers: bool) -> Values:
    values = view.program.values(node)
    return view.program.inference.values(node) if asks_callers and not is_informative(values) else values


def _holders(view: View, values: Values) -> list[Holder]:
    """The libraries' modules, and the classes that are or extend one of theirs."""
    found: list[Holder] = [it for it in values if isinstance(it, ModuleValue) and is_library(it.stem)]
    for value in values:
        if isinstance(value, Instance | ClassValue | Super):
            lineage = view.program.classes.lineage(_class_of(value))
            found += [value] if any(is_library(base.path) for base in lineage) else []
    return found


def _translated(view: View, holder: Holder) -> Holder | None:
    if isinstance(holder, Instance | ClassValue) and (cls := view.counterpart(holder.symbol)):
        return type(holder)(cls, False) if cls.kind == "class" else None
    return None


def _place_of(view: View, holder: Holder) -> tuple[str, str]:
    if isinstance(holder, ModuleValue):
        return holder.path or holder.stem, view.program.layout.module_name(holder.path or f"{holder.stem}.py")
    base = next(base for base in view.program.classes.lineage(_class_of(holder)) if is_library(base.path))
    return base.path, base.name


def _is_only_set(view: View, name: str) -> bool:
    modules = view.program.files.modules(view.program.files.containing(name, WordContext.AFTER_DOT))
    mentions = [node for module in modules for node in module.mentions(name, ".")]
    return not any(isinstance(getattr(node, "ctx", None), ast.Load) for node in mentions)


def _member_of(view: View, holder: Holder, name: str) -> Member:
    if isinstance(holder, ModuleValue):
        return of_module(view, holder, name)
    if isinstance(holder, Super):
        found = of_class(view, holder.receiver._replace(exact=True), name, holder.after)
        return found._replace(is_sure=False)  # a subclass may put another class behind this one
    return of_class(view, holder, name)


def _may_have(view: View, holder: Holder, name: str) -> bool:
    """False where `_member_of` cannot find it, which takes far longer to tell missing from unknown."""
    if isinstance(holder, ModuleValue):
        return True
    cls = _class_of(holder)
    return is_written_in(view, cls, name) or view.program.classes.has(cls, "__getattr__")


def _class_of(holder: Instance | ClassValue | Super) -> Symbol:
    return (holder.receiver if isinstance(holder, Super) else holder).symbol
