"""Which pytest fixture a parameter asks for."""

from __future__ import annotations

import ast
from posixpath import dirname, join

from blastradius.semantic.files import Files
from blastradius.semantic.layout import Layout
from blastradius.semantic.names import Names
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import argument, last_name, string_of
from blastradius.syntax.symbols import Binding, Module, Symbol

_DECORATORS = ("fixture", "yield_fixture")


def is_fixture(symbol: Symbol) -> bool:
    return symbol.kind == "function" and any(name in _DECORATORS for name in symbol.decorators)


def fixture_option(fixture: Symbol, name: str) -> ast.expr | None:
    for decorator in fixture.function.decorator_list if fixture.function else ():
        if isinstance(decorator, ast.Call) and last_name(decorator) in _DECORATORS:
            return argument(decorator, name)
    return None


def fixture_name(fixture: Symbol) -> str:
    return string_of(fixture_option(fixture, "name")) or fixture.name


class Fixtures:
    def __init__(self, files: Files, layout: Layout, names: Names) -> None:
        self._files = files
        self._layout = layout
        self._names = names
        self._renamed: dict[Module, dict[str, Symbol]] = {}

    def requested(self, function: Symbol, name: str) -> Symbol | None:
        """The fixture that a test or another fixture gets for this name."""
        if is_fixture(function) or (function.name.startswith("test") and self._layout.is_test(function.path)):
            return self.visible(function, name)
        return None

    def visible(self, user: Symbol, name: str) -> Symbol | None:
        """The nearest fixture of this name: in the class, the file, a `conftest.py` above, or a plug-in."""
        scopes = [user.owner, user.module.scope, *(conftest.scope for conftest in self.conftests(user.path))]
        for scope in filter(None, scopes):
            found = self._defined(scope, name)
            if found and found is not user:
                return found
        paths = self._files.containing(name, WordContext.DEFINED) & self._files.containing("fixture")
        others = [path for path in sorted(paths) if not path.endswith("conftest.py") and path != user.path]
        found_elsewhere = (self._defined(module.scope, name) for module in self._files.modules(others[:8]))
        return next(
            (
                symbol
                for symbol in found_elsewhere
                if symbol and not symbol.path.rpartition("/")[2].startswith("test_")
            ),
            None,
        )

    def conftests(self, path: str) -> list[Module]:
        """Nearest first."""
        found = []
        while path:
            path = dirname(path)
            if join(path, "conftest.py") in self._files:
                found.append(self._files.module(join(path, "conftest.py")))
        return found

    def _defined(self, scope: Symbol, name: str) -> Symbol | None:
        member = scope.member(name)
        for referent in self._names.follow(member) if member else ():
            if isinstance(referent, Binding) and is_fixture(referent.symbol):
                return referent.symbol
        module = scope.module
        if module not in self._renamed:
            fixtures = (
                filter(is_fixture, module.symbols_of_kind("function")) if "fixture(" in module.text else ()
            )
            self._renamed[module] = {fixture_name(fixture): fixture for fixture in fixtures}
        found = self._renamed[module].get(name)
        return found if found and found.parent is scope else None
