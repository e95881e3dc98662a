"""Functions that a change puts at risk although they do not call it.

They get new arguments from it, stand in for it in a class hierarchy, or share state or a string with its
changed lines.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from posixpath import dirname
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.semantic.definitions import source_of
from blastradius.semantic.inference.values import UNKNOWN
from blastradius.semantic.layout import nearest_first
from blastradius.semantic.program import Program
from blastradius.semantic.references.receiver_guessing import COMMON_NAMES
from blastradius.syntax.ancestry import call_of, nodes_in
from blastradius.syntax.edited_code import calls_among, nodes_among
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import dotted, end, last_name, start, string_of
from blastradius.syntax.symbols import Module, Symbol

_MOST_CHANGES = 8  # beyond that, the changed functions fill the list by themselves
# A name that more files have is too common to tie two functions together, and less so for a weak tie.
_COMMON_FROM, _COMMON_FOR_WEAK_TIES = 10, 3
_TIES_OF_A_KIND = 8  # each further call or string of one edit says less about what is at risk
_INFERENCE_DEPTH = 3
_ASSIGNED, _OWN_READ, _OTHER_READ = 1.2, 0.6, 0.35
_SAME_STRING = 0.6
_STATE_KEEPERS = "__copy__ __deepcopy__ __getstate__ __reduce__ __eq__ copy clone _clone deconstruct".split()
_KEY = re.compile(r"\S{4,60}")


class Neighbour(NamedTuple):
    symbol: Symbol
    cause: Symbol
    # About 1 for the closest: how close the tie is, and how few others share it.
    closeness: float
    reason: str


def neighbours(patch: Patch) -> Iterator[Neighbour]:
    edited = [edit for edit in patch.source_changes if edit.head and edit.changes_behaviour]
    functions = [edit for edit in edited if edit.symbol.function]
    if len(functions) > _MOST_CHANGES:
        return
    program, opened = patch.head, set[str]()
    found: list[Neighbour] = []
    for change in functions:
        found += [*_callees(patch, change), *_relatives(program, change), *_sharers(program, change, opened)]
        found += _state_keepers(patch, change)
    for change in [edit for edit in edited if edit.kind == "modified"][:_MOST_CHANGES]:
        found += _spellers(program, change, opened)
    yield from (neighbour for neighbour in found if _is_worth_testing(patch, neighbour.symbol))


def _is_worth_testing(patch: Patch, symbol: Symbol) -> bool:
    return symbol.kind == "function" and not patch.head.is_test(symbol) and not patch.change_of(symbol)


def _callees(patch: Patch, change: SymbolChange) -> Iterator[Neighbour]:
    """Most at risk is a callee that gets other arguments, then a new one, then one further down the body."""
    cause = change.symbol
    before = {last_name(call) for call in calls_among(change.dropped)}
    fresh = [call for call in calls_among(change.added) if not patch.origins(call)]
    first_edit = min(map(start, change.added), default=end(cause.node or ast.Pass()))
    later = [call for call in nodes_in(cause, ast.Call) if start(call) > first_edit and call not in fresh]
    for calls, closeness, how in (
        ([call for call in fresh if last_name(call) in before], 1.0, "passes it other arguments than before"),
        ([call for call in fresh if last_name(call) not in before], 0.6, "newly calls it"),
        (later, 0.4, "calls it after the changed lines"),
    ):
        passing = [call for call in calls if call.args or call.keywords][:_TIES_OF_A_KIND]
        found = dict.fromkeys(
            definition
            for call in passing
            for definition in _run_by(
                patch.head, call, _COMMON_FOR_WEAK_TIES if calls is later else _COMMON_FROM
            )
            if not definition.is_special
        )
        yield from (
            Neighbour(definition, cause, closeness / len(found) ** 0.5, f"{cause.qualname} {how}")
            for definition in found
        )


def _run_by(program: Program, call: ast.Call, most_files: int) -> list[Symbol]:
    """What the call resolves to or, for a rare method of an unknown object, its first definitions."""
    if resolved := program.callees(call, _INFERENCE_DEPTH):
        return [callee.symbol for callee in resolved]
    is_unknown = isinstance(call.func, ast.Attribute) and UNKNOWN in program.values(
        call.func.value, _INFERENCE_DEPTH
    )
    name = last_name(call)
    if not is_unknown or name in COMMON_NAMES:
        return []
    paths = _outside_tests(program, program.files.containing(name, WordContext.DEFINED))
    modules = program.files.modules(paths) if len(paths) <= most_files else []
    methods = [definition for module in modules for definition in module.named(name) if definition.is_method]
    return [method for method in methods if not program.classes.overridden(method)]


def _outside_tests(program: Program, paths: Iterable[str]) -> list[str]:
    return sorted(path for path in paths if not program.layout.is_test(path))


def _nearest_modules(program: Program, paths: list[str], cause: Symbol, opened: set[str]) -> list[Module]:
    """As many of these files as the limit for the whole patch still allows."""
    nearest = nearest_first(paths, cause.path)
    unopened = [path for path in nearest if path not in opened]
    room = program.cuts.limits.walk.neighbour_files - len(opened)
    if len(unopened) > room:
        program.cuts.record("files that share an attribute or a string with the changed lines")
    opened.update(unopened[:room])
    return program.files.modules(path for path in nearest if path in opened)


def _relatives(program: Program, change: SymbolChange) -> Iterator[Neighbour]:
    method = change.symbol
    if not method.owner or method.is_special:
        return
    if len(program.files.containing(method.name, WordContext.DEFINED)) > _COMMON_FROM:
        return
    below = [
        definition for definition in program.classes.overrides(method) if not program.is_test(definition)
    ]
    for override in below:
        yield Neighbour(
            override, method, 0.6 / len(below) ** 0.5, f"it overrides {method.qualname}, which changed"
        )
    for replaced in program.classes.overridden(method)[:1]:
        yield Neighbour(replaced, method, 0.3, f"its override {method.qualname} changed")


def _state_keepers(patch: Patch, change: SymbolChange) -> Iterator[Neighbour]:
    """Methods that copy, pickle or compare an object must know of each attribute that it gains."""
    method, owner = change.symbol, change.symbol.owner
    before = patch.counterpart(owner) if owner else None
    if not owner or not before:
        return
    gained = [name for name in _assigned_by(method) if name not in before.stores]
    if "cached_property" in {*method.decorators}.difference(change.base.decorators if change.base else ()):
        gained.append(method.name)
    if gained:
        keepers = [
            definition for name in _STATE_KEEPERS if (definition := patch.head.classes.lookup(owner, name))
        ]
        reason = f"it copies, saves or compares {owner.name} objects, which gain .{gained[0]}"
        yield from (Neighbour(keeper, method, 1 / len(keepers) ** 0.5, reason) for keeper in keepers)


def _sharers(program: Program, change: SymbolChange, opened: set[str]) -> Iterator[Neighbour]:
    """The rarer an attribute is, the more it says that another function uses it too."""
    cause, ties = change.symbol, _attributes_touched(program, change)
    holders = {
        name: _outside_tests(program, program.files.containing(name, WordContext.AFTER_DOT))
        for name in list(ties)[: _TIES_OF_A_KIND * 3]
    }
    for name in sorted(holders, key=lambda holder: (-ties[holder], len(holders[holder]))):
        if len(holders[name]) > _COMMON_FROM:
            continue
        modules = _nearest_modules(program, holders[name], cause, opened)
        users = dict.fromkeys(
            module.symbol_at(line)
            for module in modules
            for line in module.lines_with(name, ".")
            if not _is_namesake(program, cause, module.symbol_at(line), name)
        )
        closeness = ties[name] / max(len(users) - 1, len(holders[name]), 1) ** 0.5
        verb = "assign" if ties[name] == _ASSIGNED else "read"
        reason = f"it uses .{name}, which the changed lines of {cause.qualname} {verb}"
        yield from (Neighbour(user, cause, closeness, reason) for user in users if user.name != "__init__")


def _is_namesake(program: Program, cause: Symbol, user: Symbol, name: str) -> bool:
    """Whether both read the attribute of `self` alone, and neither class inherits from the other."""
    ours, theirs = cause.owner, user.owner
    if not ours or not theirs or ours is theirs:
        return False
    if any(text.count(f".{name}") != text.count(f"self.{name}") for text in map(source_of, (cause, user))):
        return False
    return not (program.classes.is_subclass(ours, theirs) or program.classes.is_subclass(theirs, ours))


def _spellers(program: Program, change: SymbolChange, opened: set[str]) -> Iterator[Neighbour]:
    """Code that holds a key or a format which the edit brings in or drops must agree with it."""
    cause = change.symbol
    now, before = (
        {text for node in nodes_among(clauses) if (text := string_of(node))}
        for clauses in (change.added, change.dropped)
    )
    for text in list(filter(_KEY.fullmatch, sorted(now ^ before)))[:_TIES_OF_A_KIND]:
        words = re.findall(r"\w+", text)
        paths = _outside_tests(program, program.files.containing(max(words, key=len))) if words else []
        if len(paths) > _COMMON_FROM and words != [text]:  # a format is rarer than its words
            paths = [path for path in paths if dirname(path) == dirname(cause.path)]
        if len(paths) > _COMMON_FROM:
            continue
        users = dict.fromkeys(
            module.symbol_at(line)
            for module in _nearest_modules(program, paths, cause, opened)
            for quote in "'\""
            for line in module.lines_with(f"{quote}{text}{quote}", "")
        )
        verb = "bring in" if text in now else "drop"
        reason = f"it holds the string {text!r}, which the changed lines of {cause.qualname} {verb}"
        yield from (
            Neighbour(user, cause, _SAME_STRING / max(len(users) - 1, 1) ** 0.5, reason) for user in users
        )


def _attributes_touched(program: Program, change: SymbolChange) -> dict[str, float]:
    """What the changed lines assign, themselves or through a method of `self`, and what they read."""
    ties: dict[str, float] = {}
    owner = change.symbol.owner
    for node in nodes_among((*change.added, *change.dropped)):
        if not isinstance(node, ast.Attribute) or node.attr in COMMON_NAMES:
            continue
        is_own = dotted(node.value) == "self"
        if not call_of(node):
            tie = _ASSIGNED if isinstance(node.ctx, ast.Store) else _OWN_READ if is_own else _OTHER_READ
            # A library's attribute has only namesakes here, as has a plain word on an unknown object.
            if (
                tie != _OTHER_READ
                or program.named(node)
                or ("_" in node.attr and not program.outside_names(node))
            ):
                ties[node.attr] = max(tie, ties.get(node.attr, 0))
        elif is_own and owner and (method := program.classes.lookup(owner, node.attr)):
            ties.update(dict.fromkeys(_assigned_by(method), _ASSIGNED))
    return ties


def _assigned_by(method: Symbol) -> list[str]:
    """The attributes of `self` that the method assigns."""
    stores = method.owner.stores if method.owner else {}
    return [
        name
        for name, lines in stores.items()
        if any(method.line <= line <= method.end_line for line in lines)
    ]
