"""The options that a command declares, with argparse, optparse, click or typer."""

import ast
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from blastradius.frameworks.commands import click_decorator, uses_typer
from blastradius.semantic.constants import constant, string_value
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.semantic.word_search import calls_named
from blastradius.syntax.ancestry import nodes_in, parent, symbol_of
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import argument, is_true, start, string_of
from blastradius.syntax.qualified import qualified_name, real_name, refers_to
from blastradius.syntax.signatures import Arguments, Signature
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Module, Symbol

DECLARING = ("add_argument", "add_option", "make_option", "add_subparsers", "set_defaults")
_PLAIN_BASES = ("BaseCommand", "AppCommand", "LabelCommand")
_OF_EVERY_COMMAND = (
    "verbosity settings pythonpath traceback no-color force-color skip-checks version help".split()
)
_CLICK = ("click", "rich_click", "asyncclick")
_SELF_CONTAINED = ("version_option", "help_option", "confirmation_option")


class Option(NamedTuple):
    # Empty for a positional argument.
    flags: tuple[str, ...]
    # The name under which the handler gets it; empty if it gets nothing.
    dest: str
    node: ast.AST | None = None
    is_required: bool = False
    # What stays when it is renamed.
    shape: Hashable = None


class Options(NamedTuple):
    declared: tuple[Option, ...] = ()
    # False if something that we cannot read may declare more.
    is_complete: bool = True
    takes_prefixes: bool = True

    @property
    def by_flag(self) -> dict[str, Hashable]:
        return {
            flag: (option.shape, flag.startswith("--")) for option in self.declared for flag in option.flags
        }

    @property
    def by_dest(self) -> dict[str, Hashable]:
        return {option.dest: option.shape for option in self.declared if option.dest}


def declared_by(program: Program, calls: Iterable[ast.Call]) -> Options:
    """What these calls of argparse and optparse declare."""
    found: list[Option] = []
    is_complete = True
    for call in calls:
        given = Arguments.of(call)
        is_complete &= not given.unpacks_keywords and given.unpacks_at is None
        dest = string_value(program, argument(call, "dest"))
        is_complete &= bool(dest) or not argument(call, "dest")
        if real_name(call) == "set_defaults":
            found += [Option((), name, call) for name, _ in given.keywords]
        elif real_name(call) == "add_subparsers":
            found.append(Option((), dest, call))
        elif (names := [string_value(program, node) for node in given.positional]) and all(names):
            flags = [name for name in names if name.startswith("-")]
            long = [flag for flag in flags if flag.startswith("--")]
            dest = dest or ((long or flags)[0].lstrip("-").replace("-", "_") if flags else names[0])
            if string_of(argument(call, "action")) in ("help", "version"):
                dest = ""
            if real_name(argument(call, "action")) == "BooleanOptionalAction":
                flags += [f"--no-{flag[2:]}" for flag in long]
            found.append(Option(tuple(flags), dest, call, is_true(argument(call, "required")), _shape(call)))
        else:
            is_complete = False
    return Options(tuple(found), is_complete)


@memoized
def module_options(program: Program, module: Module) -> Options:
    """What all the parsers of one file declare together."""
    calls = sorted(calls_named(module, *DECLARING), key=start)
    found = declared_by(program, calls)
    made = calls_named(module, "ArgumentParser", "OptionParser", "add_parser")
    is_closed = bool(made) and not any(_escapes(program, module, call) for call in made)
    is_closed &= all(
        real_name(call) == "add_parser" or qualified_name(call).startswith(("argparse", "optparse"))
        for call in made
    )
    return Options(
        (*found.declared, Option(("-h", "--help", "--version"), "")), found.is_complete and is_closed
    )


@memoized
def management_options(program: Program, command: Symbol) -> Options:
    """What a management command's class and its bases declare, with Django's own options."""
    if command.kind != "class":
        return Options(is_complete=False)
    classes = [
        cls
        for cls in program.classes.lineage(command)
        if cls.name not in _PLAIN_BASES or not cls.path.endswith("management/base.py")
    ]
    is_complete = all(
        base.rpartition(".")[2] in (*_PLAIN_BASES, "object")
        for base in program.classes.outside_bases(command)
    )
    is_complete &= not any(cls.member(name) for cls in classes for name in ("create_parser", "run_from_argv"))
    calls: list[ast.Call] = []
    for method in filter(None, (cls.member("add_arguments") for cls in classes)):
        inner = nodes_in(method, ast.Call)
        calls += [call for call in inner if real_name(call) in DECLARING]
        parser = Signature.of(method.function).positional[1:2] if method.function else []
        for name in nodes_in(method, ast.Name):
            above = parent(name)
            if (
                name.id in parser
                and not isinstance(above, ast.Attribute)
                and real_name(above) != "add_arguments"
            ):
                is_complete = False
        if not any(real_name(call) == "add_arguments" for call in inner):
            break
    found = declared_by(program, calls)
    own = [Option((f"--{name}",), name.replace("-", "_")) for name in _OF_EVERY_COMMAND]
    return Options((*found.declared, *own, Option(("-v", "-h"), "")), is_complete and found.is_complete)


@memoized
def decorated_options(program: Program, command: Symbol) -> Options:
    """What a click command's decorators declare, or a typer command's parameters."""
    head = click_decorator(command)
    is_plain = not isinstance(head, ast.Call) or not any(
        keyword.arg in ("cls", "params", "context_settings", None) for keyword in head.keywords
    )
    found = _typer_options(program, command) if uses_typer(command) else _click_options(program, command)
    return Options((*found.declared, Option(("--help",), "")), found.is_complete and is_plain, False)


def _click_options(program: Program, command: Symbol) -> Options:
    found: list[Option] = []
    is_complete = True
    for written in decorators_of(command):
        made = sources_of(program, written)[0]
        kind = real_name(made) if qualified_name(made).startswith(_CLICK) else ""
        if (
            written is click_decorator(command)
            or kind.startswith("pass_")
            or refers_to(made, "flask.with_appcontext")
        ):
            continue
        names = [string_value(program, node) for node in made.args] if isinstance(made, ast.Call) else []
        if kind in _SELF_CONTAINED:
            found.append(
                Option((*(name for name in names if name.startswith("-")), "--version", "--yes", "-h"), "")
            )
        elif (
            isinstance(made, ast.Call)
            and kind in ("option", "argument")
            and names
            and all(names)
            and not Arguments.of(made).unpacks_keywords
            and not argument(made, "cls")
        ):
            found.append(_click_option(made, names, kind)._replace(node=written))
        else:
            is_complete = False
    return Options(tuple(found), is_complete)


def _click_option(call: ast.Call, names: list[str], kind: str) -> Option:
    if kind == "argument":
        flags, dest = [], names[0].replace("-", "_").lower()
    else:
        written = [name for name in names if not name.isidentifier()]
        flags = [flag.strip() for name in written for flag in name.split("/") if flag.strip()]
        firsts = [name.partition("/")[0].strip() for name in written]
        longest = max(firsts, key=lambda flag: flag.startswith("--"), default="")
        dest = next(
            (name for name in names if name.isidentifier()), longest.lstrip("-").replace("-", "_").lower()
        )
    has_other_source = any(argument(call, keyword) for keyword in ("envvar", "prompt", "default"))
    is_hidden = constant(None, argument(call, "expose_value")) is False
    return Option(
        tuple(flags),
        "" if is_hidden else dest,
        call,
        is_true(argument(call, "required")) and not has_other_source,
        _shape(call),
    )


def _typer_options(program: Program, command: Symbol) -> Options:
    found = []
    for number, param in enumerate(Signature.of(command.function).params if command.function else ()):
        parts = [
            source
            for part in (param.default, param.annotation)
            if part
            for source in sources_of(program, part)
        ]
        markers = [
            node
            for part in parts
            for node in ast.walk(part)
            if isinstance(node, ast.Call) and refers_to(node, "typer.Option", "typer.Argument")
        ]
        if real_name(markers[0]) == "Argument" if markers else param.default is None:
            continue
        names = [string_value(program, node) for marker in markers for node in marker.args]
        flags = [flag.strip() for name in names if name.startswith("-") for flag in name.split("/")]
        name = param.name.lower().replace("_", "-")
        is_switch = (
            "bool" in ast.unparse(param.annotation)
            if param.annotation
            else isinstance(constant(None, param.default), bool)
        )
        found.append(
            Option(tuple(flags or [f"--{name}", *[f"--no-{name}"] * is_switch]), param.name, shape=number)
        )
    found.append(Option(("--install-completion", "--show-completion"), ""))
    return Options(tuple(found), len(command.decorators) == 1)


def _shape(call: ast.Call) -> Hashable:
    kept = ("action", "type", "default", "nargs", "choices", "is_flag", "multiple", "required")
    return tuple(structure_key(node) if (node := argument(call, keyword)) else None for keyword in kept)


def _escapes(program: Program, module: Module, made: ast.Call) -> bool:
    """Whether code of another file may get the parser, or gave it options."""
    if any(keyword.arg in ("parents", "option_list", "prefix_chars", None) for keyword in made.keywords):
        return True
    statement = parent(made)
    if not isinstance(statement, ast.Assign):
        return not isinstance(statement, ast.Expr | ast.Attribute)
    if not isinstance(variable := statement.targets[0], ast.Name):
        return True
    if module.symbol(variable.id) and program.files.containing(variable.id, WordContext.IMPORTED):
        return True
    for mention in module.mentions(variable.id):
        above = parent(mention)
        if isinstance(above, ast.Return):
            if len(program.files.containing(symbol_of(above).name)) > 1:
                return True
        elif (
            isinstance(mention, ast.Name)
            and isinstance(mention.ctx, ast.Load)
            and not isinstance(above, ast.Attribute)
        ):
            callees = program.named(above.func) if isinstance(above, ast.Call) else []
            if not callees or callees[0].module is not module:
                return True
    return False
