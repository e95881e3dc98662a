"""A command's options against its handler, and against those who run it."""

import ast
import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from itertools import takewhile

from blastradius.frameworks.callbacks.verdicts import Place, Verdict, called_with
from blastradius.frameworks.command_lines import runs_in
from blastradius.frameworks.commands import (
    click_decorator,
    decorated_name,
    invocations,
    management_commands,
    uses_typer,
)
from blastradius.frameworks.options import Options, decorated_options, management_options
from blastradius.frameworks.shell_commands import Word
from blastradius.model.grades import Confidence
from blastradius.semantic.constants import string_value, text
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.inference.decorators import passes_arguments_on
from blastradius.semantic.program import Program
from blastradius.semantic.references.uses import UNBOUNDED
from blastradius.semantic.sources import class_setting, elements
from blastradius.syntax.ancestry import Span, call_of, nodes_in, parent, span_of
from blastradius.syntax.nodes import argument, string_of
from blastradius.syntax.qualified import qualified_name, real_name
from blastradius.syntax.signatures import Arguments
from blastradius.syntax.symbols import Symbol

_STREAMS = ("stdout", "stderr")
# A project may override these, and goes on having them when its own version is removed.
_OF_DJANGO = frozenset(
    "check collectstatic compilemessages createsuperuser dbshell dumpdata flush loaddata "
    "makemessages makemigrations migrate runserver shell test".split()
)


def click_verdicts(program: Program, command: Symbol) -> Iterator[Verdict]:
    """For a function that click calls with one keyword for each option."""
    if not click_decorator(command) or uses_typer(command):
        return
    options = decorated_options(program, command)
    written = decorators_of(command)
    is_click = any(qualified_name(node).startswith(("click", "rich_click", "asyncclick")) for node in written)
    if not options.is_complete or not (is_click or "click" in command.module.text):
        return
    leading = [None for node in written if real_name(node).startswith("pass_")]
    nodes = {option.dest: option.node for option in options.declared if option.dest}
    arguments = Arguments(tuple(leading), tuple((dest, None) for dest in nodes))
    for verdict in called_with(command, arguments, ("click", command), command, "click"):
        yield verdict._replace(at=nodes.get(verdict.name) or command)


def handler_verdicts(program: Program, command: Symbol) -> Iterator[Verdict]:
    """For a management command's class: what `handle` requires, and what it reads from its options."""
    handle, options = program.classes.lookup(command, "handle"), management_options(program, command)
    if not handle or not handle.function or handle.path.endswith("management/base.py"):
        return
    execute = program.classes.lookup(command, "execute")
    is_sure = options.is_complete and (not execute or execute.path.endswith("management/base.py"))
    if not all(passes_arguments_on(program.inference, node) for node in decorators_of(handle)):
        is_sure = False
    known = options.by_dest
    passed = tuple((dest, None) for dest in known if dest not in ("args", "help", "version"))
    arguments = Arguments((), passed, 0 if "args" in known else None)
    for verdict in called_with(handle, arguments, ("handle", command), handle, "the command's parser"):
        yield verdict._replace(needs_precedent=not is_sure)
    if not (rest := handle.function.args.kwarg):
        return
    offered = {*known, *_stealth(program, command)}
    uses = [parent(name) for name in nodes_in(handle, ast.Name) if name.id == rest.arg]
    reads = {use: key for use in uses if use and (key := _key_read(use))}
    is_edited = any(
        isinstance(getattr(use, "ctx", None), ast.Store)
        or getattr(use, "attr", "") in ("update", "setdefault")
        or isinstance(use, ast.Assign)
        for use in uses
    )
    for use, key in reads.items():
        name = string_of(key) or ""
        if any(isinstance(other, ast.Compare) and string_of(other.left) == name for other in uses) or expects(
            program, use, "KeyError"
        ):
            continue
        is_silent = not isinstance(use, ast.Subscript)
        problem = (
            ""
            if name in offered
            else f"the command has no option '{name}'" + ", so this never finds one" * is_silent
        )
        confidence: Confidence = "certain" if is_sure and not is_silent and not is_edited else "likely"
        yield Verdict(
            ("read", command, name),
            use,
            command,
            problem,
            confidence,
            not is_sure or is_edited,
            name=name,
            spelled=key,
            known=known,
        )


def call_verdicts(program: Program, call: ast.Call) -> Iterator[Verdict]:
    """For a call of `call_command`."""
    spelled = argument(call, "command_name", 0)
    name = string_value(program, spelled)
    if not spelled or not name or expects(program, call, "CommandError", "TypeError", "SystemExit"):
        return
    choices = management_commands(program)
    command = choices.get(name)
    yield _choice(name, spelled, command, choices)
    if not command:
        return
    options, given = management_options(program, command), Arguments.of(call, skip=1)
    by_flag = {
        min(option.flags).lstrip("-").replace("-", "_"): option for option in options.declared if option.flags
    }
    known = {name: option.shape for name, option in by_flag.items()} | options.by_dest
    for keyword in (keyword for keyword in call.keywords if keyword.arg not in (None, "command_name")):
        word = keyword.arg or ""
        is_known = word in known or word in _stealth(program, command)
        problem = "" if is_known else f"the command '{name}' has no option '{word}'"
        yield _offer(
            options,
            Verdict(
                ("keyword", name, word), keyword, command, problem, name=word, spelled=keyword, known=known
            ),
        )
    parts = [
        part
        for node in call.args[1:]
        for part in ([node] if isinstance(node, ast.Starred) else elements(program, node))
    ]
    words = [_word(program, part) for part in parts]
    supplied = {by_flag[word].dest if word in by_flag else word for word, _ in given.keywords}
    has_all = not given.unpacks_keywords and not any(
        keyword.arg and keyword.arg not in known for keyword in call.keywords if keyword.arg not in _STREAMS
    )
    yield from _flag_verdicts(name, command, options, words, call, supplied if has_all else None)


def invocation_verdicts(program: Program, command: Symbol) -> Iterator[Verdict]:
    """For the flags with which a test runner invokes a command of click or typer."""
    name, options = decorated_name(command), decorated_options(program, command)
    for call in invocations(program, command, UNBOUNDED) if "command" in command.decorators else ():
        words = [_word(program, node) for node in elements(program, argument(call, "args", 1))]
        spelled = [word.text for word in words]
        own = words[spelled.index(name) + 1 :] if name in spelled else words
        for verdict in _flag_verdicts(name, command, options, own, call, None):
            yield verdict._replace(needs_precedent=True)  # a test may try a wrong flag on purpose


def line_verdicts(program: Program, path: str) -> Iterator[Verdict]:
    """For the command lines of a file that is not Python."""
    for run in runs_in(program, path):
        yield _choice(run.name.text, run.name.span, run.command, run.choices)
        if run.command:
            # A container's entry point gets more words elsewhere, and a file may have several parsers.
            is_whole = run.command.kind != "module" and "ockerfile" not in path
            yield from _flag_verdicts(
                run.name.text, run.command, run.options, run.words, run.name.span, set() if is_whole else None
            )


def _word(program: Program, node: ast.expr) -> Word:
    span, written = span_of(node), text(program, node)
    is_plain = string_of(node) is not None and span.end_column - span.column == len(written) + 2
    # Without a place of its own, a word has no width, and is not edited.
    return Word(
        written,
        span._replace(column=span.column + 1, end_column=span.end_column - 1)
        if is_plain
        else span._replace(end_line=span.line, end_column=span.column),
    )


def _choice(name: str, at: ast.AST | Span, command: Symbol | None, choices: Mapping[str, Symbol]) -> Verdict:
    spelled = at if isinstance(at, Span) or string_of(at) else None
    fine = Verdict(("command", name), at, command or name, name=name, spelled=spelled, known=choices)
    if command or name in _OF_DJANGO:
        return fine
    close = get_close_matches(name, choices, 1, 0.88)
    hint = f"; did you mean '{close[0]}'?" if close else None
    return fine._replace(
        problem=f"the project has no command '{name}'",
        needs_precedent=True,
        suspicion=hint,
    )


def _flag_verdicts(
    name: str, command: Symbol, options: Options, words: list[Word], at: Place, supplied: set[str] | None
) -> Iterator[Verdict]:
    """`supplied` holds the options that are given by keyword; None if others may be given unseen."""
    known, used, is_clean = options.by_flag, set(), True
    for word in takewhile(lambda word: word.text != "--", words):
        flag = word.text.partition("=")[0]
        if not re.fullmatch(r"--[A-Za-z][\w-]*|-[A-Za-z]", flag):
            is_clean &= not word.is_computed and not flag.startswith("-")
            continue
        meant = [
            other for other in known if other == flag or (options.takes_prefixes and other.startswith(flag))
        ]
        used.update(meant)
        is_clean &= bool(meant)
        problem = "" if meant else f"the command '{name}' has no option {flag}"
        spelled = word.span if word.span.end_column > word.span.column else None
        yield _offer(
            options,
            Verdict(
                ("flag", name, flag), word.span, command, problem, name=flag, spelled=spelled, known=known
            ),
        )
    has_subcommands = any(real_name(option.node) == "add_subparsers" for option in options.declared)
    for option in options.declared if is_clean and supplied is not None and not has_subcommands else ():
        if (
            option.is_required
            and option.flags
            and used.isdisjoint(option.flags)
            and option.dest not in (supplied or ())
        ):
            problem = f"the command '{name}' requires {max(option.flags, key=len)}, which this does not pass"
            yield Verdict(("required", name, option.dest), at, command, problem)


def _offer(options: Options, verdict: Verdict) -> Verdict:
    return verdict if options.is_complete else verdict._replace(needs_precedent=True, confidence="likely")


def _stealth(program: Program, command: Symbol) -> list[str]:
    """The options that only `call_command` can pass."""
    listed = elements(program, class_setting(program, command, "stealth_options"))
    return [*_STREAMS, *(string_value(program, node) for node in listed)]


def _key_read(use: ast.AST) -> ast.expr | None:
    """The constant key in `options["name"]` and `options.get("name")`."""
    key = use.slice if isinstance(use, ast.Subscript) and isinstance(use.ctx, ast.Load) else None
    if isinstance(use, ast.Attribute) and use.attr in ("get", "pop") and (call := call_of(use)):
        key = argument(call, "", 0)
    return key if string_of(key) else None
