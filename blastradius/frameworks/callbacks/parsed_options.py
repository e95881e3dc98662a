"""The attributes that are read from what argparse or optparse parsed, against the declared options."""

import ast
import re
from collections.abc import Collection, Iterator

from blastradius.frameworks.callbacks.verdicts import Verdict, called_with
from blastradius.frameworks.options import DECLARING, Option, module_options
from blastradius.semantic.definitions import functions_named
from blastradius.semantic.expected_errors import expects_missing
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.semantic.word_search import calls_named
from blastradius.syntax.ancestry import call_of, chunk_of, module_of, parent, symbol_of
from blastradius.syntax.flow import reaching
from blastradius.syntax.nodes import argument, dotted, last_name
from blastradius.syntax.qualified import real_name
from blastradius.syntax.signatures import Arguments
from blastradius.syntax.symbols import Module, Symbol

_PARSING = ("parse_args", "parse_known_args", "parse_intermixed_args")
_USUAL_NAMES = ("args", "opts", "options", "arguments", "ns", "namespace", "parsed_args", "cli_args")


def attributes_read(module: Module) -> set[str]:
    """The names that the file's text may read from parsed options."""
    parsing = "\n".join(line for line in module.lines if "parse_" in line)
    holders = {*_USUAL_NAMES, *re.findall(r"\b(\w++)(?:, *\w+\)?)? *= *[\w.()]*parse_\w*args\(", parsing)}
    # Apart, each pattern starts with fixed text, which is searched for far faster.
    return {
        name for holder in holders for name in re.findall(rf"{holder}(?<!\w{holder})\.(\w+)", module.text)
    }


def read_verdicts(
    program: Program, module: Module, names: Collection[str], homes: Collection[str]
) -> Iterator[Verdict]:
    """For the file's reads of these names. `homes` are the files whose options are in question."""
    for name in sorted(names):
        for read in module.mentions(name, "."):
            if not isinstance(read, ast.Attribute) or not isinstance(read.ctx, ast.Load) or call_of(read):
                continue
            parsing = _parsing_behind(program, read.value)
            is_usual = last_name(read.value) in _USUAL_NAMES and not program.named(read)
            if not (parsing or is_usual) or expects_missing(program, read, name):
                continue
            is_closed = bool(parsing) and all(
                module_of(call) is module and len(call.args) < 2 and not argument(call, "namespace")
                for call in parsing
            )
            is_sure = is_closed and module_options(program, module).is_complete
            sources = (
                [module]
                if is_sure
                else [*filter(None, map(program.module, dict.fromkeys([module.path, *homes])))]
            )
            declared = [
                option for source in sources for option in _options_for(program, source, symbol_of(read))
            ]
            known = {option.dest: option.shape for option in declared if option.dest}
            problem = "" if name in known else f"no option is stored as '{name}'"
            if problem and (name.startswith("__") or _is_set_otherwise(program, module, name, is_sure)):
                continue
            yield Verdict(
                ("parsed", module.path, name),
                read,
                f"{module.path}::{name}",
                problem,
                "certain" if is_sure else "likely",
                not is_sure,
                name=name,
                spelled=read,
                known=known,
            )


def unpacking_verdicts(program: Program, module: Module) -> Iterator[Verdict]:
    """For `run(**vars(parser.parse_args()))`, in a file that has one parser."""
    options = module_options(program, module)
    if (
        not options.is_complete
        or len(calls_named(module, "ArgumentParser", "OptionParser", "add_parser")) != 1
    ):
        return
    for unpacking in calls_named(module, "vars"):
        keyword, parsed = parent(unpacking), argument(unpacking, "", 0)
        call = parent(keyword) if isinstance(keyword, ast.keyword) and keyword.arg is None else None
        if not isinstance(call, ast.Call) or not parsed or len(call.keywords) > 1 or call.args:
            continue
        if real_name(parsed) not in _PARSING and not _parsing_behind(program, parsed):
            continue
        # Code that touches the result may add to it or take from it.
        if "SUPPRESS" in module.text or (
            isinstance(parsed, ast.Name) and len(chunk_of(parsed).named[parsed.id]) > 2
        ):
            continue
        arguments = Arguments((), tuple((dest, None) for dest in options.by_dest))
        for function in functions_named(program, call.func):
            if program.keeps_signature(function):
                yield from called_with(function, arguments, ("unpacked", function), call, "the parser")


def _parsing_behind(program: Program, holder: ast.expr) -> list[ast.Call]:
    """The calls of `parse_args` that the expression is the result of; none if it may be something else."""
    if not isinstance(holder, ast.Name):
        return []
    origins: list[ast.AST | None] = [
        *sources_of(program, holder, across=bool(calls_named(module_of(holder), *_PARSING)))
    ]
    if origins == [holder]:  # `options, rest = parser.parse_args()`
        pairs = [
            pair
            for binding in reaching(holder)
            if isinstance(pair := parent(binding), ast.Tuple) and pair.elts[0] is binding
        ]
        origins = [getattr(parent(pair), "value", None) for pair in pairs]
    calls = [origin for origin in origins if isinstance(origin, ast.Call) and real_name(origin) in _PARSING]
    return calls if len(calls) == len(origins) else []


def _options_for(program: Program, module: Module, function: Symbol) -> list[Option]:
    """Without those of the subcommands that have another handler, if the function is a handler."""
    handlers = _handlers(program, module)
    declared = list(module_options(program, module).declared)
    if function not in handlers.values():
        return declared
    shared = {_owner(program, call.func) for call in calls_named(module, "add_subparsers")}
    shared |= {
        _owner(program, node)
        for call in calls_named(module, "add_parser")
        for node in getattr(argument(call, "parents"), "elts", ())
    }
    owners = [
        _owner(program, option.node.func) if isinstance(option.node, ast.Call) else None
        for option in declared
    ]
    return [
        option
        for option, owner in zip(declared, owners, strict=True)
        if owner in shared or handlers.get(owner, function) is function
    ]


@memoized
def _handlers(program: Program, module: Module) -> dict[ast.AST | None, Symbol]:
    """Each subcommand's function: the one in `set_defaults(func=...)`, or assigned to `.func`."""
    given = [
        (call.func, keyword.value)
        for call in calls_named(module, "set_defaults")
        for keyword in call.keywords
    ]
    given += [
        (node, statement.value)
        for node in module.mentions("func", ".")
        if isinstance(node, ast.Attribute)
        and isinstance(statement := parent(node), ast.Assign)
        and node in statement.targets
    ]
    return {
        _owner(program, method): function
        for method, value in given
        for function in program.named(value)
        if function.kind == "function"
    }


def _owner(program: Program, node: ast.expr) -> ast.AST:
    while isinstance(node, ast.Attribute) and dotted(node.value) != "self":
        node = node.value
    return sources_of(program, node)[0]


def _is_set_otherwise(program: Program, module: Module, name: str, is_sure: bool) -> bool:
    """By an assignment, by `setattr` or, unless the parser is known, by a parser of another file."""
    others = set() if is_sure else {path for word in DECLARING for path in program.files.containing(word)}
    others &= program.files.containing(name) | program.files.containing(name.rpartition("_")[2])
    for other in program.files.modules(sorted(others - {module.path})):
        if (
            not program.layout.is_test(other.path)
            and not calls_named(module, *DECLARING)
            and name in module_options(program, other).by_dest
        ):
            return True
    stores = [
        node
        for node in module.mentions(name, ".")
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    ]
    return any(dotted(node.value) != "self" for node in stores) or (
        is_sure and any(word in module.text for word in ("setattr(", "__dict__", ").update("))
    )
