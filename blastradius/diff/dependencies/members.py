"""Whether a library's module or class has a name, in one view."""

import ast
import builtins
import re
import sys
from collections.abc import Sequence
from typing import Literal, NamedTuple

from blastradius.diff.dependencies.hooks import hook_reply
from blastradius.diff.dependencies.view import ANY_NEW_PACKAGE, View
from blastradius.semantic.classes import UNSEEN
from blastradius.semantic.definitions import decorated_source_of
from blastradius.semantic.inference.values import UNKNOWN, ClassValue, External, Instance, ModuleValue, Super
from blastradius.semantic.names import symbols_among
from blastradius.semantic.witness.stubs import standard_names
from blastradius.syntax.symbols import Module, Symbol

Holder = ModuleValue | ClassValue | Instance | Super

_SETS_BY_NAME = re.compile(r"\bsetattr\(|__dict__|\bvars\(|\blocals\(\)")
_MAKES_MODULES = re.compile(
    r"\bsys\.modules(?:\[.*\] *=(?!=)|\.(?:update|setdefault))|\bmeta_path\b|__path__(?: \+?= |\.)"
)


class Member(NamedTuple):
    state: Literal["found", "missing", "unknown"]
    # Its definition, or the module that it is.
    symbol: Symbol | None = None
    module: ModuleValue | None = None
    # For a name that the library takes from another package: what it is called there.
    outside: str = ""
    # Whether nothing that we cannot read could supply a missing one.
    is_sure: bool = True
    is_deprecated: bool = False


class Lookup(NamedTuple):
    """How far a dotted name leads through modules: `member` is what its first `length` parts name."""

    member: Member
    length: int
    holder: ModuleValue | None


_UNKNOWN = Member("unknown")


def member_of(view: View, holder: Holder, name: str) -> Member:
    if isinstance(holder, ModuleValue):
        return _of_module(view, holder, name)
    if isinstance(holder, Super):
        found = _of_class(view, holder.receiver._replace(exact=True), name, holder.after)
        return found._replace(is_sure=False)  # a subclass may put another class behind this one
    return _of_class(view, holder, name)


def may_have(view: View, holder: Holder, name: str) -> bool:
    """False where `member_of` cannot find it, which takes far longer to tell missing from unknown."""
    if isinstance(holder, ModuleValue):
        return True
    classes, cls = view.program.classes, (holder.receiver if isinstance(holder, Super) else holder).symbol
    return classes.has(cls, name) or classes.has(cls, "__getattr__")


def look_up(view: View, parts: Sequence[str], modules: int, importer: str) -> Lookup:
    """The first `modules` parts are imported, and so must be files; the others are attributes."""
    holder, member = None, _UNKNOWN
    for length, part in enumerate(parts, 1):
        if length > modules and holder:
            member = _of_module(view, holder, part)
        else:
            found = view.program.layout.find(".".join(parts[:length]), importer)
            member = _as_imported(view, found[0]) if found else _without_file(view, holder, part)
        if member.state != "found" or member.module is None or length == len(parts):
            return Lookup(member, length, holder)
        holder = member.module
    return Lookup(member, 0, None)


def _as_imported(view: View, value: ModuleValue) -> Member:
    module = view.program.module(value.path)
    if module is None:
        return Member("found", module=value)
    state: Literal["found", "missing"] = "missing" if _runs(module, "raise", ast.Raise) else "found"
    warns = _runs(module, "DeprecationWarning", ast.Expr)
    return Member(state, module.scope, value, is_deprecated=warns)


def _runs(module: Module, word: str, kind: type[ast.stmt]) -> bool:
    """Whether a statement with the word stands at the top of the module, under no condition."""
    outline = module.outline
    loose = set(module.chunks_with(word)) - module.function_chunks
    chunks = [module.chunk(number) for number in sorted(loose) if not outline.chunk_scopes[number]]
    return any(
        isinstance(statement, kind) and not isinstance(getattr(statement, "value", None), ast.Constant)
        for chunk in chunks
        for statement in chunk.statements
    )


def _without_file(view: View, holder: ModuleValue | None, name: str) -> Member:
    text = view.program.files.module(holder.path).text if holder and holder.path else ""
    if holder is None or not holder.path or re.search("extend_path|declare_namespace", text):
        view.wanted.add(ANY_NEW_PACKAGE)  # another package may have taken over this part of the namespace
        return Member("missing", is_sure=holder is None)
    makes_modules = _MAKES_MODULES.search(text) and (re.search(rf"\b{name}\b", text) or "meta_path" in text)
    return _UNKNOWN if makes_modules or not holder.is_package else Member("missing")


def _of_module(view: View, holder: ModuleValue, name: str) -> Member:
    program = view.program
    referents, module = program.names.member(holder, name), program.module(holder.path)
    if modules := [referent for referent in referents if isinstance(referent, ModuleValue)]:
        return _as_imported(view, modules[0])
    if module is None:
        return _without_file(view, holder, name)
    is_written = bool(module.symbol(name) or program.names.starred(module, name) not in ((), (UNKNOWN,)))
    reply = None if is_written else hook_reply(program, module.symbol("__getattr__"), name)
    if is_written or referents not in ((), (UNKNOWN,)) or (reply and reply.is_given):
        symbol = next(reversed(symbols_among(referents)), None)
        outside = next((referent.name for referent in referents if isinstance(referent, External)), "")
        view.wanted.update(filter(None, [outside.partition(".")[0]]))
        return Member("found", symbol, outside=outside, is_deprecated=bool(reply and reply.warns))
    if name.startswith("__") or module.outline.problem:
        return _UNKNOWN
    if reply and reply.is_refused and reply.is_singled_out:
        return Member("missing")
    unseen = [
        source for source in module.outline.star_imports if not program.layout.find(source, module.path)
    ]
    view.wanted.update(source.partition(".")[0] for source in unseen)
    is_open = bool(referents) or program.names.makes_names(holder)
    givers = (
        [it for it in (module, *_imported_by(view, module)) if _may_give(view, it, name)] if is_open else []
    )
    if givers and all(map(_makes_tombstones, givers)):
        return Member("missing", is_sure=False)
    if unseen or givers or (reply and not reply.is_refused):
        return _by_stub(view, module, name)
    if referents and _by_stub(view, module, name).state == "found":  # compiled code gives it
        return Member("found")
    if _may_give(view, module, name) or _is_set_from_outside(view, holder.stem.rpartition("/")[2], name):
        return _UNKNOWN
    is_described = module.path.endswith(".pyi") or program.names.makes_names(holder)
    return Member("missing", is_sure=not referents and not (is_described and view.holding(name)))


def _makes_tombstones(module: Module) -> bool:
    """Whether it defines a stand-in for removed names: a class that raises as soon as it is used."""
    hooks = [symbol.function for symbol in module.named("__call__")]
    return any(hook and isinstance(hook.body[0], ast.Raise) and len(hook.body) == 1 for hook in hooks)


def _by_stub(view: View, module: Module, name: str) -> Member:
    """Where the source cannot tell, a stub beside it says what the module has."""
    stub = view.program.module(f"{module.path}i")
    if stub is None or stub.outline.problem or stub.symbol("__getattr__"):
        return _UNKNOWN
    referents = view.program.names.member(ModuleValue.of(stub.path), name)
    if stub.symbol(name) or symbols_among(referents):
        return Member("found")
    return _UNKNOWN if referents or name.startswith("_") else Member("missing", is_sure=False)


def _imported_by(view: View, module: Module) -> list[Module]:
    sources = {source.partition(":")[0] for _, source, _ in module.outline.loads}
    found = [value for source in sorted(sources) for value in view.program.layout.find(source, module.path)]
    return [other for value in found if (other := view.program.module(value.path))]


def _may_give(view: View, module: Module, name: str) -> bool:
    """Whether it binds the name in some scope, or has it in a string that it may make a name from."""
    is_dynamic = view.program.names.makes_names(ModuleValue.of(module.path))
    if is_dynamic and (module.named(name) or re.search(rf"""["']{name}["']""", module.text)):
        return True
    return any(isinstance(mention, ast.Global | ast.NamedExpr) for mention in module.mentions(name))


def _is_set_from_outside(view: View, holder: str, name: str) -> bool:
    pattern = rf"""(?<!\bself)(?<!\bcls)(?<=\w)\.{name}[ \t]*=(?!=)|setattr\(.*["']{name}["']"""
    return any(not holder or holder in module.text for module in view.modules_matching(name, pattern))


def _of_class(view: View, holder: Instance | ClassValue, name: str, after: Symbol | None = None) -> Member:
    program, cls = view.program, holder.symbol
    classes = program.classes
    if (symbol := classes.lookup(cls, name, after)) or any(name in it.stores for it in classes.lineage(cls)):
        return Member("found", symbol)
    metaclass = classes.metaclass(cls)
    makers = [metaclass] if isinstance(metaclass, Symbol) else []
    if name.startswith("__") or hasattr(type, name) or any(classes.has(maker, name) for maker in makers):
        return _UNKNOWN
    asked = cls if isinstance(holder, Instance) else next(iter(makers), None)
    hook = classes.lookup(asked, "__getattr__") if asked else None
    reply = hook_reply(program, hook, name)
    if reply and reply.is_given:
        return Member("found", is_deprecated=reply.warns)
    # One that serves data, such as a table's columns, does not stand in for a member that went.
    may_answer = bool(reply and not reply.is_refused)
    hands_on = bool(hook and reply and (reply.is_singled_out or _may_proxy(hook)))
    if (may_answer and hands_on) or (asked and classes.lookup(asked, "__getattribute__")):
        return _UNKNOWN
    if [base for base in classes.outside_bases(cls) if _outside_may_have(view, base, name)]:
        return _UNKNOWN
    family = [*classes.lineage(cls), *makers]
    if any(_lists_as_text(base, name) for base in family):
        return _UNKNOWN
    sources = map(decorated_source_of, family)
    if _is_set_from_outside(view, "", name) or (not holder.exact and _subclass_has(view, cls, name)):
        return _UNKNOWN
    is_filled = any(map(_SETS_BY_NAME.search, sources)) or any(it.decorators for it in classes.lineage(cls))
    return Member("missing", is_sure=not may_answer and not (is_filled and view.holding(name)))


def _may_proxy(hook: Symbol) -> bool:
    forwards = r"(?<!_)getattr\b|attrgetter|(?<!object)(?<!super\(\))\.__getattr"
    return hook.function is None or re.search(forwards, decorated_source_of(hook)) is not None


def _lists_as_text(cls: Symbol, name: str) -> bool:
    """As a slot, a field or a method to make: in a variable, a decorator or a method that sets by name."""
    search = re.compile(rf"""["']{name}["']""").search
    if not search(source := decorated_source_of(cls)):
        return False
    parts = [(member.kind, decorated_source_of(member)) for member in cls.members]
    listing = [text for kind, text in parts if kind == "variable" or _SETS_BY_NAME.search(text)]
    return any(map(search, [source.partition(f"class {cls.name}")[0], *listing]))


def _outside_may_have(view: View, base: str, name: str) -> bool:
    package, last = base.partition(".")[0], base.rpartition(".")[2]
    if package == "builtins":
        return hasattr(getattr(builtins, last, None), name)
    if package in sys.stdlib_module_names:
        return name in standard_names(base.rpartition(".")[0]) or name in ("name", "value")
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
