"""The project as it would run with one set of releases."""

import re
import sys
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from blastradius.diff.bodies import overlap
from blastradius.diff.dependencies.hooks import hook_reply
from blastradius.semantic.inference.values import ModuleValue
from blastradius.semantic.library_roots import is_library, library_folder
from blastradius.semantic.names import Referents, symbols_among
from blastradius.semantic.program import Program
from blastradius.storage.packages.release import Release
from blastradius.storage.snapshot.tree import Snapshot
from blastradius.syntax.signatures import Signature
from blastradius.syntax.symbols import Module, Symbol

# Among the wanted: whatever the new release requires and the old one did not.
ANY_NEW_PACKAGE = "*"


class View:
    def __init__(self, project: Program, releases: Mapping[str, Release]) -> None:
        # A backport that is named after a standard module never wins over that module.
        owned = {
            path: (package, content)
            for package, release in releases.items()
            for path, content in release.sources.items()
            if re.split("[/.]", path)[0] not in sys.stdlib_module_names
        }
        tree = Snapshot.of({path: content for path, (_, content) in owned.items()})
        self.program = project.with_libraries([tree])
        self.program.names.unwritten = self._lazily_given
        self.sources = {f"{library_folder()}/{path}": content for path, (_, content) in owned.items()}
        self.packages = {f"{library_folder()}/{path}": package for path, (package, _) in owned.items()}
        # The top-level names of packages that are not in view, and on which an answer hung.
        self.wanted: set[str] = set()
        self.holding = cache(self._holding)
        self._given: dict[tuple[ModuleValue, str], Referents] = {}

    def definitions(self, name: str) -> list[Symbol]:
        """The libraries' functions, classes and variables of this name, members too."""
        word = re.escape(name)
        modules = self.modules_matching(name, rf"(?:def|class) {word}\b|^[ \t]*{word}[ \t]*[:=]")
        found = [symbol for module in modules for symbol in module.named(name) if symbol.kind != "import"]
        return [symbol for symbol in found if not symbol.is_local]

    def modules_matching(self, word: str, pattern: str) -> Iterator[Module]:
        """Those in which a line has the word and fits the pattern."""
        search = re.compile(pattern.encode(), re.MULTILINE).search
        return (
            self.program.files.module(path) for path, lines in self.holding(word).items() if search(lines)
        )

    def counterpart(self, symbol: Symbol) -> Symbol | None:
        """This view's definition for another's: in the same place, re-exported there, or the one namesake."""
        if not is_library(symbol.path):
            return symbol
        if symbol.owner:
            cls = self.counterpart(symbol.owner)
            return cls and self.program.classes.lookup(cls, symbol.name)
        here = self.program.names.member(ModuleValue.of(symbol.path), symbol.name)
        if found := symbols_among(here):
            return found[-1]
        namesake = self.only_definition(symbol.name)
        is_alike = (
            namesake and namesake.kind == symbol.kind and overlap(_parts(symbol), _parts(namesake)) >= 0.5
        )
        return namesake if is_alike else None

    def only_definition(self, name: str) -> Symbol | None:
        """The one definition at the top of a file. A stub counts only where there is no source."""
        found = [symbol for symbol in self.definitions(name) if not symbol.owner]
        found = [symbol for symbol in found if symbol.path.endswith(".py")] or found
        return found[0] if len(found) == 1 else None

    def _holding(self, word: str) -> dict[str, bytes]:
        """By file, the lines that spell the word. The libraries' own tests are left out."""
        spelled = re.escape(word.encode())
        finder = re.compile(rb"%b\b(?<!\w%b).*" % (spelled, spelled))
        return {
            path: b"\n".join(lines)
            for path, text in self._shipped
            if word.encode() in text
            if (
                lines := [
                    text[text.rfind(b"\n", 0, it.start()) + 1 : it.end()] for it in finder.finditer(text)
                ]
            )
        }

    @cached_property
    def _shipped(self) -> list[tuple[str, bytes]]:
        return [(path, content) for path, content in self.sources.items() if "/tests/" not in path]

    def _lazily_given(self, holder: ModuleValue, name: str) -> Referents:
        if holder.path not in self.sources:
            return ()
        if (holder, name) not in self._given:
            self._given[holder, name] = ()  # what a module that hands the name to itself meets
            self._given[holder, name] = self._by_hook(holder, name)
        return self._given[holder, name]

    def _by_hook(self, holder: ModuleValue, name: str) -> Referents:
        """What the module's `__getattr__` gives: as its stub says, as it returns, or the one namesake."""
        program = self.program
        reply = hook_reply(program, program.files.module(holder.path).symbol("__getattr__"), name)
        if reply is None or reply.is_refused:
            return ()
        if (stub := f"{holder.path}i") in self.sources and program.files.module(stub).symbol(name):
            return program.names.member(holder._replace(path=stub), name)
        symbol = reply.returned or (self._loaded_by(holder, name) if reply.is_given else None)
        return program.names.follow(symbol) if symbol else ()

    def _loaded_by(self, holder: ModuleValue, name: str) -> Symbol | None:
        """Its one definition, if the module loads things by name and a string has its place."""
        symbol, text = self.only_definition(name), self.program.files.module(holder.path).text
        if symbol is None or not re.search("import_module|__import__", text):
            return None
        parts = "|".join(self.program.layout.module_name(symbol.path).split(".")[1:])
        return symbol if re.search(rf"""["'][\w.]*\b(?:{parts})\b[\w.:]*["']""", text) else None


class Views(NamedTuple):
    # None where only the new release could be had.
    old: View | None
    new: View

    def spell(self, word: str) -> bool:
        return any(view.holding(word) for view in self if view)


def _parts(symbol: Symbol) -> set[str]:
    """The names of its parameters or its members."""
    params = Signature.of(symbol.function).params if symbol.function else symbol.members
    return {part.name for part in params}
