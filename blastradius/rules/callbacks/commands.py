"""The commands, and the places that run one, that a patch concerns."""

import ast
from collections import Counter
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.callbacks import command_options, parsed_options
from blastradius.frameworks.callbacks.verdicts import Verdict
from blastradius.frameworks.commands import click_decorator, management_commands, management_name
from blastradius.frameworks.options import DECLARING, module_options
from blastradius.frameworks.references.packaging import declared_scripts
from blastradius.frameworks.shell_commands import files_running
from blastradius.rules.shared.evidence import Evidence
from blastradius.rules.shared.verdicts import new_misfits
from blastradius.semantic.layout import stem_of
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import search_files
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Symbol


def command_misfits(patch: Patch) -> Iterator[Evidence]:
    """Between options and handlers, and between commands and those who run them."""
    redeclared = _redeclared(patch)
    names = {name for path in redeclared for name in _commands_affected(patch, path)}
    yield from new_misfits(patch, lambda program: _handler_verdicts(patch, program, names))
    yield from _read_misfits(patch, redeclared)

    calls = [call for _, call in patch.new_nodes(ast.Call) if real_name(call) == "call_command"]
    files = patch.head.files
    for name in sorted(names):
        for module in files.modules(
            sorted(files.containing("call_command") & files.containing(name.rpartition("-")[2]))
        ):
            numbers = module.chunks_with(name)
            calls += [
                call
                for number in numbers
                for call in module.chunk(number).nodes
                if isinstance(call, ast.Call) and real_name(call) == "call_command"
            ]
    yield from new_misfits(
        patch,
        lambda program: (
            verdict
            for call in dict.fromkeys(calls)
            for own in ([call] if program is patch.head else patch.origins(call)[:1])
            for verdict in command_options.call_verdicts(program, own)
        ),
    )

    words = [*names, *(stem_of(path.removesuffix("/__main__.py")) for path in redeclared)]
    words += declared_scripts(patch.head) if redeclared else ()
    paths = sorted(
        {
            *files_running(patch.head, words),
            *(path for path in patch.changed_paths if not path.endswith(".py")),
        }
    )
    lines = new_misfits(
        patch,
        lambda program: (
            verdict for path in paths for verdict in command_options.line_verdicts(program, path)
        ),
    )
    yield from (evidence._replace(gives_way=True) for evidence in lines)


def _redeclared(patch: Patch) -> set[str]:
    """The files that are gone, or in which the patch touches what declares a command or an option."""
    paths = {old.path for old, new in patch.changed_modules if old and not new}
    for change in patch.changes:
        sides = [side for side in (change.base, change.head) if side]
        is_decorated = any(map(click_decorator, sides)) and (
            change.heads_changed or change.kind != "modified"
        )
        is_class = (
            change.symbol.kind == "class" and change.heads_changed and management_name(change.symbol.path)
        )
        may_declare = any(word in side.module.text for side in sides for word in DECLARING)
        nodes = nodes_among((*change.added, *change.dropped)) if may_declare else ()
        if (
            is_decorated
            or is_class
            or any(isinstance(node, ast.Call) and real_name(node) in DECLARING for node in nodes)
        ):
            paths.update(side.path for side in sides)
    return paths


def _commands_affected(patch: Patch, path: str) -> list[str]:
    """The management commands that the file defines, or holds a base class of."""
    module = patch.head.module(path)
    bases = [method.owner for method in module.named("add_arguments") if method.owner] if module else []
    heirs = [
        cls.path
        for base in bases
        if base.name != "BaseCommand" or not path.endswith("management/base.py")
        for cls in _heirs(patch.head, base)
    ]
    return [*filter(None, map(management_name, [path, *heirs]))]


def _heirs(program: Program, base: Symbol) -> list[Symbol]:
    """Found by the base's module, since a search by name would meet every class called `Command`."""
    spelling = program.files.containing(stem_of(base.path))
    modules = program.files.modules(sorted(path for path in spelling if management_name(path)))
    return [
        cls
        for module in modules
        if (cls := module.symbol("Command"))
        and cls.kind == "class"
        and program.classes.is_subclass(cls, base)
    ]


def _handler_verdicts(patch: Patch, program: Program, names: set[str]) -> Iterator[Verdict]:
    paths = dict.fromkeys(
        side.path for change in patch.changes for side in (change.base, change.head) if side
    )
    for change in patch.changes:
        function = change.head if program is patch.head else change.base
        if function and function.kind == "function" and change.heads_changed:
            yield from command_options.click_verdicts(program, function)
            if change.base and change.head and click_decorator(function):
                yield from command_options.invocation_verdicts(program, function)
    for name in sorted({*names, *filter(None, map(management_name, paths))}):
        if (command := management_commands(program).get(name)) and command.kind == "class":
            yield from command_options.handler_verdicts(program, command)


def _read_misfits(patch: Patch, redeclared: set[str]) -> Iterator[Evidence]:
    """Of new reads in files that parse options, and of all reads of the options that are gone."""
    wanted: dict[str, set[str]] = {}
    for old, new in patch.changed_modules:
        if new and "parse_" in new.text and "add_" in new.text:
            wanted[new.path] = parsed_options.attributes_read(new) - (
                parsed_options.attributes_read(old) if old else set()
            )
    for old, new in patch.changed_modules:
        if old and new and old.path in redeclared and not management_name(old.path):
            before, now = (
                Counter(option.dest for option in module_options(program, module).declared)
                for program, module in ((patch.base, old), (patch.head, new))
            )
            for dest in filter(None, before - now):
                readers = (
                    {new.path} if now[dest] else patch.head.files.containing(dest, WordContext.AFTER_DOT)
                )
                for path in search_files(
                    patch.head, readers, new.path, "some", f"readers of the option {dest}"
                ):
                    wanted.setdefault(path, set()).add(dest)

    unpacking = [new.path for _, new in patch.changed_modules if new and "**vars(" in new.text]

    def judge(program: Program) -> Iterator[Verdict]:
        for module_with_vars in filter(None, map(program.module, unpacking)):
            yield from parsed_options.unpacking_verdicts(program, module_with_vars)
        for path, names in sorted(wanted.items()):
            if (module := program.module(path)) and (read := names & parsed_options.attributes_read(module)):
                yield from parsed_options.read_verdicts(program, module, read, sorted(redeclared))

    return new_misfits(patch, judge)
