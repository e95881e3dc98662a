"""Which pytest fixture a parameter asks for."""

import ast
from posixpath import dirname, join

from blastradius.semantic.files import Files
from blastradius.semantic.layout import Layout, nearest_first
from blastradius.semantic.names import Names
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import argument, string_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Binding, Module, Symbol

# By the last name, since pytest's plug-ins and projects wrap the decorator under it.
_DECORATORS = ("fixture", "yield_fixture")


def is_fixture(symbol: Symbol) -> bool:
    """Whether the function is decorated as a pytest fixture."""
    return symbol.kind == "function" and any(name in _DECORATORS for name in symbol.decorators)


def fixture_option(fixture: Symbol, name: str) -> ast.expr | None:
    """What the fixture's decorator is given under this keyword."""
    for decorator in fixture.function.decorator_list if fixture.function else ():
        if isinstance(decorator, ast.Call) and real_name(decorator) in _DECORATORS:
            return argument(decorator, name)
    return None


def fixture_name(fixture: Symbol) -> str:
    """The name under which tests ask for the fixture."""
    return string_of(fixture_option(fixture, "name")) or fixture.name


class Fixtures:
    def __init__(self, files: Files, layout: Layout, names: Names) -> None:
        self._files = files
        self._layout = layout
        self._names = names
        self._renamed: dict[Module, dict[str, Symbol]] = {}

    def requested(self, function: Symbol, name: str) -> Symbol | None:
        """The fixture that a test or another fixture gets for this name."""
        if is_fixture(function) or self._layout.is_test_function(function):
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
        others = [path for path in nearest_first(paths, user.path) if self._may_be_plugin(path, user)]
        return next(
            filter(None, (self._defined(self._files.module(path).scope, name) for path in others)), None
        )

    def _may_be_plugin(self, path: str, user: Symbol) -> bool:
        return path != user.path and not path.endswith("conftest.py") and not self._layout.is_test_file(path)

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
            may_have_one = any(f"{word}(" in module.text for word in module.spellings("fixture"))
            fixtures = filter(is_fixture, module.symbols_of_kind("function") if may_have_one else ())
            self._renamed[module] = {fixture_name(fixture): fixture for fixture in fixtures}
        found = self._renamed[module].get(name)
        return found if found and found.parent is scope else None
