"""The places where code sends a signal, an event or a task."""

import ast

from blastradius.frameworks.signals import SENDS
from blastradius.rules.side_effects.emissions import Signal, kinds_of
from blastradius.semantic.constants import HOLE, text
from blastradius.semantic.definitions import functions_named, is_one_of
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import call_of, parent, symbol_of
from blastradius.syntax.nodes import argument, dotted, string_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.scopes import local_bindings
from blastradius.syntax.vocabulary import has_word

_QUEUE_THE_RECEIVER = frozenset(
    "delay apply_async delay_on_commit apply_async_on_commit kiq send_with_options".split()
)
_SEND_THE_RECEIVER = frozenset((*SENDS, "enqueue", "defer"))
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


def event_at(program: Program, node: ast.AST) -> Signal | None:
    """For the name or attribute that is called, or handed over as in `partial(task.delay, 1)`."""
    if not isinstance(node, ast.Name | ast.Attribute) or not isinstance(node.ctx, ast.Load):
        return None
    verb, call, receiver = real_name(node), call_of(node), getattr(node, "value", None)
    if call and is_one_of(program, call, "event_senders"):
        return Signal(_topic(program, call) or dotted(node) or verb, call)
    if receiver and verb in _QUEUE_THE_RECEIVER and (call or isinstance(parent(node), ast.Call)):
        return Signal(real_name(receiver), call or node)
    if call and dotted(receiver) == "self" and verb.lstrip("_").partition("_")[0] in _SEND_TO_OWN_LISTENERS:
        if topic := _topic(program, call) or (verb if has_word(verb, _LISTENER_WORDS) else ""):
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
        return Signal(real_name(receiver), call)
    if verb in _VERBS - _SEND_THE_ARGUMENT and not _is_sent_on_a_bus(program, node, call):
        return None
    if call.args and dotted(call.args[0]) == "self" and verb == symbol_of(call).name:
        return None  # an override that hands on to its base class
    if verb == "publish" and not (call.args or call.keywords or _may_be_an_event(receiver)):
        return None
    is_own_method = dotted(receiver) in ("self", "") and receiver is not None and not _topic(program, call)
    return None if is_own_method else Signal(_topic(program, call) or dotted(node) or verb, call)


def _listeners_behind(node: ast.AST) -> str:
    """`listeners` for the variable of `for listener in self.listeners`."""
    loops = [parent(binding) for binding in local_bindings(node)] if isinstance(node, ast.Name) else []
    names = [real_name(inner) for loop in loops if isinstance(loop, ast.For) for inner in ast.walk(loop.iter)]
    return next((name for name in names if has_word(name, _LISTENER_WORDS)), "")


def _may_be_an_event(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Call) or has_word(real_name(node), ("event", "signal", "message"))


def _is_named_for_events(name: str) -> bool:
    verb, _, rest = name.lstrip("_").partition("_")
    return verb in _VERBS | {"raise", "record"} and rest.endswith(("event", "signal", "webhook"))


def _topic(program: Program, call: ast.Call) -> str:
    """The event's name, its class, or the task that is passed."""
    for passed in (
        argument(call, "routing_key"),
        *call.args[:2],
        *(keyword.value for keyword in call.keywords[:1]),
    ):
        built = sources_of(program, passed)[0] if passed else None
        if isinstance(built, ast.Call) and real_name(built)[:1].isupper():
            return real_name(built)
        written = text(program, passed).replace(HOLE, "")
        if written not in ("", "True", "False", "None"):
            return written
        is_named = (
            isinstance(passed, ast.Name | ast.Attribute) and passed and functions_named(program, passed)
        )
        if is_named or real_name(passed).isupper():
            return real_name(passed)
    return ""


def _is_signal_or_task(program: Program, receiver: ast.expr) -> bool:
    is_task = any(symbol.kind == "function" and symbol.decorators for symbol in program.named(receiver))
    return is_task or any(
        has_word(name, ("signal", "blinker")) for name in (*kinds_of(program, receiver), dotted(receiver))
    )


def _is_sent_on_a_bus(program: Program, verb: ast.Name | ast.Attribute, call: ast.Call) -> bool:
    if isinstance(verb, ast.Name):
        homes = [symbol.path for symbol in program.named(verb)] + program.outside_names(verb)
        return any(has_word(home, _BUS_WORDS) for home in homes) or (
            verb.id == "dispatch" and bool(_topic(program, call))
        )
    if verb.attr in ("append", "add", "put"):  # an outbox holds events, each of its own class
        is_event = _topic(program, call)[:1].isupper() and not string_of(call.args[0] if call.args else None)
        return is_event and has_word(real_name(verb.value), ("events", "outbox"))
    return any(has_word(kind, _BUS_WORDS) for kind in kinds_of(program, verb.value))
