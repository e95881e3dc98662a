"""Finds files, nodes and calls by the words that they spell, before anything is resolved."""

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from blastradius.model.limits import Tier
from blastradius.semantic.cuts import Kept
from blastradius.semantic.layout import nearest_first
from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_text
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import call_of, symbol_of
from blastradius.syntax.symbols import Module, Symbol


def search_files(program: Program, paths: Iterable[str], near: str, tier: Tier, what: str) -> Kept[str]:
    """The paths nearest to the file `near`, as many as the tier allows. A cut is recorded as `what`."""
    return program.cuts.first(nearest_first(paths, near), tier, what)


def search_modules(program: Program, paths: Iterable[str], near: str, tier: Tier, what: str) -> Kept[Module]:
    """`search_files`, for Python files that are about to be read."""
    kept = search_files(program, paths, near, tier, what)
    program.files.read_ahead(kept)
    return Kept(program.files.modules(kept), kept.is_cut)


def first_in_code(program: Program, paths: Iterable[str], most: int, *words: str) -> list[str]:
    """The first paths that have all the words outside comment lines. For thresholds that count files."""

    def has_words(path: str) -> bool:
        code = re.sub(r"\n[ \t]*#.*", "", f"\n{file_text(program, path)}")
        return all(word in code for word in words)

    return list(islice(filter(has_words, paths), most))


def calls_named(module: Module, *names: str) -> list[ast.Call]:
    """The file's calls of these names, also under an alias."""
    return [
        call for name in module.spellings(*names) for node in module.mentions(name) if (call := call_of(node))
    ]


def import_time_calls(module: Module, *names: str) -> list[ast.Call]:
    """Like `calls_named`, without parsing any function."""
    functions = [
        member.main for member in module.scope.members if member.main and member.kind in ("function", "class")
    ]
    ends = module.outline.chunk_ends
    return [
        call
        for name in module.spellings(*names)
        for number in module.chunks_with(name)
        if not any(function.line <= ends[number] <= function.end_line for function in functions)
        for node in module.chunk(number).named.get(name, ())
        if (call := call_of(node)) and symbol_of(call).kind == "module"
    ]


@memoized
def source_containing(program: Program, *words: str) -> frozenset[str]:
    """The files outside the tests that have one of the words."""
    paths = {path for word in words for path in program.files.containing(word)}
    return frozenset(path for path in paths if not program.layout.is_test(path))


def modules_serving(program: Program, user: str, *words: str) -> list[Module]:
    """`source_modules`, without those of another project than that of the file `user`."""
    return [
        module
        for module in source_modules(program, *words)
        if not program.layout.are_apart(module.path, user)
    ]


def source_modules(program: Program, *words: str) -> list[Module]:
    """The files of `source_containing`, in the order of their paths."""
    return program.files.modules(sorted(source_containing(program, *words)))


def nodes_near(module: Module, word: str) -> Iterator[ast.AST]:
    """All nodes of the chunks that have the word."""
    return (node for number in module.chunks_with(word) for node in module.chunk(number).nodes)


def only_method_named(program: Program, name: str) -> Symbol | None:
    """The one method outside the tests that has this name, if the name is a rare one."""
    namesakes = program.files.definitions(name) if program.is_rare_name(name) else []
    methods = [namesake for namesake in namesakes if namesake.is_method and not program.is_test(namesake)]
    return methods[0] if len(methods) == 1 else None
