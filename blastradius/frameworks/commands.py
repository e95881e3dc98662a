"""Command lines: click, typer, argparse and Django's management commands."""

import ast
import re
from collections import Counter

from blastradius.semantic.constants import HOLE, text
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.memo import memoized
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


def command_name(symbol: Symbol) -> str:
    """The name of the management, click or typer command that the function serves, or the empty string."""
    return _management_command(symbol) or decorated_name(symbol)


def command_names(program: Program, symbol: Symbol) -> list[str]:
    """The names under which a command line runs the function."""
    if name := command_name(symbol):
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
    if not (name := decorated_name(symbol)):
        return []
    group = group_of(symbol)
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
    group = group_of(command)
    if not group or set(named).isdisjoint(program.named(group)):
        return False
    # typer runs a callback for every command, and a lone command without being told its name.
    commands = [member for member in command.module.scope.members if "command" in member.decorators]
    is_alone = commands == [command] and "typer" in command.module.text
    return is_alone or "callback" in command.decorators or words[:1] == [HOLE]


def management_name(path: str) -> str:
    """The name of the management command that the file would define, or the empty string."""
    folder, _, file = path.rpartition("/")
    is_command = folder.endswith("management/commands") and not file.startswith("_")
    return file.removesuffix(".py") if is_command else ""


@memoized
def management_commands(program: Program) -> dict[str, Symbol]:
    """The class of each command; its file, where the class is imported or two apps have the name."""
    paths = [path for path in program.files.blobs if "management/commands/" in path]
    counts = Counter(map(management_name, paths))
    modules = program.files.modules(path for path in paths if management_name(path))
    return {
        management_name(module.path): cls
        if (cls := module.symbol("Command"))
        and cls.kind == "class"
        and counts[management_name(module.path)] == 1
        else module.scope
        for module in modules
    }


def _management_command(symbol: Symbol) -> str:
    is_handler = symbol.name in _HANDLERS and symbol.owner and symbol.owner.name == "Command"
    return management_name(symbol.path) if is_handler else ""


def uses_typer(command: Symbol) -> bool:
    """Whether the command's parameters declare its options, and no decorators of click."""
    return "typer" in command.module.text and {"option", "argument"}.isdisjoint(command.decorators)


def click_decorator(symbol: Symbol) -> ast.expr | None:
    """The decorator that makes the function a command of click or typer."""
    if _DECORATORS.isdisjoint(symbol.decorators) or symbol.owner:
        return None
    names = _DECORATORS if "typer" in symbol.module.text else ("command", "group")
    return next((decorator for decorator in decorators_of(symbol) if real_name(decorator) in names), None)


def decorated_name(symbol: Symbol) -> str:
    """The name of a command of click or typer; empty for any other function."""
    decorator = click_decorator(symbol)
    given = string_of(argument(decorator, "name", 0)) if isinstance(decorator, ast.Call) else None
    if given or not decorator:
        return given or ""
    name = symbol.name.lower().replace("_", "-")
    return name if "typer" in symbol.module.text else re.sub(_DROPPED_BY_CLICK, "", name)


def group_of(command: Symbol) -> ast.expr | None:
    """The group or application whose decorator declares the command."""
    decorator = click_decorator(command)
    method = uncalled(decorator)
    is_of_group = isinstance(method, ast.Attribute) and qualified_name(method.value) not in _CLICK_MODULES
    return getattr(method, "value", None) if is_of_group else None
