"""What is sent to a Celery task by its name, against the task."""

import ast
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from blastradius.frameworks.callbacks.verdicts import Verdict, called_with
from blastradius.frameworks.tasks import DECORATORS, Order, orders_in, registry, task_option
from blastradius.semantic.constants import HOLE
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.inference.decorators import passes_arguments_on
from blastradius.semantic.program import Program
from blastradius.syntax.nodes import is_true, string_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.signatures import RECEIVER, Arguments
from blastradius.syntax.symbols import Symbol


def order_verdicts(program: Program, paths: Iterable[str]) -> Iterator[Verdict]:
    """For the schedules and `send_task` calls of these files."""
    for module in filter(None, map(program.module, paths)):
        for order in orders_in(program, module):
            task = registry(program).get(order.name)
            yield _name_verdict(program, order, task)
            if task:
                caller = "the schedule" if isinstance(order.node, ast.Dict) else f"{real_name(order.node)}()"
                for verdict in _run_with(program, task, order.arguments, order.node, caller):
                    yield verdict._replace(at=verdict.spelled or order.spelled)


def _run_with(
    program: Program, task: Symbol, arguments: Arguments, at: ast.AST, caller: str
) -> Iterator[Verdict]:
    others = [decorator for decorator in decorators_of(task) if real_name(decorator) not in DECORATORS]
    if all(passes_arguments_on(program.inference, decorator) for decorator in others) and not _has_own_call(
        program, task
    ):
        passed = arguments.after(RECEIVER) if is_true(task_option(task, "bind")) else arguments
        yield from called_with(task, passed, ("task", task), at, caller)


def _has_own_call(program: Program, task: Symbol) -> bool:
    base = task_option(task, "base")
    classes = program.named(base) if base else []
    return any(
        program.classes.lookup(cls, name)
        for cls in classes
        if cls.kind == "class"
        for name in ("__call__", "apply_async")
    )


def _name_verdict(program: Program, order: Order, task: Symbol | None) -> Verdict:
    known = registry(program)
    spelled = order.spelled if string_of(order.spelled) else None
    fine = Verdict(
        ("task name", order.name),
        order.spelled,
        task or order.name,
        name=order.name,
        spelled=spelled,
        known=known,
    )
    if task:
        return fine
    missing = fine._replace(problem=f"no task is registered as '{order.name}'", needs_precedent=True)
    if any(HOLE in name and order.name.startswith(name.partition(HOLE)[0]) for name in known):
        return missing._replace(confidence="likely")
    # Another project's worker may know any name, but hardly one that looks like this project's.
    home = order.name.rpartition(".")[0]
    close = get_close_matches(order.name, known, 1, 0.9)
    if close or any(program.layout.module_name(other.path) == home for other in known.values()):
        return missing._replace(suspicion=f"; did you mean '{close[0]}'?" if close else "")
    return missing
