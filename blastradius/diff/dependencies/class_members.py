"""Whether a library's class, or one that extends it, has a name, in one view."""

import ast
import re

from blastradius.diff.dependencies.hooks import hook_reply
from blastradius.diff.dependencies.member import UNTOLD, Member, is_set_from_outside, may_spell
from blastradius.diff.dependencies.standard_bases import may_inherit, seems_inherited, sure_members
from blastradius.diff.dependencies.view import View
from blastradius.semantic.classes import UNSEEN
from blastradius.semantic.definitions import decorated_source_of
from blastradius.semantic.inference.values import ClassValue, Instance
from blastradius.semantic.python_versions import STANDARD_MODULES
from blastradius.syntax.ancestry import nodes_in
from blastradius.syntax.symbols import Symbol

_SETS_BY_NAME = re.compile(r"\bsetattr\(|__dict__|\bvars\(|\blocals\(\)")


def is_written_in(view: View, cls: Symbol, name: str) -> bool:
    """By the class or an ancestor: in its body, on `self`, or as a built-in type has it."""
    classes = view.program.classes
    return classes.has(cls, name) or any(name in sure_members(base) for base in classes.outside_bases(cls))


def of_class(view: View, holder: Instance | ClassValue, name: str, after: Symbol | None = None) -> Member:
    program, cls = view.program, holder.symbol
    classes = program.classes
    if (symbol := classes.lookup(cls, name, after)) or any(name in it.stores for it in classes.lineage(cls)):
        return Member("found", symbol)
    standard = [base for base in classes.outside_bases(cls) if base.partition(".")[0] in STANDARD_MODULES]
    if any(seems_inherited(base, name) for base in standard):
        return Member("found")
    metaclass = classes.metaclass(cls)
    makers = [metaclass] if isinstance(metaclass, Symbol) else []
    if name.startswith("__") or hasattr(type, name) or any(classes.has(maker, name) for maker in makers):
        return UNTOLD
    asked = cls if isinstance(holder, Instance) else next(iter(makers), None)
    hook = classes.lookup(asked, "__getattr__") if asked else None
    reply = hook_reply(program, hook, name)
    if reply and reply.is_given:
        return Member("found", is_deprecated=reply.warns)
    # One that serves data, such as a table's columns, does not stand in for a member that went.
    may_answer = bool(reply and not reply.is_refused)
    hands_on = bool(hook and reply and (reply.is_singled_out or _may_proxy(hook)))
    if (may_answer and hands_on) or (asked and classes.lookup(asked, "__getattribute__")):
        return UNTOLD
    if [base for base in classes.outside_bases(cls) if _outside_may_have(view, base, name)]:
        return UNTOLD
    family = [*classes.lineage(cls), *makers]
    if any(_lists_as_text(base, name) or _is_given_by_name(base, name) for base in family):
        return UNTOLD
    sources = map(decorated_source_of, family)
    if is_set_from_outside(view, "", name) or (not holder.exact and _subclass_has(view, cls, name)):
        return UNTOLD
    is_filled = any(map(_SETS_BY_NAME.search, sources)) or any(it.decorators for it in classes.lineage(cls))
    return Member("missing", is_sure=not may_answer and not (is_filled and view.holding(name)))


def _may_proxy(hook: Symbol) -> bool:
    forwards = r"(?<!_)getattr\b|attrgetter|(?<!object)(?<!super\(\))\.__getattr"
    return hook.function is None or any(
        re.search(forwards, ast.unparse(call.func)) for call in nodes_in(hook, ast.Call)
    )


def _lists_as_text(cls: Symbol, name: str) -> bool:
    """As a slot, a field or a method to make: in a variable, a decorator or a method that sets by name."""
    search = re.compile(rf"""["']{name}["']""").search
    if not search(source := decorated_source_of(cls)):
        return False
    parts = [(member.kind, decorated_source_of(member)) for member in cls.members]
    listing = [text for kind, text in parts if kind == "variable" or _SETS_BY_NAME.search(text)]
    return any(map(search, [source.partition(f"class {cls.name}")[0], *listing]))


def _is_given_by_name(cls: Symbol, name: str) -> bool:
    """By a `setattr` with a computed name beside the class: on it, or in what may be its decorator."""
    target = r"(?!self\b)\w+" if cls.decorators else cls.name
    text = cls.module.text
    return bool(re.search(rf"""setattr\(\s*{target},\s*(?!\s|["']\w+["'],)""", text)) and may_spell(
        text, name
    )


def _outside_may_have(view: View, base: str, name: str) -> bool:
    package = base.partition(".")[0]
    if package in STANDARD_MODULES:
        return may_inherit(base, name)
    if base == UNSEEN:
        return bool(view.holding(name))
    view.wanted.add(package)
    return True


def _subclass_has(view: View, cls: Symbol, name: str) -> bool:
    """A value that is declared as a class may be of any class below it."""
    classes = view.program.classes
    modules = view.modules_matching(name, rf"\.{name}\b[^\n(]*=|def {name}\b|^[ \t]+{name}[ \t]*[:=]")
    others = [other for module in modules for other in module.symbols_of_kind("class")]
    return any(
        (other.member(name) or name in other.stores) and classes.is_subclass(other, cls) for other in others
    ) or any(classes.has(below, name) for below in classes.subclasses(cls))
