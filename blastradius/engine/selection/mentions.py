"""Code that may reach a symbol through a string or a field of the same name, where no reference shows."""

import re
from collections.abc import Iterator

from blastradius.frameworks.loading import settings_modules
from blastradius.frameworks.orm.migration_paths import is_in_history
from blastradius.frameworks.orm.models import model_of
from blastradius.frameworks.templates.tags import library_name, registered_in
from blastradius.semantic.constants import HOLE, text
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.references.receiver_guessing import COMMON_NAMES
from blastradius.semantic.word_search import calls_named
from blastradius.syntax.ancestry import holder_of, statement_of
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import is_prose, string_of
from blastradius.syntax.symbols import Module, Symbol


def tag_names(program: Program, function: Symbol) -> list[str]:
    """The names under which templates use the function as a tag or a filter."""
    is_tag = function.kind == "function" and function.decorators and library_name(function.path)
    entries = registered_in(program, function.module) if is_tag else []
    return [entry.name for entry in entries if entry.function is function and entry.name]


def quoting(program: Program, symbol: Symbol) -> Iterator[Symbol]:
    """Templates and generated code in strings call things too."""
    name = symbol.name
    for tag in tag_names(program, symbol):
        yield from _strings(program, tag, rf"(?:\{{%|\|)\s*{re.escape(tag)}\b")
    if not (name in COMMON_NAMES or symbol.is_special or symbol.is_local):
        spelled = rf"\.{re.escape(name)}\b" if symbol.owner else rf"\b{re.escape(name)}\("
        yield from _strings(program, name, spelled)


def declaring(program: Program, method: Symbol) -> Iterator[Symbol]:
    """A serializer, a table or an admin page reads what one of its strings or its own fields names."""
    name, files = method.name, program.files
    for holder in _strings(program, name, rf"(?:^|__){re.escape(name)}(?:$|\.|__)"):
        yield from [holder] if holder.kind == "variable" and holder.owner else _looking_up(holder)
    for module in files.modules(sorted(files.containing(name, WordContext.BARE))):
        yield from (it for it in module.named(name) if _is_declared_field(program, it))


def is_looked_up(program: Program, method: Symbol) -> bool:
    """Whether a file of its class or of a base puts such a name together, as a visitor does."""
    classes = program.classes.lineage(method.owner) if method.owner else []
    return any(method.name.startswith(_computed_prefixes(program, cls.module)) for cls in classes)


@memoized
def _computed_prefixes(program: Program, module: Module) -> tuple[str, ...]:
    names = [text(program, call.args[1]) for call in calls_named(module, "getattr") if call.args[1:]]
    return tuple(name.partition(HOLE)[0] for name in names if name.find(HOLE) > 0)


def _strings(program: Program, word: str, pattern: str) -> Iterator[Symbol]:
    """The holders of the strings that match, but for prose, settings, migrations and modules' paths."""
    paths = program.files.containing(word) - settings_modules(program)
    for module in program.files.modules(sorted(path for path in paths if not is_in_history(path))):
        for string in (it for number in module.chunks_with(word) for it in module.chunk(number).strings):
            written = string_of(string) or ""
            if re.search(pattern, written) and not is_prose(statement_of(string)):
                found, rest = program.names.dotted_path(written, module.path)
                if rest or not found or "." not in written:
                    yield holder_of(string)


def _is_declared_field(program: Program, symbol: Symbol) -> bool:
    """Whether a library's base class may fill the field from another object."""
    if symbol.kind != "variable" or symbol.owner is None or model_of(program, symbol.owner):
        return False
    return any(not base.startswith("typing") for base in program.classes.outside_bases(symbol.owner))


def _looking_up(holder: Symbol) -> list[Symbol]:
    """The code that may take a string of this function or constant for the name of an attribute."""
    users = [holder_of(call) for call in calls_named(holder.module, "getattr", "attrgetter", "methodcaller")]
    readers = [holder, *map(holder_of, holder.module.mentions(holder.name))]
    return [user for user in users if user in readers]
