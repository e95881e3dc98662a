"""Which tests arrive at a symbol over the walk's edges, and what may hide others."""

import ast
from itertools import islice

from blastradius.diff.impact.dependents import Dependent
from blastradius.diff.impact.walk import Walk
from blastradius.frameworks.commands import command_name
from blastradius.frameworks.references.indirect import unknown_request
from blastradius.frameworks.testing.collection import looks_like_test
from blastradius.frameworks.testing.loading import is_never_loaded
from blastradius.frameworks.web.routes import routes_of
from blastradius.semantic.definitions import source_of
from blastradius.semantic.references.uses import Budget
from blastradius.syntax.ancestry import parent
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.symbols import Symbol

_DEPTH = 6
# Reports name only the first few tests of a symbol.
_MOST_HELPED = 12
_CUT = "the search was cut"
_SET_UP = ("setUp", "setUpClass", "setUpTestData", "asyncSetUp", "setup_method", "setup_class")
_PLAIN_DECORATORS = {"staticmethod", "classmethod", "property", "cached_property", "cache", "lru_cache"}


class ReachingTests:
    def __init__(self, walk: Walk, patch_tests: list[Symbol]) -> None:
        self._walk = walk
        self._program = walk.program
        self._patch_tests = patch_tests
        self._users: dict[Symbol, list[Dependent]] = {}
        self._above: dict[Symbol, list[Symbol]] = {}
        self._tests: dict[Symbol, list[Symbol]] = {}
        self._runners: dict[Symbol, list[Symbol]] = {}
        self._gaps: dict[Symbol, str] = {}

    def above(self, symbol: Symbol) -> list[Symbol]:
        """The symbol, then whatever leads to it over `certain` and `likely` edges, nearest first."""
        if symbol not in self._above:
            distances = {symbol: 0}
            for below in (pending := [symbol]):
                for user in self.users(below) if distances[below] < _DEPTH else ():
                    if user.symbol not in distances and user.confidence != "possible":
                        distances[user.symbol] = distances[below] + 1
                        pending.append(user.symbol)
            self._above[symbol] = pending
        return self._above[symbol]

    def users(self, symbol: Symbol) -> list[Dependent]:
        """The dependents that may run it. A URL table or a page that links to a view does not."""
        if symbol not in self._users:
            reached = self._walk.reached.get(symbol)
            self._users[symbol] = [
                user
                for user in (reached.dependents if reached else ())
                if user.use.kind != "link"
                and user.use.origin != "client"
                and not user.is_go_between
                and (
                    user.use.kind != "reference"
                    or user.symbol.kind == "function"
                    or not routes_of(self._program, symbol)
                )
            ]
        return self._users[symbol]

    def of(self, symbol: Symbol) -> list[Symbol]:
        """The tests that lead to the symbol, nearest first."""
        if symbol not in self._tests:
            users = filter(self._program.is_test, self.above(symbol))
            self._tests[symbol] = list(dict.fromkeys(test for user in users for test in self._running(user)))
        return self._tests[symbol]

    def gap(self, symbol: Symbol) -> str:
        """Why tests may reach the symbol although they were not found; empty if nothing was in the way."""
        if symbol.path in self._program.files and is_never_loaded(self._program, symbol.path):
            return ""
        if symbol not in self._walk.reached:
            return "its callers were not searched"
        above = self.above(symbol)
        if symbol.is_special and symbol.name != "__init__":
            return self._gap_at(symbol)
        if any(user.symbol not in above for user in self.users(above[-1]) if user.confidence != "possible"):
            return _CUT
        if any(map(self._is_cut, above)):
            return _CUT
        return next(filter(None, map(self._gap_at, above)), "")

    def _is_cut(self, symbol: Symbol) -> bool:
        reached = self._walk.reached.get(symbol)
        return not looks_like_test(self._program, symbol) and not (reached and reached.is_searched)

    def _gap_at(self, symbol: Symbol) -> str:
        if symbol not in self._gaps:
            self._gaps[symbol] = "" if looks_like_test(self._program, symbol) else self._hidden_way(symbol)
        return self._gaps[symbol]

    def _hidden_way(self, symbol: Symbol) -> str:
        program, users, name = self._program, self.users(symbol), symbol.qualname
        if symbol.path not in program.files:
            return f"tests are not followed through {symbol.path}"
        if symbol.kind != "function":
            is_followed = symbol.kind == "variable" and users and not symbol.owner
            return (
                ""
                if is_followed
                else f"{name if symbol.main else symbol.path} may be used without being named"
            )
        if routes_of(program, symbol):
            with program.cuts.withheld() as cuts:
                place = unknown_request(program, symbol, Budget(*program.cuts.limits.walk.first_step))
            return f"the URL that {place} requests is not known" if place else _CUT if cuts else ""
        if any(user.confidence == "possible" for user in users):
            return f"calls of .{symbol.name} on objects of unknown class may lead to it"
        if any(
            user.use.kind in ("reference", "string") and not program.is_test(user.symbol) for user in users
        ):
            return f"{name} is handed on, to be called elsewhere"
        is_hook = symbol.owner and (symbol.is_special or program.classes.outside_bases(symbol.owner))
        is_registered = not _PLAIN_DECORATORS.issuperset(symbol.decorators)
        is_unexplained = not users and not command_name(symbol)
        if (symbol.is_special and symbol.name != "__init__") or (
            (is_hook or is_registered) and is_unexplained
        ):
            return f"{name} may be called without being named"
        prefix, underscore, _ = symbol.name.partition("_")
        if prefix and underscore and program.files.containing(f"{prefix}_", WordContext.AFTER_QUOTE):
            return f"{name} may be looked up by its prefix"
        if is_unexplained and symbol.owner and self._is_handed_on(symbol.owner):
            return f"{symbol.owner.name} is handed on, and its methods may be called elsewhere"
        return ""

    def _is_handed_on(self, cls: Symbol) -> bool:
        """Whether the class, a subclass or a new instance goes to code that we may not see."""
        program, limits = self._program, self._program.cuts.limits
        for member in (cls, *program.classes.subclasses(cls, limits.few)):
            uses, unsearched, _ = program.search(
                member, Budget(*limits.walk.further_step, follows_values=False)
            )
            if unsearched or any(use.kind == "string" or _is_passed(use.call or use.node) for use in uses):
                return True
        return False

    def _running(self, user: Symbol) -> list[Symbol]:
        """The test that holds this test code or, for a helper, the tests of its class or file that use it."""
        while user.is_local and user.parent:
            user = user.parent
        if user not in self._runners:
            is_helper = user.kind == "function" and not looks_like_test(self._program, user)
            found = self._helped_by(user) if is_helper else [user]
            self._runners[user] = [test for test in found if looks_like_test(self._program, test)]
        return self._runners[user]

    def _helped_by(self, helper: Symbol) -> list[Symbol]:
        module, owner, is_set_up = helper.module, helper.owner, helper.name in _SET_UP
        own = [
            test
            for test in self._patch_tests
            if owner
            and test.owner
            and (is_set_up or f"self.{helper.name}(" in source_of(test))
            and self._program.classes.lookup(test.owner, helper.name) is helper
        ]
        if owner and is_set_up:
            return own + owner.members[:_MOST_HELPED]
        lines = islice(module.lines_with(helper.name, "." if owner else ""), _MOST_HELPED)
        users = [module.symbol_at(line) for line in lines if f"{helper.name}(" in module.lines[line - 1]]
        return own + [test for test in users if not owner or test.owner is owner]


def _is_passed(node: ast.AST) -> bool:
    return isinstance(parent(node), ast.Call | ast.keyword | ast.List | ast.Tuple | ast.Dict)
