"""What can make a symbol run: its dependents, and a stand-in for whatever may call it unseen."""

import ast
import re
from collections.abc import Iterator
from posixpath import dirname
from typing import NamedTuple

from blastradius.diff.impact.dependents import Dependent, step_from
from blastradius.engine.selection import suite
from blastradius.frameworks.templates.reach import reach_of
from blastradius.frameworks.testing.collection import looks_like_test
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.fixtures import fixture_name, is_fixture
from blastradius.semantic.inference.decorators import KEEP_THE_RESULT
from blastradius.semantic.inference.values import takes_class
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.pytest_settings import Collection
from blastradius.semantic.references.escapes import is_handed_outside
from blastradius.semantic.references.links import CONSTRUCTORS
from blastradius.semantic.references.receiver_guessing import COMMON_NAMES
from blastradius.semantic.references.uses import UNBOUNDED, Use
from blastradius.syntax.ancestry import call_of, holder_of, nodes_in, parent, statement_of, symbol_of
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.flow import conditions_at
from blastradius.syntax.nodes import dotted, is_prose, string_of, targets_of, uncalled
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.symbols import Symbol

# A special method is covered through its class, so its operands need no wide search.
_NEAR = UNBOUNDED._replace(source_files=1, test_files=0)
_DUCK_METHODS = COMMON_NAMES | {"dumps", "loads", "dump", "default", "fileno", "emit", "filter", "handle"}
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
        if node.is_local and node.parent and self._program.is_test(node):
            yield node.parent  # it cannot run unless the test or fixture around it does
            return
        if looks_like_test(self._program, node) and self._is_named_once(node):
            return
        is_operator = node.is_method and node.is_special and node.name not in CONSTRUCTORS
        step = step_from(self._program, node, _NEAR if is_operator else UNBOUNDED)
        self.cost += step.cost
        yield from self.named_by(step.dependents)
        if node.kind == "function" and not self._program.is_test(node):
            yield from self._quoting(node)
        if is_fixture(node):
            yield from self._also_requesting(node)
        in_code = [dependent for dependent in step.dependents if dependent.use.node]
        if node.parent and self._may_be_called_unseen(node, in_code):
            yield Instances(node.owner) if node.owner and node.kind == "function" else node.parent

    def named_by(self, dependents: list[Dependent]) -> Iterator[Symbol]:
        for dependent in dependents:
            if dependent.symbol.kind != "module":
                yield dependent.carrier or dependent.symbol
            elif isinstance(use := dependent.use, Use) and not _runs_only_as_script(use):
                yield from [dependent.carrier] if dependent.carrier else self._assigned_fields(dependent, use)
            elif use.origin == "template" and use.kind != "link":  # it runs whenever the page is rendered
                yield from (render.user for render in reach_of(self._program, use.span.path).renders)

    def needed_by(self, node: Node) -> Instances | None:
        """The instances without which a method cannot run, if every way to make one can be seen."""
        if isinstance(node, Instances) or not node.is_method or node.owner is None or node.is_local:
            return None
        if takes_class(node) or "staticmethod" in node.decorators or node.name in CONSTRUCTORS:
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
            if cls.parent and not is_test_class and (cls.is_local or not program.uses(cls)):
                yield cls.parent
        step = step_from(program, cls, UNBOUNDED)
        self.cost += step.cost
        yield from self._quoting(cls)
        making = {holder_of(use.node) for use in program.uses(cls) if _may_construct(use)}
        for dependent in step.dependents:
            if dependent.use.kind == "inherit":
                yield Instances(dependent.symbol)
            elif (dependent.carrier or dependent.symbol) in making or dependent.use.kind == "call":
                yield from self.named_by([dependent])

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

    def _may_be_called_unseen(self, symbol: Symbol, dependents: list[Dependent]) -> bool:
        program, owner = self._program, symbol.owner
        is_test_code = program.is_test(symbol) or program.layout.is_test_file(symbol.path)
        if looks_like_test(program, symbol) or (is_test_code and suite.served_by(program, symbol)):
            return False
        if is_fixture(symbol):
            return not dependents  # a plug-in may ask for it
        if symbol.is_local and not owner:
            return True
        if owner is None:
            is_test_data = symbol.kind == "variable" and program.is_test(symbol)
            return is_registered(symbol) or not (dependents or is_test_data)
        if (
            symbol.is_special
            or program.is_test(symbol)
            or all(dependent.confidence == "possible" for dependent in dependents)
        ):
            return True
        if not program.classes.outside_bases(owner):
            is_public = not symbol.name.startswith("_")
            return is_public and (symbol.name in _DUCK_METHODS or _is_handed_outside(program, owner))
        # A base class that we cannot read may call it. That is unlikely for what the project calls by itself.
        is_own = any(
            dependent.confidence == "certain" and not program.is_test(dependent.symbol)
            for dependent in dependents
        )
        return not is_own or any(refers_to(call, "builtins.super") for call in nodes_in(symbol, ast.Call))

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

    def _quoting(self, symbol: Symbol) -> Iterator[Symbol]:
        """Templates and generated code in strings call things too."""
        name = symbol.name
        if name in COMMON_NAMES or symbol.is_special or symbol.is_local:
            return
        spelled = re.compile(rf"\.{re.escape(name)}\b" if symbol.owner else rf"\b{re.escape(name)}\(")
        for module in self._program.files.modules(sorted(self._program.files.containing(name))):
            for string in (
                constant for number in module.chunks_with(name) for constant in module.chunk(number).strings
            ):
                if spelled.search(string_of(string) or "") and not is_prose(statement_of(string)):
                    yield holder_of(string)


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
