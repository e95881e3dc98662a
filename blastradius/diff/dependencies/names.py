"""What a bump does to a name that is imported, or read from a module or an object."""

import re
from collections.abc import Sequence

from blastradius.diff.dependencies.member import Member
from blastradius.diff.dependencies.module_members import look_up, of_module
from blastradius.diff.dependencies.verdict import Verdict, differs
from blastradius.diff.dependencies.view import View, Views
from blastradius.semantic.inference.values import ModuleValue
from blastradius.semantic.library_roots import is_library
from blastradius.syntax.symbols import Symbol


def judge_dotted(views: Views, parts: Sequence[str], modules: int, importer: str) -> Verdict | None:
    """For the first thing in a dotted name that is no module. `modules` is as for `look_up`."""
    after = look_up(views.new, parts, modules, importer)
    parts = parts[: after.length]
    before = look_up(views.old, parts, modules, importer) if views.old else None
    places = [found.holder or found.member.module for found in filter(None, (before, after))]
    if not any(place and is_library(place.stem) for place in places):
        return None
    if before and (before.length < after.length or (before.member.module and not before.member.symbol)):
        return None
    path = next(place.path or place.stem for place in places if place and is_library(place.stem))
    verdict = compared(views, before and before.member, after.member, path, ".".join(parts))
    is_import = after.length <= modules + 1
    return verdict and verdict._replace(raises="ImportError" if is_import else "AttributeError")


def compared(views: Views, before: Member | None, after: Member, path: str, name: str) -> Verdict | None:
    """None where the name is no library's, was missing before too, or cannot be told about."""
    old, last = before and before.symbol, name.rpartition(".")[2]
    if any(symbol and not is_library(symbol.path) for symbol in (old, after.symbol)):
        return None
    verdict = Verdict("same", path, name, old=old, new=after.symbol)
    if after.state == "found":
        if after.is_deprecated and not (before and before.is_deprecated):
            return verdict._replace(outcome="deprecated", text="is deprecated" + " now" * bool(before))
        if old and after.symbol and not old.is_special and differs(old, after.symbol):
            return verdict._replace(outcome="changed", text="changed inside")
        return None if after.module else verdict
    if before and before.state == "missing":
        return None
    was_there = bool(before and before.state == "found")
    is_proved = after.state == "missing" and after.is_sure
    if after.state == "unknown" and not (old and old.main and not views.new.holding(last)):
        return None
    if not was_there and not is_proved:
        return None
    text = "raises as it is imported" if after.module else "is gone" if was_there else "does not exist"
    return verdict._replace(outcome="broken", text=text, is_proved=is_proved, new=None)


def with_new_home(views: Views, verdict: Verdict, before: Member) -> Verdict:
    """For a name that a module lost: where the same thing can be imported from now."""
    name, old = verdict.name.rpartition(".")[2], before.symbol
    if before.outside:
        home, _, its_name = before.outside.rpartition(".")
        return verdict._replace(new_home=home) if its_name == name else verdict
    new = views.new.counterpart(old) if old and old.main and old.name == name else None
    if new is None or old is None or views.old is None or "/tests/" in new.path:
        return verdict
    earlier = views.old.program.symbol(new.id)
    if earlier and earlier.kind != "import" and earlier.id != old.id:
        return verdict  # a namesake, which was there all along
    homes = [home for home in _exporters(views.new, new) if not re.search(r"(?:^|\.)_", home)]
    return verdict._replace(new=new, new_home=homes[0]) if homes else verdict


def _exporters(view: View, symbol: Symbol) -> list[str]:
    """Its module and the packages around it that have it too, shortest first."""
    layout, names = view.program.layout, view.program.names
    parts = layout.module_name(symbol.path).split(".")
    dotted = [".".join(parts[:count]) for count in range(1, len(parts) + 1)]
    own = names.member(ModuleValue.of(symbol.path), symbol.name)
    return [
        name
        for name in dotted
        for module in layout.find(name, symbol.path)
        if names.member(module, symbol.name) == own and of_module(view, module, symbol.name).state == "found"
    ]
