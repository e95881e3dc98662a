"""Which pytest fixture a parameter asks for."""

import ast
from collections.abc import Callable, Iterator
from posixpath import dirname, join

from blastradius.semantic.classes import Classes
from blastradius.semantic.files import Files
from blastradius.semantic.layout import Layout, nearest_first
from blastradius.semantic.names import Names, symbols_among
from blastradius.syntax.ancestry import module_of, nodes_in, parent
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import argument, is_true, string_of
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.signatures import Signature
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


def _passes_a_mock(decorator: ast.Call) -> bool:
    position = 1 if real_name(decorator) == "patch" else 2
    return refers_to(decorator, "unittest.mock.patch", "unittest.mock.patch.object") and not argument(
        decorator, "new", position
    )


class Fixtures:
    def __init__(self, files: Files, layout: Layout, names: Names, classes: Callable[[], Classes]) -> None:
        self._files = files
        self._layout = layout
        self._names = names
        self._classes = classes
        self._given: dict[Symbol, dict[str, list[ast.expr]]] = {}
        self._renamed: dict[Module, dict[str, Symbol]] = {}

    def requested(self, function: Symbol, name: str) -> Symbol | None:
        """The fixture that a test or another fixture gets for this name."""
        is_served = self._is_served(function) and name not in self.given(function)
        return self.visible(function, name) if is_served else None

    def given(self, function: Symbol) -> dict[str, list[ast.expr]]:
        """The parameters of a test that are no fixtures, each with the values that are written out for it."""
        if function not in self._given:
            found: dict[str, list[ast.expr]] = {}
            self._given[function] = found
            for name, value in self._given_values(function) if self._is_served(function) else ():
                found.setdefault(name, []).extend(filter(None, [value]))
        return self._given[function]

    def visible(self, user: Symbol, name: str) -> Symbol | None:
        """The nearest fixture of this name: in the classes, the file, a `conftest.py` above, or a plug-in."""
        scopes = [
            *self._classes_around(user),
            user.module.scope,
            *(conftest.scope for conftest in self.conftests(user.path)),
        ]
        for scope in scopes:
            found = self._defined(scope, name)
            if found and found is not user:
                return found
        paths = self._files.containing(name, WordContext.DEFINED) & self._files.containing("fixture")
        others = [path for path in nearest_first(paths, user.path) if self._may_be_plugin(path, user)]
        return next(
            filter(None, (self._defined(self._files.module(path).scope, name) for path in others)), None
        )

    def _is_served(self, function: Symbol) -> bool:
        return is_fixture(function) or self._layout.is_test_function(function)

    def _classes_around(self, user: Symbol) -> Iterator[Symbol]:
        if user.owner:
            yield from self._classes().lineage(user.owner)
            yield from self._classes_around(user.owner)

    def _given_values(self, function: Symbol) -> Iterator[tuple[str, ast.expr | None]]:
        """From a default, a patch or a parametrization."""
        assert function.function
        params = Signature.of(function.function).params[bool(function.owner) :]
        yield from ((param.name, param.default) for param in params if param.default)
        marks = [*function.function.decorator_list]
        for scope in (*self._classes_around(function), function.module.scope):
            marks += getattr(scope.node, "decorator_list", ())
            if written := scope.member("pytestmark"):
                marks += nodes_in(written, ast.Call, ast.Name)
            if hook := scope.member("pytest_generate_tests"):
                marks += nodes_in(hook, ast.Call)
        calls = [call for call in map(self._spelled_out, marks) if isinstance(call, ast.Call)]
        yield from zip((param.name for param in params), filter(_passes_a_mock, calls), strict=False)
        for call in calls:
            if real_name(call) == "given":
                yield from ((keyword.arg, None) for keyword in call.keywords if keyword.arg)
            elif real_name(call) == "parametrize" and not is_true(indirect := argument(call, "indirect")):
                yield from (cell for cell in self._cells(call) if cell[0] not in self._words(indirect))

    def _cells(self, table: ast.Call) -> Iterator[tuple[str, ast.expr | None]]:
        names = self._words(argument(table, "argnames", 0))
        yield from ((name, None) for name in names)
        for row in getattr(self._spelled_out(argument(table, "argvalues", 1)), "elts", ()):
            values = getattr(row, "elts", []) if len(names) > 1 else [row]
            is_marked = isinstance(row, ast.Call) and real_name(row) == "param"
            yield from zip(names, row.args if is_marked else values, strict=False)

    def _words(self, names: ast.expr | None) -> list[str]:
        written = self._spelled_out(names)
        texts = [string_of(name) or "" for name in getattr(written, "elts", [written])]
        return ",".join(texts).replace(",", " ").split()

    def _spelled_out(self, node: ast.expr | None) -> ast.expr | None:
        """The value of a module's variable, and anything else as it is."""
        named = self._names.global_name(module_of(node), node.id) if isinstance(node, ast.Name) else ()
        statements = [parent(symbol.node) for symbol in symbols_among(named) if symbol.node]
        return next((one.value for one in statements if isinstance(one, ast.Assign)), node)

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
