"""A name that the package exports broke its contract, whether or not the repository uses it."""

from collections.abc import Iterator
from posixpath import dirname, join

from blastradius.diff.patch import Patch
from blastradius.frameworks.members import lacks
from blastradius.rules.contracts.call_results import style_of
from blastradius.rules.contracts.call_search import contract_diffs
from blastradius.rules.contracts.lost_names import lost_names
from blastradius.rules.contracts.replacements import Replacement, replacements
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.inference.values import ModuleValue
from blastradius.semantic.program import Program
from blastradius.semantic.references.links import CONSTRUCTORS
from blastradius.syntax.symbols import Binding, Module, Symbol


@detector("public-api-break")
def public_api_break(patch: Patch) -> Iterator[Evidence]:
    told: set[Symbol] = set()
    for replaced in replacements(patch):
        new = replaced.new
        if not (breaks := _breaks(patch, replaced)):
            continue
        name = _public_name(patch.base, replaced.old)
        place = new.member("__init__") or new if new.kind == "class" else new
        if name and place not in told and _public_name(patch.head, new):
            told.add(place)
            yield Evidence(
                place, f"{name} is exported, and its contract broke: {'; '.join(breaks[:3])}", place
            )
    for lost in lost_names(patch):
        old = lost.symbol
        is_member = lost.cls is not None and old.name == lost.name
        if is_member and (name := _public_name(patch.base, old)) and old not in told:
            told.add(old)
            yield Evidence(old, f"{name} was public, and is gone", old, side="base")
    yield from _gone(patch)


def _breaks(patch: Patch, replaced: Replacement) -> list[str]:
    old, new = replaced
    change = patch.change_of(new)
    if old.kind == new.kind == "function":
        if old.is_property != new.is_property or style_of(old) != style_of(new):
            return ["it is called in another way now"]
        if change and change.base is old and not change.heads_changed:
            return []
    diffs = [diff for diff in contract_diffs(patch, replaced) if diff.may_break_calls]
    if not diffs or (old.decorators != new.decorators and not patch.head.keeps_signature(new)):
        return []
    breaks = [
        sentence for sentence in diffs[0].sentences() if not sentence.startswith(("optional", "default"))
    ]
    return breaks or ["parameters moved"]


def _gone(patch: Patch) -> Iterator[Evidence]:
    """Exports that a changed file no longer has, and definitions that an unchanged one still exports."""
    gone: dict[Symbol, str] = {}
    for lost in lost_names(patch):
        module = lost.symbol.module
        if lost.cls or patch.base.is_test(lost.symbol):
            continue
        for old in module.scope.members if lost.symbol.kind == "module" else [lost.symbol]:
            for exporter, name in _exporters(patch.base, old):
                now = patch.head.layout.at(ModuleValue.of(exporter.path).stem)
                if now is None or lacks(patch.head, now, name) or not patch.head.names.member(now, name):
                    gone.setdefault(
                        _definition(patch.base, old), f"{patch.base.dotted_name(exporter.scope)}.{name}"
                    )
    for old, name in gone.items():
        new = patch.counterpart(old)
        yield Evidence(new or old, f"{name} was exported, and is gone", old, side="head" if new else "base")


def _public_name(program: Program, symbol: Symbol) -> str:
    if program.is_test(symbol) or symbol.is_local:
        return ""
    if symbol.owner:
        is_public = not symbol.name.startswith("_") or symbol.name in ("__call__", *CONSTRUCTORS)
        above = _public_name(program, symbol.owner) if is_public else ""
        return above and f"{above}.{symbol.name}"
    names = [f"{program.dotted_name(module.scope)}.{name}" for module, name in _exporters(program, symbol)]
    return names[-1] if names else ""


def _exporters(program: Program, symbol: Symbol) -> Iterator[tuple[Module, str]]:
    """Its own file and the packages around it, if they list it in `__all__` or, without one, offer it."""
    paths, folder = [symbol.path], symbol.path
    while folder := dirname(folder):
        paths.append(join(folder, "__init__.py"))
    meant = _definition(program, symbol)
    for module in filter(None, map(program.module, dict.fromkeys(paths))):
        exports, is_package = module.outline.exports, module.path.endswith("__init__.py")
        if exports is None and not is_package:
            continue
        if any(part.startswith("_") for part in program.layout.module_name(module.path).split(".")):
            continue
        for name in dict.fromkeys(module.spellings(symbol.name)):
            if name in exports if exports is not None else not name.startswith("_"):
                found = program.names.member(ModuleValue.of(module.path), name)
                if any(isinstance(value, Binding) and value.symbol is meant for value in found):
                    yield module, name


def _definition(program: Program, symbol: Symbol) -> Symbol:
    return next(
        (value.symbol for value in program.names.follow(symbol) if isinstance(value, Binding)), symbol
    )
