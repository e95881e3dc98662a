"""Whether a library's module has a name, in one view."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from blastradius.diff.dependencies.dead_ends import warns
from blastradius.diff.dependencies.hooks import hook_reply
from blastradius.diff.dependencies.member import UNTOLD, Member, is_set_from_outside, may_spell
from blastradius.diff.dependencies.view import ANY_NEW_PACKAGE, View
from blastradius.semantic.inference.values import UNKNOWN, External, ModuleValue
from blastradius.semantic.names import symbols_among
from blastradius.syntax.flow import is_for_type_checkers
from blastradius.syntax.symbols import Module

_MAKES_MODULES = re.compile(
    r"\bsys\.modules(?:\[.*\] *=(?!=)|\.(?:update|setdefault))|\bmeta_path\b|__path__(?: \+?= |\.)"
)
_REPLACES_ITSELF = re.compile(r"\bsys\.modules\[__name__\](?:\.__class__)? *=(?!=)")


class Lookup(NamedTuple):
    """How far a dotted name leads through modules: `member` is what its first `length` parts name."""

    member: Member
    length: int
    holder: ModuleValue | None


def look_up(view: View, parts: Sequence[str], modules: int, importer: str) -> Lookup:
    """The first `modules` parts are imported, and so must be files; the others are attributes."""
    holder, member = None, UNTOLD
    for length, part in enumerate(parts, 1):
        if length > modules and holder:
            member = of_module(view, holder, part)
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
    raises = any(isinstance(it, ast.Raise) for it in _run_on_import(module, "raise"))
    steps = [it.value for it in _run_on_import(module, "DeprecationWarning") if isinstance(it, ast.Expr)]
    is_deprecated = any(isinstance(step, ast.Call) and warns(step) for step in steps)
    return Member("missing" if raises else "found", module.scope, value, is_deprecated=is_deprecated)


def _run_on_import(module: Module, word: str) -> Iterator[ast.stmt]:
    """The statements with the word that stand at the top of the module."""
    for number in sorted(set(module.chunks_with(word)) - module.function_chunks):
        if not module.outline.chunk_scopes[number]:
            yield from module.chunk(number).statements


def _without_file(view: View, holder: ModuleValue | None, name: str) -> Member:
    module = view.program.module(holder.path) if holder else None
    if holder is None or module is None or re.search("extend_path|declare_namespace", module.text):
        view.wanted.add(ANY_NEW_PACKAGE)  # another package may have taken over this part of the namespace
        return Member("missing", is_sure=holder is None)
    is_compiled = not holder.is_package and (holder.path.endswith(".pyi") or module.symbol("__getattr__"))
    return UNTOLD if is_compiled or _may_be_aliased(view, module, name) else Member("missing")


def _may_be_aliased(view: View, holder: Module, name: str) -> bool:
    """Whether code that runs before the import may put a module of this name into `sys.modules`."""
    top = view.program.layout.module_name(holder.path).partition(".")[0]
    roots = [view.program.module(it.path) for it in view.program.layout.find(top, holder.path)]
    starts = [holder, *filter(None, roots)]
    if any(_MAKES_MODULES.search(it.text) and re.search(rf"meta_path|\b{name}\b", it.text) for it in starts):
        return True
    helpers = [it for start in starts for it in _imported_by(view, start) if _MAKES_MODULES.search(it.text)]
    return any(re.search(rf"""["'][\w.]*\b{name}["']""", it.text) for it in helpers)


def of_module(view: View, holder: ModuleValue, name: str) -> Member:
    program = view.program
    referents, module = program.names.member(holder, name), program.module(holder.path)
    if modules := [referent for referent in referents if isinstance(referent, ModuleValue)]:
        return _as_imported(view, modules[0])
    if module is None:
        return _without_file(view, holder, name)
    if _is_only_declared(view, holder, module, name):
        return Member("missing", is_sure=False)
    is_written = bool(module.symbol(name)) or _is_starred(view, module, name, {module})
    reply = None if is_written else hook_reply(program, module.symbol("__getattr__"), name)
    if is_written or referents not in ((), (UNKNOWN,)) or (reply and reply.is_given):
        symbol = next(reversed(symbols_among(referents)), None)
        outside = next((referent.name for referent in referents if isinstance(referent, External)), "")
        view.wanted.update(filter(None, [outside.partition(".")[0]]))
        return Member("found", symbol, outside=outside, is_deprecated=bool(reply and reply.warns))
    hands_over = _REPLACES_ITSELF.search(module.text) and module.named("__getattr__")
    if name.startswith("__") or module.outline.problem or hands_over:
        return UNTOLD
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
    if _may_give(view, module, name) or is_set_from_outside(view, holder.stem.rpartition("/")[2], name):
        return UNTOLD
    is_described = module.path.endswith(".pyi") or program.names.makes_names(holder)
    return Member("missing", is_sure=not referents and not (is_described and view.holding(name)))


def _is_only_declared(view: View, holder: ModuleValue, module: Module, name: str) -> bool:
    """Whether nothing but code for type checkers binds the name."""
    symbol = module.symbol(name)
    return (
        symbol is not None
        and all(it.conditional and it.node and is_for_type_checkers(it.node) for it in symbol.bindings)
        and not (module.outline.star_imports or view.program.names.has_unwritten_names(holder))
        and not (_may_give(view, module, name) or is_set_from_outside(view, "", name))
    )


def _is_starred(view: View, module: Module, name: str, seen: set[Module]) -> bool:
    """Whether a `*` brings the name, also where its definition cannot be found."""
    for source in module.outline.star_imports:
        for value in view.program.layout.find(source, module.path):
            if (origin := view.program.module(value.path)) is None or origin in seen:
                continue
            seen.add(origin)
            exports = origin.outline.exports
            if exports and name in exports:
                return True
            # An `__all__` that starts empty, or that a function adds to, is filled by decorators.
            is_open = not exports or "__all__.append" in origin.text
            if (
                is_open
                and not name.startswith("_")
                and (origin.symbol(name) or _is_starred(view, origin, name, seen))
            ):
                return True
    return False


def _makes_tombstones(module: Module) -> bool:
    """Whether it defines a stand-in for removed names: a class that raises as soon as it is used."""
    hooks = [symbol.function for symbol in module.named("__call__")]
    return any(hook and isinstance(hook.body[0], ast.Raise) and len(hook.body) == 1 for hook in hooks)


def _by_stub(view: View, module: Module, name: str) -> Member:
    """Where the source cannot tell, a stub beside it says what the module has."""
    stub = view.program.module(f"{module.path}i")
    if stub is None or stub.outline.problem or stub.symbol("__getattr__"):
        return UNTOLD
    referents = view.program.names.member(ModuleValue.of(stub.path), name)
    if stub.symbol(name) or symbols_among(referents):
        return Member("found")
    return UNTOLD if referents or name.startswith("_") else Member("missing", is_sure=False)


def _imported_by(view: View, module: Module) -> list[Module]:
    loads = [source.partition(":") for _, source, _ in module.outline.loads]
    sources = {it for path, _, name in loads for it in (path, f"{path.removesuffix('.')}.{name}")}
    found = [value for source in sorted(sources) for value in view.program.layout.find(source, module.path)]
    return [other for value in found if (other := view.program.module(value.path))]


def _may_give(view: View, module: Module, name: str) -> bool:
    """Whether it binds the name in some scope, or has it in a string that it may make a name from."""
    is_dynamic = view.program.names.makes_names(ModuleValue.of(module.path))
    if is_dynamic and (module.named(name) or may_spell(module.text, name)):
        return True
    return any(isinstance(mention, ast.Global | ast.NamedExpr) for mention in module.mentions(name))
