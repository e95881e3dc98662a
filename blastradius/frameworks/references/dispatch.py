"""Calls that make a framework run a function which they do not name."""

import ast
from collections.abc import Iterable

from blastradius.frameworks import commands, signals
from blastradius.frameworks.entries import task_name
from blastradius.frameworks.web.requests import requests_to
from blastradius.frameworks.web.routes import routes_of
from blastradius.semantic.inference.attributes import is_task
from blastradius.semantic.program import Program
from blastradius.semantic.references.call_places import calls_spelling
from blastradius.semantic.references.uses import IMPLICIT, Budget, Use
from blastradius.syntax.nodes import argument, string_of
from blastradius.syntax.symbols import Symbol


def route_requests(program: Program, symbol: Symbol, budget: Budget) -> list[Use]:
    """The requests that a view answers."""
    # The tests of a framework declare hundreds of routes; only a complete search reads their URL tables.
    routes = routes_of(program, symbol, in_tests=budget.is_complete)
    requests = [request for route in routes for request in requests_to(program, route, budget)]
    return _uses(symbol, "route", [request.call for request in requests if request.is_sent])


def command_invocations(program: Program, symbol: Symbol, budget: Budget) -> list[Use]:
    """The calls that run a command by its name."""
    is_wanted = _is_wanted(program, symbol, budget)
    return _uses(symbol, "command", commands.invocations(program, symbol, budget) if is_wanted else ())


def signal_sends(program: Program, symbol: Symbol, budget: Budget) -> list[Use]:
    """The calls that send a signal which the function receives."""
    is_wanted = _is_wanted(program, symbol, budget)
    return _uses(symbol, "signal", signals.sends(program, symbol, budget) if is_wanted else ())


def tasks_sent_by_name(program: Program, symbol: Symbol, budget: Budget) -> list[Use]:
    """The calls that queue a task under the name that it is registered with."""
    if not _is_wanted(program, symbol, budget) or not is_task(symbol):
        return []
    name = task_name(symbol) or program.dotted_name(symbol)
    word = name.replace("-", ".").rpartition(".")[2]
    calls = calls_spelling(program, symbol, budget, ("send_task", "signature"), [word])
    return _uses(symbol, "task", [call for call in calls if string_of(argument(call, "name", 0)) == name])


def _is_wanted(program: Program, symbol: Symbol, budget: Budget) -> bool:
    return symbol.kind == "function" and (budget.is_complete or not program.is_test(symbol))


def _uses(symbol: Symbol, origin: str, calls: Iterable[ast.Call]) -> list[Use]:
    # The arguments that are written there are the framework's, not the symbol's.
    return [
        Use(symbol, call.func, "call", "likely", IMPLICIT, origin=origin) for call in dict.fromkeys(calls)
    ]
