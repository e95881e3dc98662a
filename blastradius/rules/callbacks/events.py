"""The signal receivers, tasks and hooks that a patch concerns."""

import ast
import re
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks import signals, tasks
from blastradius.rules.shared.evidence import Evidence
from blastradius.semantic.program import Program
from blastradius.syntax.nodes import last_name
from blastradius.syntax.symbols import Symbol


def receiver_misfits(patch: Patch) -> Iterator[Evidence]:
    """Of receivers whose head changed, that are newly connected, or whose signal is sent in a new way."""
    head = patch.head
    edited = [function for function in _with_new_head(patch) if signals.subscriptions(head, function)]
    calls = [call for _, call in patch.new_nodes(ast.Call) if last_name(call) in ("connect", *signals.SENDS)]
    if not edited and not calls:
        return
    from blastradius.frameworks.callbacks import receivers
    from blastradius.rules.shared.verdicts import new_misfits

    for call in calls:
        if last_name(call) == "connect":
            edited += receivers.connected_by(head, call)
        elif isinstance(call.func, ast.Attribute):
            sent = [signal for signal in head.named(call.func.value) if receivers.library_of(head, signal)]
            edited += [function for signal in sent for function in receivers.receivers_of(head, signal)]
    yield from new_misfits(
        patch,
        lambda program: (
            verdict
            for function in _in(patch, program, edited)
            for verdict in receivers.receiver_verdicts(program, function)
        ),
    )


def task_misfits(patch: Patch) -> Iterator[Evidence]:
    """Of the places that name a task, if they or any task's head changed."""
    from blastradius.frameworks.callbacks import task_orders
    from blastradius.rules.shared.verdicts import new_misfits

    registered = {
        task for pair in patch.changed_modules for module in pair for task in tasks.tasks_in(module)
    }
    changes = [
        change
        for change in patch.changes
        if {change.base, change.head} & registered and (change.heads_changed or change.kind != "modified")
    ]
    paths = {
        path
        for word in tasks.ORDER_WORDS
        for path in patch.head.files.containing(word) | patch.base.files.containing(word)
    }
    if changes:
        names = [tasks.registered_name(patch.base, change.base) for change in changes if change.base]
        words = [word for name in names for word in re.findall(r"\w+", name)[-1:]]
        paths &= {
            *patch.changed_paths,
            *(path for word in words for path in patch.head.files.containing(word)),
        }
    else:
        paths &= {*patch.changed_paths}
    yield from new_misfits(patch, lambda program: task_orders.order_verdicts(program, sorted(paths)))


def hook_misfits(patch: Patch) -> Iterator[Evidence]:
    """Of the hooks whose specification, implementation or call changed."""
    from blastradius.frameworks import hooks
    from blastradius.frameworks.callbacks.hook_arguments import hook_verdicts
    from blastradius.rules.shared.verdicts import new_misfits

    names = {last_name(call) for _, call in patch.new_nodes(ast.Call) if hooks.is_hook_call(call)}
    for change in patch.changes:
        for program, function in ((patch.base, change.base), (patch.head, change.head)):
            if function and hooks.marker_of(program, function, "HookspecMarker"):
                names.add(function.name)
            elif function and (name := hooks.implemented_hook(program, function)):
                names.add(name)
    return new_misfits(
        patch, lambda program: (verdict for name in sorted(names) for verdict in hook_verdicts(program, name))
    )


def _with_new_head(patch: Patch) -> list[Symbol]:
    """A new function without a decorator is left out: whatever connects it is new too."""
    return [
        change.head
        for change in patch.changes
        if change.head
        and change.head.kind == "function"
        and change.heads_changed
        and (change.base or change.head.decorators)
    ]


def _in(patch: Patch, program: Program, functions: list[Symbol]) -> list[Symbol]:
    distinct = list(dict.fromkeys(functions))
    return distinct if program is patch.head else [*filter(None, map(patch.counterpart, distinct))]
