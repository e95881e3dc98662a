"""The code that a patch edits, and whether a fault in it is older than the patch."""

import ast
import re
from collections.abc import Callable, Iterator
from posixpath import basename

from blastradius.diff.patch import Patch
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import holder_of, module_of, statement_of
from blastradius.syntax.chunks import Chunk
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.structure import head_key
from blastradius.syntax.symbols import Module

_DATA_FOLDERS = re.compile(r"(?:^|/)(?:fixtures?|test_?data|templates?|snippets)/|\{\{")
_TEST_MODULE = re.compile(r"test_.*|.*_tests?\.py|tests\.py|conftest\.py|__init__\.py")


def runnable_changes(patch: Patch) -> Iterator[tuple[Module | None, Module]]:
    """Both sides of each changed file that is plain Python 3, and so no stub and no notebook."""
    for before, module in patch.changed_modules:
        if module and module.path.endswith(".py") and not module.outline.caveat:
            yield before, module


@memoized
def edited_chunks(patch: Patch, module: Module) -> list[Chunk]:
    """Those whose text is new, or that now stand above code which used to come first."""
    before = patch.base.module(module.path)
    places = {text: number for number, text in enumerate(_chunk_texts(before) if before else ())}
    edited, last_place = [], -1
    for number, text in enumerate(_chunk_texts(module)):
        if text not in places:
            edited.append(number)
        elif places[text] < last_place:
            edited += [number - 1, number]
        last_place = places.get(text, last_place)
    return [module.chunk(number) for number in dict.fromkeys(edited)]


def was_faulty(patch: Patch, node: ast.AST, name: str, is_faulty: Callable[[ast.AST], object]) -> bool:
    """Whether the base has such a fault at this name, in the same symbol or in a statement that moved."""
    holder, statement = patch.counterpart(holder_of(node)), head_key(statement_of(node))
    homes = [before for before, _ in patch.changed_modules if before] + [
        patch.base.module(module_of(node).path)
    ]
    return any(
        (holder_of(earlier) is holder or head_key(statement_of(earlier)) == statement) and is_faulty(earlier)
        for module in dict.fromkeys(filter(None, homes))
        for earlier in module.mentions(name)
        if type(earlier) is type(node)
    )


def may_be_data(program: Program, path: str) -> bool:
    """A fixture or a template: it stands where those do, and nothing imports a module of its name."""
    is_fixture = program.layout.is_test(path) and not _TEST_MODULE.fullmatch(basename(path))
    return (is_fixture or _DATA_FOLDERS.search(path) is not None) and not is_imported(program, path)


def is_imported(program: Program, path: str) -> bool:
    """Whether any file imports a module of this file's name that may be this one."""
    stem = basename(path).rpartition(".")[0]
    importers = program.files.modules(
        sorted(program.files.containing(stem, WordContext.BARE, WordContext.AFTER_DOT))
    )
    return any(
        _may_mean(program, named[0], module.path, path)
        for module in importers
        for source in module.outline.imports
        if (named := re.match(rf".*\b{re.escape(stem)}\b", re.sub(r"\.?:", ".", source)))
    )


def _may_mean(program: Program, name: str, importer: str, path: str) -> bool:
    layout = program.layout
    if found := layout.find(name, importer):
        return any(module.path == path for module in found)
    return layout.is_test(importer) or not layout.is_test(path)


def _chunk_texts(module: Module) -> list[str]:
    ends = module.outline.chunk_ends
    return [
        "\n".join(module.lines[first:last]).strip("\n") for first, last in zip([0, *ends], ends, strict=False)
    ]
