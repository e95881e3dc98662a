"""What a function tells the rest of the system: its events and its cache invalidations."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from blastradius.facts.syntax import argument, dotted, is_none, last_name, string_of, unsubscripted
from blastradius.frameworks.definitions import functions_named, is_one_of
from blastradius.frameworks.vocabulary import CACHE_WORDS
from blastradius.frameworks.written import HOLE, origins, real_name, text
from blastradius.resolve.narrowing import known_conditions
from blastradius.resolve.places import call_of, module_of, parent, symbol_of
from blastradius.resolve.program import QUICK, Program
from blastradius.resolve.scopes import local_binders
from blastradius.resolve.symbols import Symbol
from blastradius.resolve.values import Instance

_QUEUE_THE_RECEIVER = frozenset(
    "delay apply_async delay_on_commit apply_async_on_commit kiq send_with_options".split()
)
_SEND_THE_RECEIVER = frozenset("send send_robust asend asend_robust send_async enqueue defer".split())
_SEND_THE_ARGUMENT = frozenset(
    "emit publish basic_publish produce broadcast group_send send_task add_task enqueue enqueue_job "
    "enqueue_in async_task put_events".split()
)
_SEND_IF_ON_A_BUS = frozenset("send dispatch fire notify trigger post announce append add put".split())
_VERBS = _QUEUE_THE_RECEIVER | _SEND_THE_RECEIVER | _SEND_THE_ARGUMENT | _SEND_IF_ON_A_BUS
_BUS_WORDS = tuple(
    "signal event bus dispatcher emitter hook broker producer publisher observer "
    "notifier outbox kafka".split()
)
_SEND_TO_OWN_LISTENERS = ("notify", "emit", "fire", "trigger", "publish", "broadcast")
_LISTENER_WORDS = ("listeners", "subscribers", "observers")
_FORGET = frozenset(
    "delete adelete hdel unlink pop clear invalidate evict expire remove discard purge "
    "flush bust invalidates reset drop forget".split()
)
_FORGET_ANYWHERE = frozenset(("cache_clear", "delete_memoized", "cache_invalidate"))
_REFRESH = frozenset("set aset setex set_many update put incr hset".split())
_FILL_IF_ABSENT = frozenset("get_or_set aget_or_set setdefault add aadd setnx".split())


class Signal(NamedTuple):
    # The event, task or cache, as far as the code spells it.
    subject: str
    node: ast.AST
    # For a cache: the constant text of the key.
    key: str = ""


Finder = Callable[[Program, ast.AST], Signal | None]


def event_at(program: Program, node: ast.AST) -> Signal | None:
    """For the name or attribute that is called, or handed over as in `partial(task.delay, 1)`."""
    if not isinstance(node, ast.Name | ast.Attribute) or not isinstance(node.ctx, ast.Load):
        return None
    verb, call, receiver = last_name(node), call_of(node), getattr(node, "value", None)
    if call and is_one_of(program, call, program.settings.event_senders):
        return Signal(_topic(program, call) or dotted(node) or verb, call)
    if receiver and verb in _QUEUE_THE_RECEIVER and (call or isinstance(parent(node), ast.Call)):
        return Signal(real_name(program, receiver) or last_name(receiver), call or node)
    if call and dotted(receiver) == "self" and verb.lstrip("_").partition("_")[0] in _SEND_TO_OWN_LISTENERS:
        if topic := _topic(program, call) or (verb if _has_word(verb, _LISTENER_WORDS) else ""):
            return Signal(topic, call)
    if call and (listeners := _listeners_behind(receiver or node)):
        return Signal(listeners, call)
    if call is None or not (verb in _VERBS or _is_named_for_events(verb)):
        return None
    if (
        receiver
        and verb in _SEND_THE_RECEIVER
        and (argument(call, "sender") or _is_signal_or_task(program, receiver))
    ):
        return Signal(real_name(program, receiver) or last_name(receiver), call)
    if verb in _VERBS - _SEND_THE_ARGUMENT and not _is_sent_on_a_bus(program, node, call):
        return None
    if verb == "publish" and not (call.args or call.keywords or _may_be_an_event(receiver)):
        return None
    is_own_method = dotted(receiver) in ("self", "") and receiver is not None and not _topic(program, call)
    return None if is_own_method else Signal(_topic(program, call) or dotted(node) or verb, call)


def invalidation_at(program: Program, node: ast.AST) -> Signal | None:
    """For a call's name or attribute, a `del`, or an assignment that empties a cache."""
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Del) and _is_cache(program, node.value):
        return Signal(last_name(node.value), node, _key(program, node.slice))
    if not isinstance(node, ast.Name | ast.Attribute):
        return None
    name, call, receiver = last_name(node), call_of(node), getattr(node, "value", None)
    if call is None:
        is_kept = _is_emptied(node) and (_has_word(name, CACHE_WORDS) or _is_computed_once(program, node))
        return Signal(name, node) if is_kept else None
    if dotted(node).endswith(".__dict__.pop") and call.args and (attribute := string_of(call.args[0])):
        return Signal(attribute, call)
    key = _key(program, call.args[0]) if call.args else ""
    if name in _FORGET_ANYWHERE or is_one_of(program, call, program.settings.cache_calls):
        return Signal(last_name(receiver) or name, call, key)
    words = name.lower().split("_")
    if _FORGET.isdisjoint(words):
        return None
    if receiver and _is_cache(program, receiver):
        return Signal(last_name(receiver), call, key)
    return Signal(name, call, key) if "invalidate" in words or _has_word(name, CACHE_WORDS) else None


def refresh_at(program: Program, node: ast.AST) -> Signal | None:
    """An invalidation, or a write of the new value into the cache."""
    receiver = node.value if isinstance(node, ast.Subscript | ast.Attribute) else None
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store) and _is_cache(program, node.value):
        return Signal(last_name(receiver), node, _key(program, node.slice))
    if receiver and last_name(node) in _REFRESH and (call := call_of(node)) and _is_cache(program, receiver):
        return Signal(last_name(receiver), call, _key(program, call.args[0]) if call.args else "")
    return invalidation_at(program, node)


def fill_at(program: Program, node: ast.AST) -> Signal | None:
    """Like `refresh_at`, and also a write that leaves an existing entry alone."""
    if isinstance(node, ast.Attribute) and node.attr in _FILL_IF_ABSENT and (call := call_of(node)):
        if call.args and _is_cache(program, node.value):
            return Signal(last_name(node.value), call, _key(program, call.args[0]))
    return refresh_at(program, node)


def signals_in(program: Program, function: Symbol, find: Finder) -> list[Signal]:
    """In the function's text, its nested functions included."""
    return [it for node in _nodes(function) if (it := find(program, node))]


def signals_reached(program: Program, function: Symbol, find: Finder, depth: int = 4) -> list[Signal]:
    """Also in what it calls, hands over as a callback, or is decorated with."""
    from blastradius.effects.frames import frames_from

    handed = [
        symbol
        for node in _nodes(function)
        if isinstance(node, ast.Name | ast.Attribute) and not isinstance(parent(node), ast.Attribute)
        for symbol in program.named(node)
        if symbol.kind == "function" and symbol is not function
    ]
    reached = [
        it.function
        for start in (function, *dict.fromkeys(handed))
        for it in frames_from(program, start, depth)
    ]
    return [it for callee in dict.fromkeys(reached) for it in signals_in(program, callee, find)]


def _nodes(function: Symbol) -> Iterator[ast.AST]:
    return ast.walk(function.function) if function.function else iter(())


def _listeners_behind(node: ast.AST) -> str:
    """`listeners` for the variable of `for it in self.listeners`."""
    loops = [parent(it) for it in local_binders(node)] if isinstance(node, ast.Name) else []
    names = [last_name(it) for loop in loops if isinstance(loop, ast.For) for it in ast.walk(loop.iter)]
    return next((it for it in names if _has_word(it, _LISTENER_WORDS)), "")


def _may_be_an_event(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Call) or _has_word(last_name(node), ("event", "signal", "message"))


def _is_named_for_events(name: str) -> bool:
    verb, _, rest = name.lstrip("_").partition("_")
    return verb in _VERBS | {"raise", "record"} and rest.endswith(("event", "signal", "webhook"))


def _topic(program: Program, call: ast.Call) -> str:
    """The event's name, its class, or the task that is passed."""
    for passed in (argument(call, "routing_key"), *call.args[:2], *(it.value for it in call.keywords[:1])):
        built = origins(program, passed)[0] if passed else None
        if isinstance(built, ast.Call) and last_name(built)[:1].isupper():
            return last_name(built)
        if passed and (written := text(program, passed).replace(HOLE, "")):
            return written
        is_named = (
            isinstance(passed, ast.Name | ast.Attribute) and passed and functions_named(program, passed)
        )
        if is_named or last_name(passed).isupper():
            return last_name(passed)
    return ""


def _kinds(program: Program, node: ast.expr) -> list[str]:
    """The expression's own name, and the names of the classes that it may be an instance of."""
    classes = [
        it.symbol.name for it in program.inference.evaluate(node, QUICK + 1) if isinstance(it, Instance)
    ]
    return [last_name(node), *classes, *program.outside_names(node)]


def _is_signal_or_task(program: Program, receiver: ast.expr) -> bool:
    is_task = any(it.kind == "function" and it.decorators for it in program.named(receiver))
    return is_task or any(
        _has_word(it, ("signal", "blinker")) for it in (*_kinds(program, receiver), dotted(receiver))
    )


def _is_sent_on_a_bus(program: Program, verb: ast.Name | ast.Attribute, call: ast.Call) -> bool:
    if isinstance(verb, ast.Name):
        homes = [it.path for it in program.named(verb)] + program.outside_names(verb)
        return any(_has_word(it, _BUS_WORDS) for it in homes) or (
            verb.id == "dispatch" and bool(_topic(program, call))
        )
    if verb.attr in ("append", "add", "put"):  # an outbox holds events, each of its own class
        is_event = _topic(program, call)[:1].isupper() and not string_of(call.args[0] if call.args else None)
        return is_event and _has_word(last_name(verb.value), ("events", "outbox"))
    return any(_has_word(it, _BUS_WORDS) for it in _kinds(program, verb.value))


def _is_cache(program: Program, node: ast.expr) -> bool:
    inner = unsubscripted(node)
    return any(_has_word(it, CACHE_WORDS) for it in _kinds(program, inner))


def _is_emptied(node: ast.AST) -> bool:
    statement = parent(node)
    if isinstance(getattr(node, "ctx", None), ast.Del):
        return True
    is_local = isinstance(node, ast.Name) and bool(local_binders(node))
    if not isinstance(statement, ast.Assign) or is_local or symbol_of(node).is_special:
        return False
    value = statement.value
    return node in statement.targets and (is_none(value) or (isinstance(value, ast.Dict) and not value.keys))


def _is_computed_once(program: Program, node: ast.Name | ast.Attribute) -> bool:
    """A cached property, or what some function computes under `if it is None` and then returns."""
    if any("cached" in name for it in program.named(node, 1) for name in it.decorators):
        return True
    same = [it for it in module_of(node).mentions(last_name(node)) if dotted(it) == dotted(node)]
    returning = {symbol_of(it) for it in same if isinstance(parent(it), ast.Return)}
    return any(
        isinstance(test, ast.Compare) and dotted(test.left) == dotted(node) and is_none(test.comparators[0])
        for it in same
        if isinstance(parent(it), ast.Assign) and symbol_of(it) in returning and not _is_emptied(it)
        for test, _ in known_conditions(it)
    )


def _key(program: Program, node: ast.expr) -> str:
    return text(program, node).replace(HOLE, "")


def _has_word(name: str, words: tuple[str, ...]) -> bool:
    lowered = name.lower().replace("memory", "").replace("busy", "").replace("business", "")
    return any(word in lowered for word in words)
