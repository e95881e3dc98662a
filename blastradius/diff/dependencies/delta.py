"""The names that differ between the releases, found in their text, so that few of their uses are parsed."""

import re
from typing import NamedTuple

from blastradius.diff.contracts import SignatureDiff, call_style
from blastradius.diff.dependencies.standard_bases import sure_members
from blastradius.diff.dependencies.view import View
from blastradius.semantic.definitions import decorated_source_of
from blastradius.syntax.signatures import Signature
from blastradius.syntax.symbols import Module, Symbol

_PARAMETER = re.compile(r"""[(,#\n]\s*["']?(\w+)["']?\s*(?=[:=,)])""")
_HEAD = re.compile(r"(?s).*?\b(?:def|class) .*?:[ \t]*(?:#[^\n]*|\.\.\.)?(?:\n|$)")
_KEY = re.compile(r"""(?:\.(?:pop|get)\(|\[)["'](\w+)["']|["'](\w+)["'] in """)
_ALARM = re.compile(r"\braise\b|(?i:deprecat)|RemovedIn|FutureWarning")


class Delta(NamedTuple):
    # Names that went, and functions that take other arguments or have begun to raise or warn.
    risky: set[str]
    # Parameters that went.
    keywords: set[str]
    # Functions and variables whose text differs in any way.
    edited: set[str]
    # Methods that the libraries' new lines call, or whose calls went.
    called: set[str]
    # The new release's methods that have become abstract.
    abstract: list[Symbol]


def delta_of(old: View, new: View) -> Delta:
    delta = Delta(set(), set(), set(), set(), [])
    for path in sorted(old.sources.keys() | new.sources.keys()):
        if old.sources.get(path) != new.sources.get(path) and "/tests/" not in path:
            before, after = old.program.module(path), new.program.module(path)
            lines = [set(module.lines) if module else set() for module in (before, after)]
            delta.called.update(re.findall(r"\.(\w+)\(", "\n".join(lines[0] ^ lines[1])))
            if before:
                _compare(delta, (old, new), before, after)
            for symbol in after.symbols_of_kind("function") if after and "abstract" in after.text else ():
                twin = before and before.symbol(symbol.qualname)
                if "abstractmethod" in symbol.decorators and not (
                    twin and "abstractmethod" in twin.decorators
                ):
                    delta.abstract.append(symbol)
    return delta


def _compare(delta: Delta, views: tuple[View, View], before: Module, after: Module | None) -> None:
    is_package = before.path.endswith("/__init__.py")
    for symbol in before.symbols():
        if symbol.is_local or (symbol.kind == "import" and not is_package):
            continue
        twin, was = after.symbol(symbol.qualname) if after else None, decorated_source_of(symbol)
        if twin is None or twin.kind != symbol.kind:
            delta.risky.update([symbol.name, *symbol.stores] if not symbol.is_special else ())
            if symbol.name == "__init__" and (heir := views[1].counterpart(symbol)):
                delta.keywords.update(_keywords(was) - _keywords(decorated_source_of(heir)))
            is_field = symbol.kind == "variable" and symbol.owner and symbol.owner.decorators
            delta.keywords.update([symbol.name] if is_field else ())
        elif symbol.kind == "import" or was == (now := decorated_source_of(twin)):
            continue
        elif symbol.kind == "class":
            delta.risky.update(symbol.stores.keys() - twin.stores.keys())
            delta.risky.update(_lost_with_bases(views, symbol, twin) if _head(was) != _head(now) else ())
        else:
            delta.edited.add(symbol.name)
            if symbol.kind == "function":
                delta.keywords.update(_keywords(was) - _keywords(now))
                is_alarmed = len(_ALARM.findall(now)) > len(_ALARM.findall(was))
                if is_alarmed or (_head(was) != _head(now) and _takes_less(symbol, twin)):
                    delta.risky.add(symbol.name)
            if symbol.name == "__getattr__" or (symbol.kind == "variable" and not symbol.owner):
                delta.risky.update(_strings(was) - _strings(now))  # a table of lazy or exported names


def _takes_less(old: Symbol, new: Symbol) -> bool:
    """Whether the new head may refuse a call, or give it something else."""
    if (
        not (old.function and new.function)
        or call_style(old) != call_style(new)
        or old.decorators != new.decorators
    ):
        return True
    diff = SignatureDiff.between(Signature.of(old.function), Signature.of(new.function))
    return diff.may_break_calls or bool(diff.changed_defaults)


def _lost_with_bases(views: tuple[View, View], old: Symbol, new: Symbol) -> set[str]:
    before, after = (
        {name for base in view.program.classes.order(cls) for name in _member_names(base)}
        for view, cls in zip(views, (old, new), strict=True)
    )
    return before - after


def _member_names(cls: Symbol | str) -> list[str]:
    if isinstance(cls, str):
        return [name for name in sure_members(cls) if not name.startswith("_")]
    return [*cls.stores, *(member.name for member in cls.members)]


def _head(source: str) -> str:
    found = _HEAD.match(source)
    return found[0] if found else source


def _keywords(source: str) -> set[str]:
    """What a function may take by keyword: the names in its head, and the keys that it reads from `**`."""
    head = _head(source)
    keys = ["".join(key) for key in _KEY.findall(source)] if "**" in head else []
    return {*_PARAMETER.findall(head), *keys} - {"self", "cls"}


def _strings(source: str) -> set[str]:
    return set(re.findall(r"""["'](\w+)["']""", source))
