"""Which of the project's commands a command line runs, and with which words."""

import re
from collections.abc import Iterator, Mapping
from posixpath import basename, dirname, join, normpath
from typing import NamedTuple

from blastradius.frameworks.commands import click_decorator, decorated_name, group_of, management_commands
from blastradius.frameworks.options import Options, decorated_options, management_options, module_options
from blastradius.frameworks.references.packaging import declared_scripts
from blastradius.frameworks.shell_commands import Word, commands_in
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.symbols import Binding, Module, Symbol

# What may stand before the name of a script.
_BEFORE_A_COMMAND = r".*:|-|[A-Z]+|run|exec|then|do|time|\w+=.*"


class Run(NamedTuple):
    """`name` is the word that chooses among `choices`; `command` is None if it chooses nothing."""

    name: Word
    command: Symbol | None
    options: Options
    words: list[Word]
    choices: Mapping[str, Symbol] = {}


@memoized
def runs_in(program: Program, path: str) -> list[Run]:
    """What the file's command lines run, as far as it is the project's."""
    return [run for words in commands_in(program, path) for run in _runs(program, path, words)]


def _runs(program: Program, path: str, words: list[Word]) -> Iterator[Run]:
    for number, word in enumerate(words):
        rest, before = words[number + 1 :], words[number - 1].text if number else ""
        name = basename(word.text.rpartition("=")[2])
        if name in ("manage.py", "django-admin") or (before, name) == ("-m", "django"):
            if rest and re.fullmatch(r"\w[\w-]*", rest[0].text):
                choices = management_commands(program)
                command = choices.get(rest[0].text)
                options = management_options(program, command) if command else Options()
                yield Run(rest[0], command, options, rest[1:], choices)
            return
        is_python = basename(before).startswith("python")
        if before == "-m" and number > 1 and "python" in words[number - 2].text:
            modules = (
                [*program.layout.find(f"{word.text}.__main__", path), *program.layout.find(word.text, path)]
                if re.fullmatch(r"\w+(\.\w+)*", word.text)
                else []
            )
            module = program.module(modules[0].path) if modules else None
        elif name.endswith(".py") and (is_python or word.text.startswith("./")):
            module = program.module(normpath(join(dirname(path), word.text))) or program.module(
                normpath(word.text)
            )
        elif re.fullmatch(_BEFORE_A_COMMAND, before or "-") and (
            script := declared_scripts(program).get(word.text)
        ):
            found, left = program.names.dotted_path(script, path)
            if found and not left and isinstance(found[0], Binding):
                yield from _program_runs(program, word, found[0].symbol.module, rest, found[0].symbol)
            return
        else:
            continue
        if module:
            yield from _program_runs(program, word, module, rest, None)
        else:
            yield Run(word, None, Options(), [])
        return


def _program_runs(
    program: Program, name: Word, module: Module, words: list[Word], entry: Symbol | None
) -> Iterator[Run]:
    commands = [member for member in module.scope.members if click_decorator(member)]
    roots = [command for command in commands if not group_of(command)]
    root = entry if entry in roots else roots[0] if len(roots) == 1 else None
    if not root and len(commands) == 1 and "typer" in module.text and "add_typer" not in module.text:
        root = commands[0] if "command" in commands[0].decorators else None
    if root and "group" not in root.decorators:
        yield Run(name, root, decorated_options(program, root), words)
    elif commands:
        yield Run(name, module.scope, Options(is_complete=False), [])
        leaves = [
            command for command in commands if command is not root and "callback" not in command.decorators
        ]
        choices = {decorated_name(command): command for command in leaves}
        while words and not words[0].text.startswith("-"):
            command = choices.get(words[0].text)
            is_leaf = command is not None and "group" not in command.decorators
            options = (
                decorated_options(program, command) if command and is_leaf else Options(is_complete=False)
            )
            yield Run(words[0], command, options, words[1:] if is_leaf else [], choices)
            words = words[1:] if command and not is_leaf else []
    else:
        is_strict = "parse_known_args" not in module.text and "REMAINDER" not in module.text
        yield Run(name, module.scope, module_options(program, module), words if is_strict else [])
