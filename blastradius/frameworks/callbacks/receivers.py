"""What a signal is sent with, against the functions that receive it."""

import ast
from collections.abc import Iterator

from blastradius.frameworks.callbacks.verdicts import Verdict, called_with
from blastradius.frameworks.signals import LISTENER_DECORATORS, Subscription, sends, subscriptions
from blastradius.semantic.definitions import declared_value, decorators_of, functions_named
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.inference.decorators import passes_arguments_on
from blastradius.semantic.program import Program
from blastradius.semantic.references.uses import UNBOUNDED
from blastradius.semantic.word_search import calls_named
from blastradius.syntax.ancestry import module_of, span_of
from blastradius.syntax.nodes import argument
from blastradius.syntax.qualified import match, qualified_name, real_name
from blastradius.syntax.signatures import Arguments
from blastradius.syntax.symbols import Symbol

_MIGRATING = "app_config verbosity interactive using stdout apps plan"
# What each is sent with, beside `signal` and `sender`.
_SENT = {
    "django.pre_init": "args kwargs",
    "django.post_init": "instance",
    "django.pre_save": "instance raw using update_fields",
    "django.post_save": "instance created raw using update_fields",
    "django.pre_delete": "instance using origin",
    "django.post_delete": "instance using origin",
    "django.m2m_changed": "instance action reverse model pk_set using raw",
    "django.class_prepared": "",
    "django.pre_migrate": _MIGRATING,
    "django.post_migrate": _MIGRATING,
    "django.request_started": "environ scope",
    "django.request_finished": "",
    "django.got_request_exception": "request",
    "django.setting_changed": "setting value enter",
    "django.connection_created": "connection",
    "django.user_logged_in": "request user",
    "django.user_logged_out": "request user",
    "django.user_login_failed": "credentials request",
    "celery.task_prerun": "task_id task args kwargs",
    "celery.task_postrun": "task_id task args kwargs retval state",
    "celery.task_success": "result",
    "celery.task_failure": "task_id exception args kwargs traceback einfo",
    "celery.task_retry": "request reason einfo",
}


def receiver_verdicts(program: Program, receiver: Symbol) -> Iterator[Verdict]:
    """For each signal that the function is connected to."""
    others = [node for node in decorators_of(receiver) if real_name(node) not in LISTENER_DECORATORS]
    if not receiver.function or not all(passes_arguments_on(program.inference, node) for node in others):
        return
    for subscription in subscriptions(program, receiver):
        key = ("signal", receiver, subscription.name)
        for arguments, caller in _deliveries(program, receiver, subscription):
            for verdict in called_with(receiver, arguments, key, receiver, caller):
                yield verdict._replace(spelled=None)  # the sender is not what a rename should edit


def receivers_of(program: Program, signal: Symbol) -> list[Symbol]:
    """The functions that may be connected to a signal of the project."""
    found: list[Symbol] = []
    for module in program.files.modules(sorted(program.files.containing(signal.name))):
        found += [
            own for own in module.symbols_of_kind("function") if LISTENER_DECORATORS & {*own.decorators}
        ]
        found += [own for call in calls_named(module, "connect") for own in connected_by(program, call)]
    return found


def connected_by(program: Program, call: ast.Call) -> list[Symbol]:
    """The functions that a call of `connect` is handed."""
    given = argument(call, "receiver", 0)
    return functions_named(program, given) if given else []


def library_of(program: Program, signal: Symbol) -> str:
    """`django` or `blinker`, for a variable that holds a signal; otherwise the empty string."""
    made = declared_value(signal) if signal.kind == "variable" else None
    if not isinstance(made, ast.Call) or real_name(made) not in ("Signal", "NamedSignal", "signal"):
        return ""
    packages = [name.partition(".")[0] for name in (qualified_name(made), *program.outside_names(made.func))]
    return next(
        (
            "django" if name == "django" else "blinker"
            for name in packages
            if name in ("django", "blinker", "flask")
        ),
        "",
    )


def _deliveries(
    program: Program, receiver: Symbol, subscription: Subscription
) -> Iterator[tuple[Arguments, str]]:
    known = match(subscription.signal, _SENT)
    if known and known.confidence == "certain":
        names = ["signal", "sender", *_SENT[known.key].split()]
        yield Arguments((), tuple((name, None) for name in names)), f"the signal {subscription.name}"
        return
    signal = next(iter(program.named(subscription.signal)), None)
    library = library_of(program, signal) if signal else ""
    for call in sends(program, receiver, UNBOUNDED) if library else ():
        if not isinstance(call.func, ast.Attribute) or signal not in program.named(call.func.value):
            continue
        if program.layout.is_test(module_of(call).path) != program.is_test(receiver) or expects(
            program, call, "TypeError"
        ):
            continue
        # With a sender that is no class, nothing says that this receiver hears this call.
        sender = argument(call, "sender", 0)
        if subscription.sender and not (
            sender and program.named(sender) and program.named(sender) == program.named(subscription.sender)
        ):
            continue
        given = Arguments.of(call)._replace(unpacks_at=None)
        if library == "django":
            given = given._replace(positional=()).after(Arguments((), (("signal", None), ("sender", None))))
        else:
            given = given._replace(
                positional=(None,),
                keywords=tuple(pair for pair in given.keywords if not pair[0].startswith("_")),
            )
        span = span_of(call)
        yield given, f"the signal {subscription.name}, sent at {span.path}:{span.line},"
