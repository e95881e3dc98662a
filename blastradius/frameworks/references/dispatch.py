"""Calls that make a framework run a function which they do not name."""

import ast
import re
from collections.abc import Iterable

from blastradius.frameworks import commands, hooks, signals, tasks
from blastradius.frameworks.references import packaging
from blastradius.frameworks.web.requests import requests_to
from blastradius.frameworks.web.routes import routes_of
from blastradius.semantic.inference.attributes import is_task
from blastradius.semantic.layout import stem_of
from blastradius.semantic.program import Program
from blastradius.semantic.references.call_places import modules_spelling
from blastradius.semantic.references.reference import Reference, TextReference
from blastradius.semantic.references.uses import IMPLICIT, Budget, Use
from blastradius.syntax.ancestry import holder_of, span_of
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


def command_lines(program: Program, symbol: Symbol, _: Budget) -> list[TextReference]:
    """The lines of Procfiles, scripts and workflows that run the command."""
    name = commands.command_name(symbol)
    if not name:
        return []
    from blastradius.frameworks.command_lines import runs_in
    from blastradius.frameworks.shell_commands import files_running

    words = [name] if symbol.owner else [name, stem_of(symbol.path), *packaging.declared_scripts(program)]
    runs = [run for path in files_running(program, words) for run in runs_in(program, path)]
    spans = [run.name.span for run in runs if run.command is (symbol.owner or symbol)]
    return [
        TextReference(symbol, program.files.any_file(span.path).scope, span, "call", "likely", "command")
        for span in spans
    ]


def tasks_sent_by_name(program: Program, symbol: Symbol, budget: Budget) -> list[Reference]:
    """The calls and schedules that queue a task under the name that it is registered with."""
    if not _is_wanted(program, symbol, budget) or not is_task(symbol):
        return []
    name = tasks.registered_name(program, symbol)
    modules = modules_spelling(program, symbol, budget, tasks.ORDER_WORDS, re.findall(r"\w+", name)[-1:])
    orders = [order for module in modules for order in tasks.orders_in(program, module) if order.name == name]
    calls = [order.node for order in orders if isinstance(order.node, ast.Call)]
    # A name that is the task's dotted path is found as any such string is.
    entries = [
        order.spelled
        for order in orders
        if isinstance(order.node, ast.Dict) and name != program.dotted_name(symbol)
    ]
    return [
        *_uses(symbol, "task", calls),
        *(
            TextReference(symbol, holder_of(node), span_of(node), "string", "likely", "task")
            for node in entries
        ),
    ]


def hook_calls(program: Program, symbol: Symbol, budget: Budget) -> list[Use]:
    """The calls of the pluggy hook that the function implements or specifies."""
    if not symbol.decorators or not _is_wanted(program, symbol, budget) or not hooks.uses_pluggy(program):
        return []
    is_specification = hooks.marker_of(program, symbol, "HookspecMarker")
    name = symbol.name if is_specification else hooks.implemented_hook(program, symbol)
    return _uses(symbol, "hook", hooks.hook_calls(program, name) if name else ())


def _is_wanted(program: Program, symbol: Symbol, budget: Budget) -> bool:
    return symbol.kind == "function" and (budget.is_complete or not program.is_test(symbol))


def _uses(symbol: Symbol, origin: str, calls: Iterable[ast.Call]) -> list[Use]:
    # The arguments that are written there are the framework's, not the symbol's.
    return [
        Use(symbol, call.func, "call", "likely", IMPLICIT, origin=origin) for call in dict.fromkeys(calls)
    ]
