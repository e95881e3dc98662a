"""Signals of Django, blinker, Celery and SQLAlchemy: who listens, and what makes the listeners run."""

import ast
from typing import NamedTuple

from blastradius.semantic.definitions import classes_named, decorators_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.references.call_places import calls_spelling, calls_taking
from blastradius.semantic.references.uses import Budget
from blastradius.semantic.sources import elements
from blastradius.syntax.nodes import argument, string_of, uncalled
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.symbols import Symbol

LISTENER_DECORATORS = frozenset(("receiver", "connect", "connect_via", "listens_for"))
SENDS = ("send", "send_robust", "asend", "asend_robust", "send_async")
SAVES = ("save", "asave", "create", "acreate", "get_or_create", "update_or_create", "create_user")
_SENT_BY_MODELS = {
    **dict.fromkeys(("pre_save", "post_save"), SAVES),
    **dict.fromkeys(("pre_delete", "post_delete"), ("delete", "adelete")),
}


class Subscription(NamedTuple):
    name: str
    # The signal object, or the string that names an event.
    signal: ast.expr
    sender: ast.expr | None


@memoized
def subscriptions(program: Program, function: Symbol) -> list[Subscription]:
    """The signals that the function receives."""
    written = [] if LISTENER_DECORATORS.isdisjoint(function.decorators) else decorators_of(function)
    connecting = [node for node in written if real_name(node) in LISTENER_DECORATORS]
    return [
        Subscription(name, signal, argument(node, "sender") if isinstance(node, ast.Call) else None)
        for node in (*connecting, *calls_taking(program, function, "connect"))
        for signal in _signals_in(program, node)
        if (name := string_of(signal) or real_name(signal))
    ]


def sends(program: Program, receiver: Symbol, budget: Budget) -> list[ast.Call]:
    """The calls that send a signal which the function receives, a model's `save` and `delete` among them."""
    found = []
    for subscription in subscriptions(program, receiver):
        if subscription.name in _SENT_BY_MODELS and subscription.sender:
            found += _model_writes(
                program, receiver, budget, subscription.sender, _SENT_BY_MODELS[subscription.name]
            )
        elif signal := program.named(subscription.signal):
            found += [
                call
                for call in calls_spelling(program, signal[0], budget, SENDS, [signal[0].name])
                if isinstance(call.func, ast.Attribute)
                and signal[0] in program.named(call.func.value)
                and not _are_other_classes(program, subscription.sender, argument(call, "sender", 0))
            ]
    return found


def files_hearing_deletes(program: Program) -> frozenset[str]:
    """The files that may listen for the deletion of rows."""
    return frozenset().union(*map(program.files.containing, ("listens_for", "pre_delete", "post_delete")))


def _signals_in(program: Program, node: ast.expr) -> list[ast.expr]:
    method = uncalled(node)
    if isinstance(node, ast.Call):
        if refers_to(node, "django.receiver"):
            given = argument(node, "signal", 0)
            is_display = isinstance(given, ast.List | ast.Tuple)
            return elements(program, given) if is_display or not given else [given]
        if events := [arg for arg in node.args[:2] if string_of(arg)]:
            return events[:1]
    return [method.value] if isinstance(method, ast.Attribute) else []


def _are_other_classes(program: Program, wanted: ast.expr | None, given: ast.expr | None) -> bool:
    named = [classes_named(program, node) for node in (wanted, given) if node]
    return len(named) == 2 and all(named) and named[0] != named[1]


def _model_writes(
    program: Program, receiver: Symbol, budget: Budget, sender: ast.expr, methods: tuple[str, ...]
) -> list[ast.Call]:
    from blastradius.frameworks.orm.queries import model_class, queried, row_of

    model = model_class(program, sender)
    return [
        call
        for call in (calls_spelling(program, receiver, budget, methods, [model.name]) if model else ())
        if isinstance(call.func, ast.Attribute)
        and model in (queried(program, call.func.value), row_of(program, call.func.value))
    ]
