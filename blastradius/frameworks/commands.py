"""Command lines: click, typer, argparse and Django's management commands."""

import ast
import re

from blastradius.semantic.constants import HOLE, text
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.program import Program
from blastradius.semantic.references.call_places import calls_spelling, calls_taking
from blastradius.semantic.references.uses import Budget
from blastradius.semantic.sources import elements, sources_of
from blastradius.syntax.nodes import argument, string_of, uncalled
from blastradius.syntax.qualified import qualified_name, real_name
from blastradius.syntax.symbols import Symbol

_DECORATORS = frozenset(("command", "group", "callback"))
_CLICK_MODULES = ("click", "rich_click", "asyncclick")
_HANDLERS = ("handle", "handle_label", "handle_app_config", "add_arguments")
_DROPPED_BY_CLICK = r"-(command|cmd|group|grp)$"


def command_names(program: Program, symbol: Symbol) -> list[str]:
    """The names under which a command line runs the function."""
    if name := _management_command(symbol) or _decorated_command(symbol):
        return [name]
    parsers = [
        parser
        for call in calls_taking(program, symbol, "set_defaults")
        if isinstance(call.func, ast.Attribute)
        for parser in sources_of(program, call.func.value)
    ]
    named = [argument(parser, "name", 0) if isinstance(parser, ast.Call) else None for parser in parsers]
    return [string_of(node) or symbol.name for node in named]


def invocations(program: Program, symbol: Symbol, budget: Budget) -> list[ast.Call]:
    """The calls of `call_command` and of a test runner's `invoke` that run the command."""
    if name := _management_command(symbol):
        calls = calls_spelling(program, symbol, budget, ("call_command",), [name])
        return [call for call in calls if text(program, argument(call, "command_name", 0)) == name]
    if not (name := _decorated_command(symbol)):
        return []
    group = _group_of(symbol)
    words = [max(name.split("-"), key=len), symbol.name, *filter(None, [real_name(group)])]
    calls = calls_spelling(program, symbol, budget, ("invoke",), words)
    return [call for call in calls if _invokes(program, call, symbol, name)]


def _invokes(program: Program, call: ast.Call, command: Symbol, name: str) -> bool:
    invoked = argument(call, "cli", 0) or argument(call, "app")
    named = program.named(invoked) if invoked else []
    words = [
        word
        for element in elements(program, argument(call, "args", 1))
        for word in text(program, element).split()
    ]
    # Before 8.2, click kept the suffix.
    if command in named or name in words or command.name.replace("_", "-") in words:
        return True
    group = _group_of(command)
    if not group or set(named).isdisjoint(program.named(group)):
        return False
    # typer runs a callback for every command, and a lone command without being told its name.
    commands = [member for member in command.module.scope.members if "command" in member.decorators]
    is_alone = commands == [command] and "typer" in command.module.text
    return is_alone or "callback" in command.decorators or words[:1] == [HOLE]


def _management_command(symbol: Symbol) -> str:
    if symbol.name not in _HANDLERS or not symbol.owner:
        return ""
    folder, _, file = symbol.path.rpartition("/")
    is_command = folder.endswith("management/commands") and symbol.owner.name == "Command"
    return file.removesuffix(".py") if is_command else ""


def _decorator(symbol: Symbol) -> ast.expr | None:
    if _DECORATORS.isdisjoint(symbol.decorators) or symbol.owner:
        return None
    names = _DECORATORS if "typer" in symbol.module.text else ("command", "group")
    return next((decorator for decorator in decorators_of(symbol) if real_name(decorator) in names), None)


def _decorated_command(symbol: Symbol) -> str:
    decorator = _decorator(symbol)
    given = string_of(argument(decorator, "name", 0)) if isinstance(decorator, ast.Call) else None
    if given or not decorator:
        return given or ""
    name = symbol.name.lower().replace("_", "-")
    return name if "typer" in symbol.module.text else re.sub(_DROPPED_BY_CLICK, "", name)


def _group_of(command: Symbol) -> ast.expr | None:
    decorator = _decorator(command)
    method = uncalled(decorator)
    is_of_group = isinstance(method, ast.Attribute) and qualified_name(method.value) not in _CLICK_MODULES
    return getattr(method, "value", None) if is_of_group else None
