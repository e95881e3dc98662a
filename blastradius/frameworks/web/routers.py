"""Frameworks whose routes hang on router objects, which are mounted on one another.

A router or an application is known by the call that constructs it.
"""

import ast
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping

from blastradius.frameworks.web.protocol import Search, WebFramework
from blastradius.frameworks.web.route_record import ROUTE_DECORATORS, Route
from blastradius.frameworks.web.views import View, view_in
from blastradius.semantic.definitions import classes_named, decorators_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.semantic.word_search import calls_named, import_time_calls, source_containing, source_modules
from blastradius.syntax.ancestry import call_of, decorated_by, defined_by, module_of, parent
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import argument, dotted, string_of, targets_of, uncalled
from blastradius.syntax.qualified import key_of, qualified_name, real_name, refers_to
from blastradius.syntax.symbols import Module, Symbol

Layers = tuple[ast.Call, ...]
# The keyword and the position of an argument.
Slot = tuple[str, int]


class RouterFramework(WebFramework):
    # The classes of applications, and of the routers below them.
    applications: tuple[str, ...]
    routers: tuple[str, ...]
    # A router's methods, by name: those that decorate a view, take one, mount a router, or attach a hook.
    decorators: frozenset[str] = ROUTE_DECORATORS
    registrations: Mapping[str, Slot]
    mounts: Mapping[str, Slot]
    hooks: tuple[str, ...] = ()
    # Hooks that see the requests of the whole application, whichever router they are attached to.
    global_hooks: tuple[str, ...] = ()

    def __init__(self) -> None:
        self.constructors = (*self.applications, *self.routers)
        self.table_words, self.mount_words = tuple(self.registrations), tuple(self.mounts)
        methods = (*self.registrations, *self.mounts, *self.hooks, *self.global_hooks)
        self.wiring = (*self.constructors, *(f".{method}" for method in methods))

    @abstractmethod
    def routes(self, program: Program, view: View, layers: Layers) -> Iterable[Route]:
        """What the first of the layers declares, at the place that the others give it."""

    def registered_in(self, program: Program, module: Module) -> Iterator[Route]:
        for call in calls_named(module, *self.registrations):
            slot = self.registrations.get(method_of(call))
            if slot and (view := view_in(program, argument(call, *slot))):
                yield from self._placed(program, call, view)

    def decorated(self, program: Program, symbol: Symbol) -> Iterator[Route]:
        written = () if self.decorators.isdisjoint(symbol.decorators) else decorators_of(symbol)
        for call in (*written, *applied_decorators(program, symbol.module).get(symbol, ())):
            if isinstance(call, ast.Call) and method_of(call) in self.decorators:
                yield from self._placed(program, call, View(symbol))

    def decorating_files(self, program: Program, search: Search) -> frozenset[str]:
        classes = [key.rpartition(".")[2] for key in self.constructors]
        variables = {
            dotted(target).rpartition(".")[2]
            for module in program.files.modules(sorted(search(*classes) & search(*self.marks)))
            for call in calls_named(module, *classes)
            for target in targets_of(parent(call))
        }
        verbs = [program.files.containing(verb, WordContext.AFTER_DOT) for verb in self.decorators]
        return search("app", "route", *self.marks, *sorted(variables)) & set[str]().union(*verbs)

    def application(self, route: Route) -> ast.Call | None:
        return route.layers[-1] if refers_to(route.layers[-1], *self.applications) else None

    def interceptors(self, program: Program, route: Route) -> list[Symbol | str]:
        return [hook for routers, hook in _hooks(program, self) if not routers or routers & {*route.layers}]

    def constructor_of(self, program: Program, call: ast.Call) -> str:
        """The key of the class that the call builds, also through a subclass; empty for any other call."""
        inherited = (
            key
            for cls in classes_named(program, call.func)
            for key in self.constructors
            if program.classes.inherits(cls, key.rpartition(".")[2])
        )
        return key_of(call, self.constructors) or next(inherited, "")

    def receivers(self, program: Program, node: ast.expr) -> list[ast.Call]:
        """The routers that `router.anything` or `router.anything(...)` is about."""
        method = uncalled(node)
        return routers_in(program, self, method.value) if isinstance(method, ast.Attribute) else []

    def mounted(self, program: Program, mount: ast.Call) -> list[ast.Call]:
        """The routers that the call mounts."""
        slot = self.mounts.get(method_of(mount))
        return routers_in(program, self, slot and argument(mount, *slot))

    def extended(self, program: Program, router: ast.Call) -> list[ast.Call]:
        """The routers to which this one attaches itself when it is built."""
        return []

    def seems_own(self, program: Program, call: ast.Call) -> bool:
        """Whether the call declares a route on a router that is out of sight, as in `register(app)`."""
        path = string_of(call.args[0] if call.args else None) or ""
        return path.startswith("/") and self.family in module_of(call).text

    def placements(self, program: Program, router: ast.Call, below: Layers = ()) -> Iterator[Layers]:
        """Each way from the router out to an application: router, mounting call, router, and so on."""
        if router in below:
            return
        path = module_of(router).path
        mounts = _mounts(program, self, path if program.layout.is_test(path) else "").get(router, [])
        ways = [((*below, router, mount), self.receivers(program, mount)) for mount in mounts]
        for layers, outer in ways or [((*below, router), self.extended(program, router))]:
            for call in outer:
                yield from self.placements(program, call, layers)
            if not outer:
                yield layers

    def _placed(self, program: Program, call: ast.Call, view: View) -> Iterator[Route]:
        routers = self.receivers(program, call)
        places = [layers for router in routers for layers in self.placements(program, router)]
        for layers in places if routers or not self.seems_own(program, call) else [()]:
            yield from self.routes(program, view, (call, *layers))


def method_of(call: ast.Call) -> str:
    """The name of the method that is called; empty for a plain function."""
    return call.func.attr if isinstance(call.func, ast.Attribute) else ""


def interceptor_named(program: Program, node: ast.expr) -> Symbol | str:
    """The project's function or class that the node names or calls, or else its dotted name."""
    return next(iter(program.named(uncalled(node))), qualified_name(node) or real_name(node))


@memoized
def applied_decorators(program: Program, module: Module) -> dict[Symbol, list[ast.Call]]:
    """By view: each `router.post(path)` that its file calls with it, outside functions and without `@`."""
    found: dict[Symbol, list[ast.Call]] = {}
    for call in import_time_calls(module, *sorted(ROUTE_DECORATORS)) if ")(" in module.text else ():
        outer = call_of(call)
        for view in program.named(outer.args[0]) if outer and outer.args else ():
            found.setdefault(view, []).append(call)
    return found


@memoized
def routers_in(program: Program, framework: RouterFramework, node: ast.expr | None) -> list[ast.Call]:
    """The routers that the expression can be. `app.router` stands for the application."""
    found: list[ast.Call] = []
    for source in sources_of(program, node, across=True) if node else ():
        is_inner = isinstance(source, ast.Attribute) and source.attr == "router"
        for built in sources_of(program, getattr(source, "value", source), True) if is_inner else [source]:
            if isinstance(built, ast.Call) and framework.constructor_of(program, built):
                found.append(built)
    return found


@memoized
def _mounts(program: Program, framework: RouterFramework, test_path: str) -> dict[ast.Call, list[ast.Call]]:
    """A router of the tests is looked for in its own file only."""
    paths = [test_path] if test_path else sorted(source_containing(program, *framework.mounts))
    found: dict[ast.Call, list[ast.Call]] = {}
    for module in program.files.modules(paths):
        for call in calls_named(module, *framework.mounts):
            for router in framework.mounted(program, call):
                found.setdefault(router, []).append(call)
    return found


@memoized
def _hooks(program: Program, framework: RouterFramework) -> list[tuple[set[ast.Call], Symbol | str]]:
    """Each hook with the routers that it is attached to; none where it applies to all, or is out of sight."""
    found: list[tuple[set[ast.Call], Symbol | str]] = []
    names = (*framework.hooks, *framework.global_hooks)
    for module in source_modules(program, *names):
        for node in (mention for name in names for mention in module.mentions(name, ".")):
            if not isinstance(node, ast.Attribute):
                continue
            routers = {*framework.receivers(program, node)} if node.attr in framework.hooks else set()
            call = call_of(node)
            if definition := decorated_by(call or node):
                found.append((routers, defined_by(definition)))
            elif call:
                outer = call_of(call) or call  # `app.middleware("http")(check)`
                given = filter(None, [*outer.args[:1], argument(call, "dispatch")])
                found += [(routers, interceptor_named(program, hook)) for hook in given]
    return found
