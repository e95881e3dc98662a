"""The calls that frameworks make, which no line of the project spells out."""

import ast

from blastradius.frameworks import commands, signals
from blastradius.frameworks.web.requests import requests_to
from blastradius.frameworks.web.routes import routes_of
from blastradius.model.report import EntryPoint
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.inference.attributes import is_task
from blastradius.semantic.program import Program
from blastradius.semantic.references.call_places import calls_spelling
from blastradius.semantic.references.uses import IMPLICIT, UNBOUNDED, Budget, Use
from blastradius.syntax.nodes import argument, string_of
from blastradius.syntax.symbols import Symbol


def entry_points(program: Program, symbol: Symbol) -> list[EntryPoint]:
    """The routes, commands, tasks, signals and scripts that run this very symbol."""
    if symbol.kind not in ("function", "class") or program.is_test(symbol):
        return []
    ways = [("route", route.label) for route in routes_of(program, symbol)]
    if symbol.kind == "function":
        ways += [("command", name) for name in commands.command_names(program, symbol)]
        ways += [("task", _task_name(symbol) or symbol.name)] if is_task(symbol) else []
        ways += [("signal", subscription.name) for subscription in signals.subscriptions(program, symbol)]
        ways += [("script", name) for name in commands.script_names(program, symbol)]
    return [
        EntryPoint(kind, label, symbol.id, symbol.path, symbol.line) for kind, label in dict.fromkeys(ways)
    ]


def framework_uses(program: Program, symbol: Symbol, budget: Budget) -> list[Use]:
    """The places in the project that make a framework run the symbol, such as a test client's request."""
    # The tests of a framework declare hundreds of routes; only a complete search reads their URL tables.
    is_complete = budget.test_files == UNBOUNDED.test_files
    if symbol.kind not in ("function", "class") or (program.is_test(symbol) and not is_complete):
        return []
    routes = routes_of(program, symbol, in_tests=is_complete)
    calls = [
        request.call for route in routes for request in requests_to(program, route, budget) if request.is_sent
    ]
    if symbol.kind == "function":
        calls += commands.invocations(program, symbol, budget)
        calls += signals.sends(program, symbol, budget)
        calls += _sent_by_name(program, symbol, budget)
    # The arguments that are written there are the framework's, not the symbol's.
    return [Use(symbol, call.func, "call", "likely", IMPLICIT) for call in dict.fromkeys(calls)]


def _task_name(task: Symbol) -> str:
    given = [
        argument(decorator, "name") for decorator in decorators_of(task) if isinstance(decorator, ast.Call)
    ]
    return next(filter(None, map(string_of, given)), "")


def _sent_by_name(program: Program, task: Symbol, budget: Budget) -> list[ast.Call]:
    if not is_task(task):
        return []
    name = _task_name(task) or program.dotted_name(task)
    word = name.replace("-", ".").rpartition(".")[2]
    calls = calls_spelling(program, task, budget, ("send_task", "signature"), [word])
    return [call for call in calls if string_of(argument(call, "name", 0)) == name]
