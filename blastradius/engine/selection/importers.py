"""Which files run a module's top-level code by importing it."""

import re

from blastradius.semantic.constants import HOLE, text
from blastradius.semantic.inference.values import ModuleValue
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import calls_named
from blastradius.syntax.ancestry import holder_of
from blastradius.syntax.nodes import argument, string_of
from blastradius.syntax.symbols import Module, Symbol

_IMPORT_BY_NAME = ("import_module", "__import__")


@memoized
def importers(program: Program, path: str) -> list[str]:
    """Files that import the module or something below it, or that name it in a string."""
    wanted = ModuleValue.of(path)
    name = wanted.stem.rpartition("/")[2]
    inside = (
        [file for file in program.files.blobs if file.startswith(f"{wanted.stem}/")]
        if wanted.is_package
        else []
    )
    candidates = program.files.modules(sorted(program.files.containing(name) - {path, *inside}))
    found = [module.path for module in candidates if _imports(program, module, wanted, name)]
    return sorted({*found, *inside} - {path})


def _imports(program: Program, module: Module, wanted: ModuleValue, name: str) -> bool:
    written = [
        source.replace(":", ".") if source.partition(":")[0].strip(".") else source.replace(":", "")
        for source in module.outline.imports
    ]
    for number in module.chunks_with(name, ".\"'"):
        written += [(string_of(string) or "").replace(":", ".") for string in module.chunk(number).strings]
    for source in written:
        parts = source.split(".")
        for count in (at + 1 for at, part in enumerate(parts) if part == name):
            if any(
                value.stem == wanted.stem
                for value in program.layout.find(".".join(parts[:count]), module.path)
            ):
                return True
    return False


def computing_importers(program: Program, path: str) -> list[Symbol]:
    """The code that imports a module by a name which it puts together, where that name can be this one's."""
    name = ModuleValue.of(path).stem.replace("/", ".")
    return [symbol for pattern, symbol in _computed_imports(program) if pattern.search(name)]


@memoized
def _computed_imports(program: Program) -> list[tuple[re.Pattern[str], Symbol]]:
    naming = {path for word in _IMPORT_BY_NAME for path in program.files.containing(word)}
    found = []
    for module in program.files.modules(sorted(naming)):
        for call in calls_named(module, *_IMPORT_BY_NAME):
            written = text(program, argument(call, "name", 0))
            if HOLE in written and re.search(r"\w", written):
                pattern = ".+".join(map(re.escape, written.lstrip(".").split(HOLE)))
                found.append((re.compile(rf"(?:^|\.){pattern}(?:\.|$)"), holder_of(call)))
    return found
