"""What can make a symbol run: its dependents, and a stand-in for whatever may call it unseen."""

import ast
import re
from collections.abc import Iterator
from posixpath import dirname
from typing import NamedTuple
from unittest import TestCase

from blastradius.diff.impact.dependents import Dependent, step_from
from blastradius.engine.selection import suite
from blastradius.engine.selection.importers import computing_importers, importers
from blastradius.engine.selection.mentions import declaring, is_looked_up, quoting, tag_names
from blastradius.frameworks.commands import command_name
from blastradius.frameworks.loading import is_admin_page, is_own_to_model, is_url_table, settings_modules
from blastradius.frameworks.orm.migration_paths import is_in_history
from blastradius.frameworks.templates.reach import renderers
from blastradius.frameworks.testing.collection import is_test_class, looks_like_test
from blastradius.frameworks.web.request_ends import requests_ending_at
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import routes_of
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.fixtures import fixture_name, is_fixture
from blastradius.semantic.inference.attributes import is_task
from blastradius.semantic.inference.decorators import KEEP_THE_RESULT
from blastradius.semantic.inference.values import takes_class
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.pytest_settings import Collection
from blastradius.semantic.references.escapes import is_handed_outside
from blastradius.semantic.references.links import CONSTRUCTORS
from blastradius.semantic.references.receiver_guessing import COMMON_NAMES
from blastradius.semantic.references.uses import UNBOUNDED, Budget, Use
from blastradius.syntax.ancestry import (
    call_of,
    chunk_of,
    holder_of,
    is_within,
    nodes_in,
    parent,
    statement_of,
    symbol_of,
)
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.flow import conditions_at
from blastradius.syntax.nodes import dotted, targets_of, uncalled
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.symbols import Symbol

# A special method is covered through its class, so its operands need no wide search.
_NEAR = UNBOUNDED._replace(source_files=1, test_files=0)
_DUCK_METHODS = COMMON_NAMES | {"dumps", "loads", "dump", "default", "fileno", "emit", "filter", "handle"}
_TEST_CASES = ("TestCase", "SimpleTestCase", "TransactionTestCase", "APITestCase")
# What a runner calls on a class of tests.
_OF_TEST_CASES = re.compile("|".join([r"(?i)\w*(set_?up|tear_?down)\w*", "runTest", *dir(TestCase)]))
_ONLY_COMPARE = (
    "isinstance",
    "issubclass",
    "raises",
    "assertRaises",
    "assertIsInstance",
    "super",
    "TypeVar",
    "cast",
)


class Instances(NamedTuple):
    """Stands for all code that can make an instance of the class or of a subclass."""

    cls: Symbol


Node = Symbol | Instances


class Steps:
    def __init__(self, program: Program) -> None:
        self.cost = 0
        self._program = program

    def onward(self, node: Node) -> Iterator[Node]:
        if isinstance(node, Instances):
            yield from self._makers(node.cls)
            return
        program = self._program
        if node.kind == "module":
            yield from self._loaders(node)
            return
        if node.is_local and node.parent and program.is_test(node):
            yield node.parent  # it cannot run unless the test or fixture around it does
            return
        if looks_like_test(program, node) and self._is_named_once(node):
            return
        is_operator = node.is_method and node.is_special and node.name not in CONSTRUCTORS
        dependents = self._dependents(node, _NEAR if is_operator else UNBOUNDED)
        yield from self._through(node, dependents)
        if node.kind == "function" and not program.is_test(node):
            yield from quoting(program, node)
        if node.parent is node.module.scope and node.kind != "variable" and not node.name.startswith("_"):
            yield from computing_importers(program, node.path)
        if is_fixture(node):
            yield from self._also_requesting(node)
        if dependents and node.kind == "function" and is_own_to_model(program, node):
            yield from declaring(program, node)
        elif node.parent and self._may_be_called_unseen(node, dependents):
            yield Instances(node.owner) if node.owner and node.kind == "function" else node.parent

    def _loaders(self, module: Symbol) -> Iterator[Symbol]:
        program = self._program
        yield from (program.files.module(path).scope for path in importers(program, module.path))
        yield from computing_importers(program, module.path)
        yield from filter(command_name, module.module.named("handle"))

    def _dependents(self, symbol: Symbol, budget: Budget) -> list[Dependent]:
        step = step_from(self._program, symbol, budget)
        self.cost += step.cost
        return step.dependents

    def _through(self, symbol: Symbol, dependents: list[Dependent]) -> Iterator[Node]:
        """The dependents, but for those that stand between other symbols and their callers as well."""
        program = self._program
        routes = routes_of(program, symbol, in_tests=True) if dependents else []
        is_served = is_page = is_admin_page(program, symbol)
        for dependent in dependents:
            if _is_entry_for(program, routes, dependent) or (is_page and dependent.symbol.kind == "module"):
                is_served = True
            elif dependent.confidence != "possible":
                yield from () if _only_wraps(program, dependent) else self.named_by([dependent])
            elif symbol.owner and (routes or _is_test_helper(program, symbol)):
                yield Instances(symbol.owner)  # these are few and all seen, while `get` is a common name
            elif not is_in_history(dependent.symbol.path):  # a migration has only stand-ins for our classes
                yield from self.named_by([dependent])
        if is_served:
            yield from map(holder_of, requests_ending_at(program, routes))

    def named_by(self, dependents: list[Dependent]) -> Iterator[Symbol]:
        for dependent in dependents:
            if dependent.symbol.kind != "module":
                yield dependent.carrier or dependent.symbol
            elif isinstance(use := dependent.use, Use) and not _runs_only_as_script(use):
                yield from [dependent.carrier] if dependent.carrier else self._assigned_fields(dependent, use)
            elif use.origin == "template" and use.kind != "link":  # it runs whenever the page is rendered
                yield from renderers(self._program, use.span.path)

    def needed_by(self, node: Node) -> Instances | None:
        """The instances without which a method cannot run, if every way to make one can be seen."""
        if isinstance(node, Instances) or not node.is_method or node.owner is None or node.is_local:
            return None
        if not _takes_instance(node) or node.name in CONSTRUCTORS:
            return None
        return None if self._is_made_unseen(node.owner) else Instances(node.owner)

    def _is_named_once(self, symbol: Symbol) -> bool:
        elsewhere = self._program.files.containing(symbol.name, WordContext.AFTER_DOT, WordContext.IMPORTED)
        return not elsewhere and len(symbol.module.chunks_with(symbol.name)) == 1

    def _assigned_fields(self, dependent: Dependent, use: Use) -> list[Symbol]:
        """`Class.field = value` at a file's top matters to the field's readers, not to every importer."""
        targets = targets_of(statement_of(use.node))
        return [symbol for target in targets for symbol in self._program.named(target)] or [dependent.symbol]

    def _makers(self, cls: Symbol) -> Iterator[Node]:
        program = self._program
        is_test_class = bool(suite.served_by(program, cls))
        if is_test_class or self._is_made_unseen(cls):
            yield cls
            is_found_unseen = not (is_test_class or is_admin_page(program, cls))
            if cls.parent and is_found_unseen and (cls.is_local or not program.uses(cls)):
                yield cls.parent
        dependents = self._dependents(cls, UNBOUNDED)
        yield from quoting(program, cls)
        yield from computing_importers(program, cls.path)
        making = {holder_of(use.node) for use in program.uses(cls) if _may_construct(use)}
        yield from (Instances(it.symbol) for it in dependents if it.use.kind == "inherit")
        others = [it for it in dependents if it.use.kind != "inherit"]
        yield from self._through(
            cls, [it for it in others if it.use.kind == "call" or (it.carrier or it.symbol) in making]
        )

    def _is_made_unseen(self, cls: Symbol) -> bool:
        """Whether a framework, a registry or a test runner may build instances."""
        program, classes = self._program, self._program.classes
        outside = [base for base in classes.outside_bases(cls) if not base.startswith("builtins.")]
        is_registered = any(
            name not in ("dataclass", "define", "total_ordering", "final") for name in cls.decorators
        )
        has_hook = isinstance(classes.metaclass(cls), Symbol) or classes.lookup(cls, "__init_subclass__")
        is_named = any(use.kind == "inherit" or _may_construct(use) for use in program.uses(cls))
        return bool(outside or is_registered or has_hook or not is_named)

    def _may_be_called_unseen(self, symbol: Symbol, everywhere: list[Dependent]) -> bool:
        program, owner = self._program, symbol.owner
        dependents = [dependent for dependent in everywhere if dependent.use.node]
        is_test_code = program.is_test(symbol) or program.layout.is_test_file(symbol.path)
        if looks_like_test(program, symbol) or (is_test_code and suite.served_by(program, symbol)):
            return False
        if is_fixture(symbol):
            return not dependents  # a plug-in may ask for it
        if symbol.is_local and not owner:
            return True
        if owner is None:
            if is_admin_page(program, symbol):
                return False
            if symbol.path in settings_modules(program):
                return True
            if tag_names(program, symbol) and len(dependents) < len(everywhere):
                return False
            if is_task(symbol) and dependents:
                return False  # whoever queues it, also by its name, is a dependent
            is_test_data = symbol.kind == "variable" and program.is_test(symbol)
            return is_registered(symbol) or not (dependents or is_test_data)
        if _is_test_helper(program, symbol) and not _OF_TEST_CASES.fullmatch(symbol.name):
            return not any(it.confidence == "certain" for it in dependents) or _calls_super(symbol)
        if (
            symbol.is_special
            or program.is_test(symbol)
            or all(dependent.confidence == "possible" for dependent in dependents)
            or is_looked_up(program, symbol)
        ):
            return True
        is_own = any(
            dependent.confidence == "certain" and not program.is_test(dependent.symbol)
            for dependent in dependents
        )
        if not program.classes.outside_bases(owner):
            if symbol.name.startswith("_") or (is_own and not _takes_instance(symbol)):
                return False
            return symbol.name in _DUCK_METHODS or _is_handed_outside(program, owner)
        # A base class that we cannot read may call it. That is unlikely for what the project calls by itself.
        return not is_own or _calls_super(symbol)

    def _also_requesting(self, fixture: Symbol) -> Iterator[Symbol]:
        """Steps of scenarios, and tests whose names do not begin with `test`, are given fixtures too."""
        program, name = self._program, fixture_name(fixture)
        prefixes = program.pytest.collection_in(dirname(fixture.path)).python_functions
        paths = program.files.containing(name)
        if prefixes == Collection().python_functions:
            paths &= program.files.containing("pytest_bdd")
        for module in program.files.modules(sorted(paths)):
            users = [symbol_of(mention) for mention in module.mentions(name) if isinstance(mention, ast.arg)]
            yield from (
                user for user in users if _is_step(user) or program.layout.is_test_name(user.name, user.path)
            )


def _is_entry_for(program: Program, routes: list[Route], dependent: Dependent) -> bool:
    """Whether it is the line of a URL table that declares one of the routes."""
    node = dependent.use.node
    if not routes or node is None or not is_url_table(program, dependent.symbol.path):
        return False
    return any(is_within(node, route.layers[0]) for route in routes)


def _only_wraps(program: Program, dependent: Dependent) -> bool:
    """Whether a decorator of the function returns it in the function's place, and keeps it nowhere else."""
    wrapper, decorator = dependent.symbol, dependent.symbol
    if not (dependent.is_go_between and wrapper.is_local and wrapper.node):
        return False
    while decorator.is_local and decorator.parent:
        decorator = decorator.parent
    written = map(uncalled, decorators_of(dependent.use.target))
    mentions = [node for node in chunk_of(wrapper.node).named[wrapper.name] if isinstance(node, ast.Name)]
    return (
        all(isinstance(parent(node), ast.Return | ast.Attribute) for node in mentions)
        and all(name == "wraps" for name in wrapper.decorators)
        and any(decorator in program.named(node) for node in written if isinstance(node, ast.expr))
    )


def _is_test_helper(program: Program, symbol: Symbol) -> bool:
    """Whether it is a plain method of a class that holds tests, or of a base of such classes."""
    owner = symbol.owner
    if owner is None or not symbol.is_method or symbol.is_special or symbol.decorators:
        return False
    return program.classes.inherits(owner, *_TEST_CASES) or is_test_class(program, owner)


def _takes_instance(member: Symbol) -> bool:
    return not (takes_class(member) or "staticmethod" in member.decorators)


def _calls_super(method: Symbol) -> bool:
    return any(refers_to(call, "builtins.super") for call in nodes_in(method, ast.Call))


@memoized
def _is_handed_outside(program: Program, cls: Symbol) -> bool:
    uses = [use for symbol in (cls, *program.classes.subclasses(cls)) for use in program.uses(symbol)]
    made = [use.call for use in uses if use.call and not program.is_test(use.user)]
    return is_handed_outside(program.inference, made)


def is_registered(symbol: Symbol) -> bool:
    """Whether a decorator may have put the function where a framework finds it."""
    written = decorators_of(symbol) if symbol.kind == "function" else []
    registers = any(
        isinstance(uncalled(decorator), ast.Attribute)
        or "regist" in name
        or name in ("receiver", "shared_task")
        for decorator in written
        if (name := real_name(decorator)) not in KEEP_THE_RESULT
    )
    return registers or _is_step(symbol)


def _is_step(symbol: Symbol) -> bool:
    return not {"given", "when", "then", "step"}.isdisjoint(symbol.decorators)


def _may_construct(use: Use) -> bool:
    above = parent(use.node)
    if isinstance(above, ast.Tuple):
        above = parent(above)
    only_compares = isinstance(above, ast.ExceptHandler | ast.Compare) or (
        isinstance(above, ast.Call) and not call_of(use.node) and real_name(above) in _ONLY_COMPARE
    )
    return use.kind in ("call", "reference", "string") and not only_compares


def _runs_only_as_script(use: Use) -> bool:
    return any(
        outcome and isinstance(test, ast.Compare) and dotted(test.left) == "__name__"
        for test, outcome in conditions_at(use.node)
    )
