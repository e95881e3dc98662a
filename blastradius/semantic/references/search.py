"""Finds the uses of a symbol. Names nominate places, and `Links` judges each."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from blastradius.model.grades import weakest
from blastradius.model.limits import Limits
from blastradius.semantic.fixtures import fixture_name, is_fixture
from blastradius.semantic.inference.attributes import TASK_CALLS, is_task
from blastradius.semantic.inference.evaluator import Inference
from blastradius.semantic.inference.values import Function
from blastradius.semantic.layout import Layout
from blastradius.semantic.library_roots import is_library
from blastradius.semantic.references import special_methods
from blastradius.semantic.references.candidates import Candidates, places_in
from blastradius.semantic.references.escapes import Escapes
from blastradius.semantic.references.links import CONSTRUCTORS, OWN_CLASS, Link, Links
from blastradius.semantic.references.reference import Kind
from blastradius.semantic.references.uses import Budget, Found, Use
from blastradius.syntax.ancestry import (
    call_of,
    chunk_of,
    decorated_by,
    holder_of,
    in_annotation,
    module_of,
    parent,
    symbol_of,
)
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import start, string_of, uncalled
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.symbols import Module, Symbol

_WORD_SEAM = re.compile(r"(?<=_).|(?<![A-Z])[A-Z]")
NodeFilter = Callable[[ast.AST], bool]
_NAMES_AN_ATTRIBUTE = (
    *("builtins.getattr", "builtins.hasattr", "builtins.setattr", "builtins.delattr"),
    *(".setattr", ".delattr", ".object", ".spy"),  # of `monkeypatch`, `mock.patch` and `mocker`
)


class Search:
    """One search. `wanted` lets the asker skip, before any inference, places that cannot matter to it."""

    def __init__(
        self,
        inference: Inference,
        layout: Layout,
        target: Symbol,
        budget: Budget,
        depth: int,
        wanted: NodeFilter | None = None,
        limits: Limits = Limits(),
    ) -> None:
        self._inference = inference
        self._links = Links(inference)
        self._candidates = Candidates(inference, layout, target, budget, limits)
        self._escapes = Escapes(inference, limits, self._candidates.left_out)
        self._target = target
        self._budget = budget
        self._depth = depth
        self._wanted = wanted
        self._uses: dict[ast.AST, Use] = {}

    def run(self) -> Found:
        target = self._target
        if target.is_method and target.name in CONSTRUCTORS:
            self._find_constructions()
        elif target.is_method and target.is_special:
            self._add(self._named(target))
        elif target.kind != "module":
            self._add(self._named(target))
            self._add(self._requests() if is_fixture(target) else ())
            self._add(self._dispatched() if "register" in target.decorators else ())
            if self._budget.follows_values and target.kind != "variable":
                references = [use.node for use in self._uses.values() if use.kind == "reference"]
                decorated = (
                    [target.node] if target.node and target.decorators and not target.is_property else []
                )
                self._follow([*references, *decorated, *self._computed_lookups()])
        if target.is_method and target.is_special:
            self._add(special_methods.implicit_uses(self._inference, self._candidates, target, self._depth))
        by_file: dict[str, list[ast.AST]] = {}
        for node in self._uses:
            by_file.setdefault(module_of(node).path, []).append(node)
        paths = sorted(path for path in by_file if not is_library(path))
        uses = [self._uses[node] for path in paths for node in sorted(by_file[path], key=start)]
        return Found(uses, len(self._candidates.left_out), self._candidates.cost)

    def _add(self, uses: Iterable[Use]) -> None:
        for use in uses:
            self._uses.setdefault(use.node, use)

    def _named(self, symbol: Symbol) -> Iterator[Use]:
        """The places that spell the symbol's name, or a name that it is imported under."""
        name = symbol.name
        if symbol.is_local and not symbol.owner:
            first = places_in([chunk_of(symbol.node)] if symbol.node else [], name)
        elif symbol.owner:
            first = self._member_places(symbol)
        else:
            first = places_in(self._candidates.for_global(name, symbol.path), name)
        leads, followed = [(name, first)], set()
        for name, places in leads:
            for use in self._among(places, symbol):
                yield use
                alias = use.node.asname if type(use.node) is ast.alias else None
                if alias and alias != name and use.node not in followed:
                    followed.add(use.node)
                    leads.append((alias, self._alias_places(alias, use)))

    def _alias_places(self, alias: str, use: Use) -> list[ast.AST]:
        if use.user.kind == "function":
            return places_in([chunk_of(use.node)], alias)
        return places_in(self._candidates.for_global(alias, use.user.path), alias)

    def _member_places(self, member: Symbol) -> list[ast.AST]:
        name, containing = member.name, self._inference.files.containing
        if not member.is_special:
            return self._candidates.for_member(name)
        # Special methods are spelled out almost only by subclasses, through `super()`.
        assert member.owner is not None
        paths = containing(member.owner.name) | {cls.path for cls in self._family(member.owner)}
        return self._candidates.gather(
            ("special", name),
            paths & containing(name, WordContext.AFTER_DOT),
            lambda module: module.chunks_with(name, "."),
            lambda chunk: places_in([chunk], name),
        )

    def _among(self, places: list[ast.AST], symbol: Symbol) -> Iterator[Use]:
        for node in places:
            if self._wanted is None or type(node) is ast.alias or self._wanted(node):
                if type(node) is ast.Constant:
                    yield from self._in_string(node, string_of(node) or "", symbol)
                elif link := self._links.by_name(node, symbol, self._depth):
                    yield self._use(node, symbol, link)

    def _in_string(self, node: ast.Constant, text: str, symbol: Symbol) -> Iterator[Use]:
        call = parent(node)
        if not (
            isinstance(call, ast.Call) and call.args[1:2] == [node] and refers_to(call, *_NAMES_AN_ATTRIBUTE)
        ):
            if link := self._links.by_name(node, symbol, self._depth):
                yield Use(symbol, node, "string", link.confidence, origin="dotted-string")
        elif link := self._links.as_member(call.args[0], text, symbol, self._depth):
            if refers_to(call, "builtins.getattr"):
                yield self._use(call, symbol, link)
            else:
                yield Use(symbol, node, "string", link.confidence)

    def _use(self, node: ast.AST, symbol: Symbol, link: Link) -> Use:
        above = parent(node)
        if (
            isinstance(above, ast.Attribute)
            and above.attr in TASK_CALLS
            and is_task(symbol)
            and call_of(above)
        ):
            node = above
        return Use(symbol, node, _kind(node, symbol), link.confidence, link.held)

    def _follow(self, starts: list[ast.AST]) -> None:
        for node in self._escapes.calls_reached(starts):
            if node not in self._uses and (self._wanted is None or self._wanted(node)):
                if link := self._links.by_value(node, self._target, self._depth):
                    self._uses[node] = Use(
                        self._target, node, "call", link.confidence, link.held, flowed=True
                    )

    def _find_constructions(self) -> None:
        target, classes = self._target, self._inference.classes
        assert target.owner is not None
        self._add(self._named(target))
        subclasses = [
            symbol for symbol in self._family(target.owner) if classes.lookup(symbol, target.name) is target
        ]
        references: list[ast.AST] = []
        for use in (use for cls in subclasses for use in self._named(cls)):
            if use.kind == "call" or isinstance(parent(use.node), ast.Raise):
                assert isinstance(use.node, ast.expr)
                if link := self._links.by_value(use.node, target, self._depth):
                    self._uses[use.node] = Use(target, use.node, "call", link.confidence, link.held)
            elif use.kind == "reference":
                references.append(use.node)
        for cls in dict.fromkeys([*subclasses, *classes.lineage(target.owner)]):
            references += _own_class_expressions(cls)
        if self._budget.follows_values:
            self._follow(references)

    def _family(self, cls: Symbol) -> list[Symbol]:
        return self._candidates.family(self._inference.classes, cls)

    def _computed_lookups(self) -> Iterator[ast.AST]:
        """Calls of `getattr` in the chunks that hold a string with which the method's name starts."""
        name, files = self._target.name, self._inference.files
        for prefix in (name[: seam.start()] for seam in _WORD_SEAM.finditer(name, 2)):
            if paths := files.containing(prefix, WordContext.AFTER_QUOTE) & files.containing("getattr"):
                yield from self._candidates.gather(
                    ("prefix", prefix),
                    paths,
                    partial(Module.chunks_with, word=prefix, after="\"'"),
                    lambda chunk: filter(None, map(call_of, chunk.named.get("getattr", ()))),
                )

    def _dispatched(self) -> Iterator[Use]:
        """Each call of a `singledispatch` function may run a variant that was registered with it."""
        for register in map(uncalled, getattr(self._target.node, "decorator_list", ())):
            holders = (
                self._inference.plain.evaluate(register.value, 2)
                if isinstance(register, ast.Attribute)
                else ()
            )
            for generic in (value.symbol for value in holders if isinstance(value, Function)):
                is_generic = not {"singledispatch", "singledispatchmethod"}.isdisjoint(generic.decorators)
                for use in self._named(generic) if is_generic else ():
                    if use.kind == "call":
                        confidence = weakest(use.confidence, "likely")
                        yield use._replace(target=self._target, confidence=confidence, flowed=True)

    def _requests(self) -> Iterator[Use]:
        """Parameters, `usefixtures` marks and `getfixturevalue` calls that ask for a fixture."""
        target, name = self._target, fixture_name(self._target)
        fixtures = self._inference.fixtures
        for chunk in self._candidates.chunks(
            self._inference.files.containing(name), lambda module: module.chunks_with(name)
        ):
            for node in chunk.named.get(name, ()):
                if isinstance(node, ast.arg):
                    found = fixtures.requested(symbol_of(node), name)
                    if found is target or (found is None and symbol_of(node).owner and target.owner):
                        yield Use(target, node, "fixture", "certain" if found else "likely")
            for string in chunk.strings:
                if string.value == name and fixtures.visible(holder_of(string), name) is target:
                    yield Use(target, string, "fixture", "likely")


def _own_class_expressions(cls: Symbol) -> Iterator[ast.AST]:
    """`cls`, `self.__class__` and `type(self)` in the methods of a class."""
    for name in OWN_CLASS:
        for number in cls.module.chunks_with(name):
            if cls.main and cls.main.line <= cls.module.outline.chunk_ends[number] <= cls.end_line:
                for node in cls.module.chunk(number).named.get(name, ()):
                    found = call_of(node) if name == "type" else node
                    if isinstance(found, ast.expr):
                        yield found


def _kind(node: ast.AST, symbol: Symbol) -> Kind:
    above = parent(node)
    if isinstance(node, ast.alias):
        return "import"
    if symbol.is_property:
        is_accessor = isinstance(above, ast.Attribute) and decorated_by(above)
        return "annotation" if is_accessor else "call"
    if isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del)):
        return "write"
    if symbol.kind != "variable" and (call_of(node) or decorated_by(node)):
        return "call"
    if isinstance(parent(above) if isinstance(above, ast.Subscript) else above, ast.ClassDef):
        return "inherit"
    return "annotation" if in_annotation(node) else "reference"
