"""Where the project spells a word that a bump makes suspect."""

import ast
import re
from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import parent
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.symbols import Module


class Place(NamedTuple):
    module: Module
    chunk: int
    # Empty for every name in the chunk.
    word: str = ""


def places_of(module: Module, word: str, after: str = "") -> Iterator[Place]:
    for number in module.chunks_with(word, after):
        yield Place(module, number, word)


class Places:
    """Among `paths`: the rarest words first, and for each the files that import the package first."""

    def __init__(self, program: Program, importers: list[Module], paths: set[str]) -> None:
        self._program = program
        self._importers = importers
        self._paths = paths
        self._ranks = {module.path: rank for rank, module in enumerate(importers)}

    def reading(self, attributes: Iterable[str]) -> Iterator[Place]:
        for word, modules in self._holding(attributes, WordContext.AFTER_DOT):
            yield from self._nearest(word, modules, ".")

    def passing(self, keywords: Iterable[str]) -> Iterator[Place]:
        for word, modules in self._holding(keywords, WordContext.BARE):
            passes = re.compile(rf"{word}(?:=| = [^\n]*[,)]\n)").search
            yield from self._nearest(word, (module for module in modules if passes(module.text)), "(,")

    def calling(self, names: Iterable[str], searched: Set[tuple[Module, str]]) -> Iterator[Place]:
        """Of what other files of the project hand on: a re-exported name, or a subclass."""
        for word, modules in self._holding(names, WordContext.BARE, WordContext.AFTER_DOT):
            callers = (it for it in modules if (it, word) not in searched and f"{word}(" in it.text)
            yield from self._nearest(word, callers, "")

    def starred(self, names: Iterable[str]) -> Iterator[Place]:
        """Bare names, which a `*` may have brought."""
        modules = {module for module in self._importers if module.outline.star_imports}
        for word, found in self._holding(names, WordContext.BARE) if modules else ():
            yield from self._nearest(word, (it for it in found if it in modules and not it.symbol(word)), "")

    def everywhere(self) -> Iterator[Place]:
        return (Place(it, number) for it in self._importers for number in range(len(it.outline.chunk_ends)))

    def _nearest(self, word: str, modules: Iterable[Module], after: str) -> Iterator[Place]:
        found = (place for module in modules for place in places_of(module, word, after))
        return first_places(self._program, found, self._program.cuts.limits.many, f"uses of '{word}'")

    def _holding(
        self, words: Iterable[str], *contexts: WordContext
    ) -> Iterator[tuple[str, Iterator[Module]]]:
        files = self._program.files
        found = {word: self._paths & files.containing(word, *contexts) for word in words}
        for word in sorted(filter(found.get, found), key=lambda word: (len(found[word]), word)):
            nearest = sorted(found[word], key=lambda path: (self._ranks.get(path, len(self._ranks)), path))
            yield word, map(files.module, nearest)


def first_places(program: Program, places: Iterable[Place], most: int, what: str) -> Iterator[Place]:
    """Those in the first chunks. A cut is recorded as `what`."""
    opened: set[tuple[Module, int]] = set()
    for place in places:
        opened.add((place.module, place.chunk))
        if len(opened) > most:
            program.cuts.record(what)
            return
        yield place


def nodes_at(places: Iterable[Place]) -> Iterator[ast.AST]:
    """Those that spell each place's word, or are called with it as a keyword."""
    for module, number, word in places:
        chunk = module.chunk(number)
        if not word:
            yield from (node for nodes in chunk.named.values() for node in nodes)
            continue
        yield from chunk.named.get(word, ())
        keywords = [node for node in chunk.nodes if type(node) is ast.keyword and node.arg == word]
        yield from (call.func for call in map(parent, keywords) if isinstance(call, ast.Call))
