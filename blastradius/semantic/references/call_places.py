"""Finds the calls through which a framework is told of a function, or asked to run it."""

import ast
from collections.abc import Iterable, Sequence

from blastradius.semantic.layout import nearest_first, stem_of
from blastradius.semantic.program import Program
from blastradius.semantic.references.uses import Budget
from blastradius.semantic.word_search import search_modules, source_containing
from blastradius.syntax.ancestry import call_of
from blastradius.syntax.chunks import Chunk
from blastradius.syntax.nodes import passed_values, start
from blastradius.syntax.symbols import Module, Symbol


def calls_taking(program: Program, function: Symbol, method: str) -> list[ast.Call]:
    """The calls of `anything.method` outside the tests that are handed the function."""
    paths = source_containing(program, method)
    if function.owner or function.is_local:
        paths &= {function.path}
    elif paths:
        stem = stem_of(function.path)
        paths &= program.files.containing(function.name)
        paths &= paths and program.files.containing(stem) | {function.path}
    return [
        call
        for module in search_modules(
            program, paths, function.path, "some", f"files that may register {function.name}"
        )
        for call in _calls_in(
            module, {*module.chunks_with(method, ".")} & {*module.chunks_with(function.name)}, [method]
        )
        if any(function in program.named(passed) for passed in passed_values(call))
    ]


def calls_spelling(
    program: Program,
    near: Symbol,
    budget: Budget,
    names: Sequence[str],
    words: Sequence[str],
    paths: Iterable[str] | None = None,
) -> list[ast.Call]:
    """The calls of these names that may have to do with one of the words, as far as the budget goes."""
    modules = modules_spelling(program, near, budget, names, words, paths)
    return [call for module in modules for call in calls_near_words(program, module, budget, names, words)]


def modules_spelling(
    program: Program,
    near: Symbol,
    budget: Budget,
    names: Sequence[str],
    words: Sequence[str],
    paths: Iterable[str] | None = None,
) -> list[Module]:
    """The files in which `calls_spelling` looks."""
    files = program.files
    with_word = {path for word in words for path in files.containing(word)} if paths is None else set(paths)
    candidates = with_word & {path for name in names for path in files.containing(name)}
    ordered = sorted(
        nearest_first(candidates, near.path), key=lambda path: not any(word in path for word in words)
    )
    tests = [path for path in ordered if program.layout.is_test(path)]
    sources = [path for path in ordered if not program.layout.is_test(path)]
    if len(sources) > budget.source_files or len(tests) > budget.test_files > 0:
        program.cuts.record(f"files that may make a framework run {near.qualname}")
    always = [chunk.module.path for chunk in budget.always if chunk.module.path in candidates]
    return list(
        files.modules(dict.fromkeys([*tests[: budget.test_files], *sources[: budget.source_files], *always]))
    )


def calls_near_words(
    program: Program, module: Module, budget: Budget, names: Sequence[str], words: Sequence[str]
) -> list[ast.Call]:
    """What `calls_spelling` finds in one file."""
    names = module.spellings(*names)
    chunks = chunks_near_words(program, module, budget, names, words)
    return _calls_in(module, {chunk.number for chunk in chunks}, names)


def chunks_near_words(
    program: Program, module: Module, budget: Budget, names: Sequence[str], words: Sequence[str]
) -> list[Chunk]:
    """The chunks in which `calls_near_words` looks."""
    numbers = sorted(_chunks_near(program, module, names, words))
    most = budget.test_chunks if program.layout.is_test(module.path) else budget.source_chunks
    if len(numbers) > most:
        program.cuts.record(f"functions of {module.path}")
    kept = {chunk.number for chunk in budget.always if chunk.module is module}
    return [module.chunk(number) for number in sorted({*numbers[:most], *kept.intersection(numbers)})]


def _chunks_near(program: Program, module: Module, names: Sequence[str], words: Sequence[str]) -> set[int]:
    numbers = {number for name in names for number in module.chunks_with(name)}
    spelling = {number for word in words for number in module.chunks_with(word)}
    ends = module.outline.chunk_ends
    # Outside a test, the word may be in a constant or a helper that any test of the file uses.
    in_tests_only = spelling and all(
        program.layout.is_test_function(module.symbol_at(ends[number])) for number in spelling
    )
    return numbers & spelling if in_tests_only else numbers


def _calls_in(module: Module, numbers: set[int], names: Sequence[str]) -> list[ast.Call]:
    nodes = [
        node for number in numbers for name in names for node in module.chunk(number).named.get(name, ())
    ]
    return sorted(
        filter(None, map(call_of, nodes)),
        key=lambda call: (start(call), call.end_lineno, call.end_col_offset),
    )
