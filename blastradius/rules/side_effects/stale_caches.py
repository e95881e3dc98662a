"""A writer lost its cache invalidation, or never had the one that its peers have."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from posixpath import dirname
from typing import TYPE_CHECKING

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.model.text import quoted
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.layout import nearest_first
from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_texts
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import first_in_code
from blastradius.syntax.ancestry import nodes_in, symbol_of
from blastradius.syntax.edited_code import calls_among
from blastradius.syntax.nodes import targets_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Module, Symbol
from blastradius.syntax.vocabulary import CACHE_WORDS

if TYPE_CHECKING:
    from blastradius.rules.side_effects.emissions import Signal
    from blastradius.rules.side_effects.stores import Store

_HELPER_WORDS = (*CACHE_WORDS, "invalidat", "forget", "evict")
_WRITING = ("exec", "update", "delete", "create", "save", "pop", "remove", "set", "bulk_")
_INVALIDATES = (
    r"invalidat|(cache|redis|memo)\w*[._](a?delete|pop|clear)|cache\w* as |(del |clear_|bust_)\S*cache"
)
_FEW_FILES = 100
# The pattern's threshold: a habit is what the nearest writers do, so a farther one is no peer.
_PEERS, _PEER_FILES = 12, 6


@detector("cache-invalidation-missing")
def cache_invalidation_missing(patch: Patch) -> Iterator[Evidence]:
    for change in patch.source_changes:
        function = change.head
        if function and function.function and not function.is_local and change.changes_behaviour:
            if message := _lost(patch, change, function) or _lacking(patch, change, function):
                yield Evidence(function, message, function)


def _lost(patch: Patch, change: SymbolChange, function: Symbol) -> str:
    if not change.base or not (change.dropped or change.heads_changed):
        return ""
    from blastradius.rules.side_effects.invalidations import invalidation_at, refresh_at
    from blastradius.rules.side_effects.lost_signals import lost_signals

    found = lost_signals(
        patch, change, invalidation_at, refresh_at, lambda new, old: _stands_in(patch, new, old)
    )
    for signal in found:
        if _is_still_filled(patch, signal) and _still_writes(patch, change):
            what = f"'{signal.key}' in {signal.subject}" if signal.key else signal.subject
            return f"{function.name}() no longer invalidates {what}"
    return ""


def _stands_in(patch: Patch, new: Signal, old: Signal) -> bool:
    """The same entry, or any invalidation that the patch wrote whose key we cannot tell from the old one."""
    if (new.subject, new.key) == (old.subject, old.key):
        return True
    is_new = not patch.counterpart_node(new.node) or symbol_of(new.node) is not patch.counterpart(
        symbol_of(old.node)
    )
    is_rekeyed = not patch.origins(new.node)
    return is_rekeyed or (is_new and not (new.key and old.key))


def _is_still_filled(patch: Patch, signal: Signal) -> bool:
    """False where the patch took the caching away as well."""
    for change in patch.source_changes:
        if change.base and change.base.name == signal.subject and not change.head:
            return False
        if change.base and _fills(patch.base, change.base, signal):
            if not any(edit.head and _fills(patch.head, edit.head, signal) for edit in patch.source_changes):
                return False
    return True


def _fills(program: Program, function: Symbol, signal: Signal) -> bool:
    from blastradius.rules.side_effects.emissions import signals_in
    from blastradius.rules.side_effects.invalidations import fill_at, invalidation_at

    if _is_memoized(function):
        return True
    emptied = signals_in(program, function, invalidation_at)
    filled = [fill for fill in signals_in(program, function, fill_at) if fill not in emptied]
    assigned = [
        attribute for attribute in nodes_in(function, ast.Attribute) if isinstance(attribute.ctx, ast.Store)
    ]
    return any((fill.subject, fill.key) == (signal.subject, signal.key) for fill in filled) or any(
        attribute.attr == signal.subject and not invalidation_at(program, attribute) for attribute in assigned
    )


def _still_writes(patch: Patch, change: SymbolChange) -> bool:
    from blastradius.rules.side_effects.stores import stores_of
    from blastradius.semantic.call_tree import frames_from

    assert change.head is not None
    sets_own = any(
        not isinstance(attribute.ctx, ast.Load) for attribute in nodes_in(change.head, ast.Attribute)
    )
    is_helper = any(word in change.head.name.lower() for word in _HELPER_WORDS)
    return (
        sets_own
        or is_helper
        or any(stores_of(patch.head, frame.function) for frame in frames_from(patch.head, change.head))
    )


@memoized
def _older_functions(patch: Patch, module: Module, word: str) -> list[Symbol]:
    chunks = set(module.chunks_with(word))
    return [
        function
        for function in module.symbols_of_kind("function")
        if function.main and module.chunk_number(function.main.line) in chunks
        if not function.is_special and not function.is_local and patch.counterpart(function)
    ]


def _lacking(patch: Patch, change: SymbolChange, function: Symbol) -> str:
    """Peers are the older functions, in this file or nearby, that change the same data in the same way."""
    if function.is_special or not any(map(_may_write, change.added)) or not _may_have_cache(patch, function):
        return ""
    from blastradius.rules.side_effects.emissions import signals_reached
    from blastradius.rules.side_effects.invalidations import invalidation_at, refresh_at
    from blastradius.rules.side_effects.stores import stores_of

    program = patch.head
    known = [store.name for store in stores_of(patch.base, change.base)] if change.base else []
    for store in (store for store in stores_of(program, function) if store.name not in known):
        word = store.word
        near = [
            peer
            for module in _nearest_holders(program, function, word)
            for peer in _older_functions(patch, module, word)
            if peer.owner is function.owner or not store.name.startswith("self.")
        ]
        writers = [
            symbol
            for symbol in near[:_PEERS]
            if any(other.name == store.name for other in stores_of(program, symbol))
        ]
        alike = [writer for writer in writers if store in stores_of(program, writer)]
        peers = alike or ([] if store.only_adds else writers)
        careful = [peer for peer in peers if signals_reached(program, peer, invalidation_at, depth=1)]
        if len(careful) * 3 > len(peers) * 2 or len(careful) > max(1, len(peers) // 2):
            if signals_reached(program, function, refresh_at) or _is_covered_by_callers(patch, function):
                return ""
            if _may_be_for_other_data(program, function, careful) and not _is_cached(program, store, near):
                continue
            names = quoted(symbol.name for symbol in careful[:3])
            return f"{function.name}() changes {store.name} without the cache invalidation that is in {names}"
    return ""


def _may_be_for_other_data(program: Program, function: Symbol, careful: list[Symbol]) -> bool:
    """Whether the peers all change something else as well, which would explain their invalidation."""
    from blastradius.rules.side_effects.stores import stores_of

    own, *theirs = ({store.name for store in stores_of(program, each)} for each in (function, *careful))
    return all(names - own for names in theirs)


def _is_cached(program: Program, store: Store, users: list[Symbol]) -> bool:
    """Whether a function that names the data fills a cache, or spells that name in a key."""
    from blastradius.rules.side_effects.emissions import signals_in
    from blastradius.rules.side_effects.invalidations import fill_at, invalidation_at

    name = store.word.lower().strip("_").removesuffix("s")
    for user in users[:_PEERS]:
        emptied = signals_in(program, user, invalidation_at)
        fills = any(signal not in emptied for signal in signals_in(program, user, fill_at))
        if fills or _is_memoized(user) or any(name in f"{it.subject} {it.key}".lower() for it in emptied):
            return True
    return False


def _is_memoized(function: Symbol) -> bool:
    return any(
        ("cache" in name or "memo" in name) and "invalidat" not in name for name in function.decorators
    )


def _may_write(clause: ast.AST) -> bool:
    """A cheap test: a method is called or an item assigned, and the statement is more than a look-up."""
    value = getattr(clause, "value", None)
    if isinstance(value, ast.Call | ast.Await) and isinstance(clause, ast.Expr):
        return True
    is_stored = any(isinstance(target, ast.Subscript | ast.Attribute) for target in targets_of(clause))
    calls = map(real_name, calls_among([clause]))
    return is_stored or isinstance(clause, ast.Delete) or any(call.startswith(_WRITING) for call in calls)


def _may_have_cache(patch: Patch, function: Symbol) -> bool:
    """A cheap test for large projects: the function's file, or one beside it, seems to invalidate one."""
    is_small = len(patch.head.files.blobs) <= _FEW_FILES
    has_own_calls = bool(patch.settings.at(function.path).cache_calls)
    return is_small or has_own_calls or _has_invalidation(patch.head, dirname(function.path))


@memoized
def _has_invalidation(program: Program, folder: str) -> bool:
    paths = [path for path in program.files.blobs if dirname(path) == folder]
    texts = (text.lower() for text in file_texts(program, paths).values())
    return any(re.search(_INVALIDATES, text) for text in texts if any(word in text for word in _HELPER_WORDS))


def _nearest_holders(program: Program, function: Symbol, word: str) -> list[Module]:
    paths = [path for path in program.files.containing(word) if not program.layout.is_test(path)]
    return program.files.modules(
        first_in_code(program, nearest_first(paths, function.path), _PEER_FILES, word)
    )


def _is_covered_by_callers(patch: Patch, function: Symbol) -> bool:
    """A helper need not invalidate where everything that calls it does."""
    from blastradius.rules.side_effects.emissions import signals_reached
    from blastradius.rules.side_effects.invalidations import refresh_at

    callers = [
        use.user
        for use in patch.head.uses(function)
        if use.kind == "call" and not patch.head.is_test(use.user)
    ]
    return bool(callers) and all(signals_reached(patch.head, caller, refresh_at) for caller in callers)
