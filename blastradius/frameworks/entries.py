"""The ways in from outside: routes, commands, tasks, signals and scripts."""

import ast

from blastradius.frameworks import commands, signals
from blastradius.frameworks.references.packaging import script_names
from blastradius.frameworks.web.routes import routes_of
from blastradius.model.report import EntryPoint
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.inference.attributes import is_task
from blastradius.semantic.program import Program
from blastradius.syntax.nodes import argument, string_of
from blastradius.syntax.symbols import Symbol


def entry_points(program: Program, symbol: Symbol) -> list[EntryPoint]:
    """The routes, commands, tasks, signals and scripts that run this very symbol."""
    if symbol.kind not in ("function", "class") or program.is_test(symbol):
        return []
    ways = [("route", route.label) for route in routes_of(program, symbol)]
    if symbol.kind == "function":
        ways += [("command", name) for name in commands.command_names(program, symbol)]
        ways += [("task", task_name(symbol) or symbol.name)] if is_task(symbol) else []
        ways += [("signal", subscription.name) for subscription in signals.subscriptions(program, symbol)]
        ways += [("script", name) for name in script_names(program, symbol)]
    return [
        EntryPoint(kind, label, symbol.id, symbol.path, symbol.line) for kind, label in dict.fromkeys(ways)
    ]


def task_name(task: Symbol) -> str:
    """The name that its decorator registers it under, if one is written."""
    given = [
        argument(decorator, "name") for decorator in decorators_of(task) if isinstance(decorator, ast.Call)
    ]
    return next(filter(None, map(string_of, given)), "")
