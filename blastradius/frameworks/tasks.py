"""Celery's tasks: the names that they are registered under, and the places that ask for one by name."""

import ast
from typing import NamedTuple

from blastradius.semantic.constants import string_value, text
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import calls_named, nodes_near
from blastradius.syntax.nodes import argument, string_of
from blastradius.syntax.packed_arguments import open_ended, packed, unpacked
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.signatures import Arguments
from blastradius.syntax.symbols import Module, Symbol

DECORATORS = ("task", "shared_task", "periodic_task")
# A file that asks for a task by name has one of these words.
ORDER_WORDS = ("send_task", "signature", "schedule")


class Order(NamedTuple):
    """A call, or an entry of the beat schedule, that names a task."""

    name: str
    spelled: ast.expr
    arguments: Arguments
    node: ast.Call | ast.Dict


def task_option(task: Symbol, keyword: str) -> ast.expr | None:
    """What the task's decorator is given under the keyword."""
    calls = [decorator for decorator in decorators_of(task) if isinstance(decorator, ast.Call)]
    return next(filter(None, (argument(call, keyword) for call in calls)), None)


def task_name(task: Symbol) -> str:
    """The name that its decorator registers it under, if one is written."""
    return string_of(task_option(task, "name")) or ""


def registered_name(program: Program, task: Symbol) -> str:
    """The name under which a worker knows the task; it has `HOLE` where it is computed."""
    return text(program, task_option(task, "name")) or f"{program.layout.module_name(task.path)}.{task.name}"


def tasks_in(module: Module | None) -> list[Symbol]:
    """The functions of the file that a decorator registers."""
    functions = module.symbols_of_kind("function") if module else []
    return [function for function in functions if any(name in DECORATORS for name in function.decorators)]


@memoized
def registry(program: Program) -> dict[str, Symbol]:
    """Every task by its name."""
    paths = {path for word in DECORATORS for path in program.files.containing(word)}
    return {
        registered_name(program, task): task
        for module in program.files.modules(sorted(paths))
        for task in tasks_in(module)
    }


@memoized
def orders_in(program: Program, module: Module) -> list[Order]:
    """The file's places that name a task in a constant string."""
    found: list[tuple[ast.expr | None, Arguments, ast.Call | ast.Dict]] = []
    for call in calls_named(module, "send_task", "signature"):
        if real_name(call) == "send_task":
            found.append((argument(call, "name", 0), packed(call, 1), call))
        elif refers_to(call, "celery.signature", ".signature"):  # a chain or a later call may add arguments
            found.append((argument(call, "varies", 0), open_ended(packed(call, 1)), call))
    for node in nodes_near(module, "schedule"):
        if isinstance(node, ast.Dict):
            entry = {string_of(key): value for key, value in zip(node.keys, node.values, strict=True)}
            if "schedule" in entry:
                arguments = unpacked(entry.get("args"), entry.get("kwargs"))
                found.append((entry.get("task"), open_ended(arguments) if None in entry else arguments, node))
    return [
        Order(name, spelled, arguments, node)
        for spelled, arguments, node in found
        if spelled and (name := string_value(program, spelled))
    ]
