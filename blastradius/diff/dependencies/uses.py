"""Holds one node of the project against both releases."""

import ast
import builtins
import re
from collections.abc import Sequence

from blastradius.diff.dependencies.calls import judge_call
from blastradius.diff.dependencies.members import Holder, look_up, may_have, member_of
from blastradius.diff.dependencies.names import compared, judge_dotted, with_new_home
from blastradius.diff.dependencies.verdict import Verdict
from blastradius.diff.dependencies.view import View, Views
from blastradius.frameworks.members import assigned_on
from blastradius.semantic.inference.evaluator import FULL_DEPTH
from blastradius.semantic.inference.values import (
    NONE,
    UNKNOWN,
    ClassValue,
    External,
    Instance,
    ModuleValue,
    Super,
    Values,
    is_informative,
    union,
)
from blastradius.semantic.library_roots import is_library
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import call_of, module_of, parent
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import dotted, import_source
from blastradius.syntax.symbols import Symbol

_PLAIN_RESULT = re.compile(r"builtins\.(str|bytes|int|float|bool)\(\)")


def judge(views: Views, node: ast.AST, asks_callers: bool) -> Verdict | None:
    """None if it is no use of a library in view. `asks_callers` lets a parameter be what they pass."""
    if isinstance(node, ast.alias):
        return _import(views, node)
    if isinstance(node, ast.Attribute):
        return _attribute(views, node, asks_callers)
    return _name(views, node) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) else None


def judge_path(views: Views, parts: Sequence[str], modules: int, importer: str) -> Verdict | None:
    """`judge_dotted`, with the new home of a name that is gone."""
    verdict = judge_dotted(views, parts, modules, importer)
    if verdict and verdict.outcome == "broken" and views.old and verdict.name.count(".") == len(parts) - 1:
        return with_new_home(views, verdict, look_up(views.old, parts, modules, importer).member)
    return verdict


def _import(views: Views, alias: ast.alias) -> Verdict | None:
    statement, importer = parent(alias), module_of(alias).path
    source = import_source(statement) if isinstance(statement, ast.ImportFrom) else alias.name
    parts = source.split(".")
    if source.startswith(".") or views.new.program.layout.is_first_party(source, importer):
        return None
    named = [alias.name] if isinstance(statement, ast.ImportFrom) and alias.name != "*" else []
    verdict = judge_path(views, [*parts, *named], len(parts), importer)
    if verdict is None or verdict.outcome not in ("broken", "deprecated"):
        return None
    if named and views.old and verdict.name != f"{source}.{alias.name}":  # the whole module went
        before = look_up(views.old, [*parts, *named], len(parts), importer).member
        moved = with_new_home(views, verdict._replace(name=alias.name), before)
        return verdict._replace(new_home=moved.new_home)
    return verdict


def _name(views: Views, node: ast.Name) -> Verdict | None:
    before, after = (view.program.values(node) if view else () for view in views)
    if verdict := judge_call(views, node, before, after):
        return verdict
    old, new = (_library_symbol(view, node) for view in views)
    if views.old and old and not new and not module_of(node).symbol(node.id):  # it came by `import *`
        if after == (UNKNOWN,) and not views.new.holding(node.id):
            return Verdict("broken", old.path, node.id, "is gone", old, raises="NameError")
    if new is None:
        return None
    holder = ModuleValue.of(new.path)
    earlier = member_of(views.old, ModuleValue.of(old.path), old.name) if views.old and old else None
    return compared(views, earlier, member_of(views.new, holder, new.name), new.path, new.name)


def _library_symbol(view: View | None, node: ast.Name) -> Symbol | None:
    named = view.program.named(node) if view else []
    return next((symbol for symbol in reversed(named) if is_library(symbol.path)), None)


def _attribute(views: Views, node: ast.Attribute, asks_callers: bool) -> Verdict | None:
    received = _receivers(views.new, node.value, asks_callers)
    if is_informative(received) and not _holders(views.new, received) and not _plain_kind(received):
        return None
    receivers = [_receivers(views.old, node.value, asks_callers) if views.old else (), received]
    before, after = _paired_holders(views, *receivers)
    if not after or (views.old and not before):
        return _on_plain_result(views, node, receivers) or _by_name_alone(views, node, receivers)
    name = node.attr
    sides = [(view, holders) for view, holders in zip(views, (before, after), strict=True) if view]
    if views.old and not any(may_have(view, holder, name) for view, holders in sides for holder in holders):
        return None  # as a model's manager, which neither release spells
    now = min((member_of(views.new, holder, name) for holder in after), key=lambda it: it.state == "missing")
    if now.state == "found" and isinstance(node.ctx, ast.Load):
        values = [_values_of(view, holders, name) for view, holders in sides]
        called = judge_call(views, node, values[0] if views.old else (), values[-1])
        if called and (called.outcome == "broken" or not now.is_deprecated):
            return called
    earlier = [member_of(views.old, holder, name) for holder in before] if views.old else []
    then = min(earlier, key=lambda it: it.state != "found", default=None)
    is_module = isinstance(after[0], ModuleValue)
    if then and then.state != "found" and not is_module:
        return None
    path, owner = _place_of(views.new, after[0])
    verdict = compared(views, then, now, path, f"{owner}.{name}")
    if verdict is None or verdict.outcome != "broken":
        return verdict
    if not isinstance(node.ctx, ast.Load):
        return None if is_module else _set_in_vain(views.new, verdict, name)
    # Where the old release's class still has it, the annotation may lie, as that of a proxy does.
    if any(member_of(views.new, it, name).state != "missing" for it in _moved_on(views.new, before, after)):
        calls = [it for it in sources_of(views.new.program, node.value) if isinstance(it, ast.Call)]
        is_result = any(not is_library(module_of(call).path) for call in calls)
        return verdict._replace(is_proved=False) if is_result else None
    verdict = _read_in_vain(views, verdict, name, receivers[1], after)
    return with_new_home(views, verdict, then) if verdict and is_module and then else verdict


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
    views: Views, verdict: Verdict, name: str, receivers: Values, holders: list[Holder]
) -> Verdict | None:
    """Unless the project supplies the attribute itself, or the receiver may be something else."""
    # What a class sets on itself is among its members, and says nothing of other objects.
    if any(dotted(receiver) != "self" for receiver in assigned_on(views.new.program, name)):
        return None
    others = tuple(value for value in receivers if value is not NONE and value not in holders)
    if is_informative(others):
        return None
    is_known = not others or not views.new.holding(name)
    has_control = bool(views.old) or isinstance(holders[0], ModuleValue)
    return verdict._replace(is_proved=verdict.is_proved and is_known and has_control)


def _receivers(view: View, node: ast.expr, asks_callers: bool) -> Values:
    values = view.program.values(node)
    return view.program.inference.values(node) if asks_callers and not is_informative(values) else values


def _holders(view: View, values: Values) -> list[Holder]:
    """The libraries' modules, and the classes that are or extend one of theirs."""
    found: list[Holder] = [it for it in values if isinstance(it, ModuleValue) and is_library(it.stem)]
    for value in values:
        if isinstance(value, Instance | ClassValue | Super):
            cls = value.receiver.symbol if isinstance(value, Super) else value.symbol
            found += [value] * any(is_library(base.path) for base in view.program.classes.lineage(cls))
    return found


def _translated(view: View, holder: Holder) -> Holder | None:
    if isinstance(holder, Instance | ClassValue) and (cls := view.counterpart(holder.symbol)):
        return type(holder)(cls, False) if cls.kind == "class" else None
    return None


def _place_of(view: View, holder: Holder) -> tuple[str, str]:
    if isinstance(holder, ModuleValue):
        return holder.path or holder.stem, view.program.layout.module_name(holder.path or f"{holder.stem}.py")
    cls = holder.receiver.symbol if isinstance(holder, Super) else holder.symbol
    base = next(base for base in view.program.classes.lineage(cls) if is_library(base.path))
    return base.path, base.name


def _is_only_set(view: View, name: str) -> bool:
    modules = view.program.files.modules(view.program.files.containing(name, WordContext.AFTER_DOT))
    mentions = [node for module in modules for node in module.mentions(name, ".")]
    return not any(isinstance(getattr(node, "ctx", None), ast.Load) for node in mentions)


def _plain_kind(values: Values) -> str:
    """`str` for what can only be text, and so on."""
    found = (
        _PLAIN_RESULT.fullmatch(values[0].name)
        if len(values) == 1 and isinstance(values[0], External)
        else None
    )
    return found[1] if found else ""


def _on_plain_result(views: Views, node: ast.Attribute, receivers: list[Values]) -> Verdict | None:
    """A function that now says it returns text or a number, which lacks the attribute."""
    kind = _plain_kind(receivers[1])
    if not kind or receivers[0] == receivers[1] or not views.old:
        return None
    source, *others = sources_of(views.new.program, node.value)
    if others or hasattr(getattr(builtins, kind), node.attr) or not isinstance(source, ast.Call):
        return None
    callees = views.new.program.callees(source)
    if len(callees) != 1 or not is_library((new := callees[0].symbol).path):
        return None
    text = f"returns {kind} now, which has no '{node.attr}'"
    return Verdict("broken", new.path, f"{new.qualname}()", text, views.old.counterpart(new), new, False)


def _by_name_alone(views: Views, node: ast.Attribute, receivers: list[Values]) -> Verdict | None:
    """A method that is called on something unknown, and whose telling name only a public class had."""
    name, program = node.attr, views.new.program
    if is_informative(receivers[1]) or (views.old and _holders(views.old, receivers[0])):
        return None
    is_telling = "_" in name.strip("_") or len(name) > 6
    if not views.old or not is_telling or not call_of(node):
        return None
    if views.new.holding(name) or program.files.containing(name, WordContext.DEFINED):
        return None
    methods = (symbol for symbol in views.old.definitions(name) if symbol.owner and symbol.function)
    old = next((method for method in methods if not method.qualname.startswith("_")), None)
    top = old and program.layout.module_name(old.path).partition(".")[0]
    is_imported = any(re.split("[.:]", source)[0] == top for source in module_of(node).outline.imports)
    if old is None or not is_imported or assigned_on(program, name):
        return None
    return Verdict(
        "broken", old.path, old.qualname, "is gone, and this looks like a call of it", old, None, False
    )
