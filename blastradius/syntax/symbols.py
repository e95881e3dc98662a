"""A file at its path, and the symbols that it defines. Both revisions share the files that did not change."""

from __future__ import annotations

import ast
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from blastradius.syntax.chunks import Chunk
from blastradius.syntax.facts.outline import BindingKind, Outline
from blastradius.syntax.facts.source import decode, normalized
from blastradius.syntax.nodes import DefinitionNode, FunctionNode, first_line

MODULE = "<module>"
_ACCESSORS = {"setter", "deleter"}
_PROPERTY_WORDS = ("property", "reify", "lazy_attribute", "declared_attr", "computed_field")


class Binding(NamedTuple):
    """One statement that gives a symbol its value. See `facts.outline.BindingRecord`."""

    symbol: Symbol
    kind: BindingKind
    line: int
    end_line: int
    conditional: bool
    detail: str

    @property
    def decorators(self) -> list[str]:
        """The last name of each decorator, as it was before any `import ... as`; outermost first."""
        if self.kind == "import" or not self.detail:
            return []
        aliases = self.symbol.module.aliases
        return [aliases.get(name, name) for name in self.detail.split()]

    @property
    def node(self) -> ast.AST | None:
        """The `def` or `class` statement, the assigned name, or the import's alias."""
        name = self.symbol.name
        for node in self.symbol.module.chunk_at(self.line).named.get(name, ()):
            if isinstance(node, DefinitionNode):
                if first_line(node) == self.line:
                    return node
            elif self.line <= getattr(node, "lineno", 0) <= self.end_line:
                stored = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
                if stored if self.kind == "variable" else self.kind == "import" and type(node) is ast.alias:
                    return node
        return None


class Symbol:
    """Everything that one qualified name of one file stands for; overloads and accessors are one symbol."""

    def __init__(self, module: Module, qualname: str) -> None:
        self.module = module
        self.path = module.path
        self.qualname = qualname
        self.name = qualname.rpartition(".")[2]
        self.id = f"{module.path}::{qualname}"
        self.bindings = [Binding(self, *record) for record in module.outline.bindings.get(qualname, ())]
        self.main = self._main_binding()
        self.kind: str = self.main.kind if self.main else "module"

    def __repr__(self) -> str:
        return self.id

    @property
    def spoken(self) -> str:
        """What a sentence calls it: its qualified name or, for a whole file, the path."""
        return self.qualname if self.main else self.path

    def _main_binding(self) -> Binding | None:
        if len(self.bindings) < 2:
            return self.bindings[0] if self.bindings else None
        definitions = [binding for binding in self.bindings if binding.kind in ("function", "class")]
        bodies = [binding for binding in definitions if not {"overload", *_ACCESSORS} & {*binding.decorators}]
        variables = [binding for binding in self.bindings if binding.kind == "variable"]
        return (bodies or definitions or variables[:1] or self.bindings)[-1]

    @cached_property
    def parent(self) -> Symbol | None:
        """The class, function or module whose body holds this symbol."""
        return self.module.symbol(self.qualname.rpartition(".")[0] or MODULE) if self.main else None

    @cached_property
    def owner(self) -> Symbol | None:
        """The class, if this is a method or a field."""
        return self.parent if self.parent and self.parent.kind == "class" else None

    @cached_property
    def is_method(self) -> bool:
        return self.kind == "function" and self.owner is not None

    @property
    def is_local(self) -> bool:
        return self.parent is not None and (self.parent.kind == "function" or self.parent.is_local)

    @cached_property
    def is_special(self) -> bool:
        return self.name.startswith("__") and self.name.endswith("__")

    @property
    def decorators(self) -> list[str]:
        return self.main.decorators if self.main else []

    @cached_property
    def is_property(self) -> bool:
        if not self.main or not self.main.detail or not self.is_method:
            return False
        written = " ".join(self.decorators).lower()
        return any(word in written for word in _PROPERTY_WORDS) or bool(_ACCESSORS & {*self.decorators})

    @cached_property
    def node(self) -> ast.AST | None:
        """The main binding's node. A class's statements are not under it: use `nodes` or `members`."""
        return self.main.node if self.main else None

    @property
    def function(self) -> FunctionNode | None:
        return self.node if self.kind == "function" and isinstance(self.node, FunctionNode) else None

    @property
    def line(self) -> int:
        """The line of `def`, `class` or the assignment, below any decorators."""
        if self.main and self.decorators:
            return getattr(self.node, "lineno", self.main.line)
        return self.main.line if self.main else 1

    @property
    def end_line(self) -> int:
        return self.main.end_line if self.main else max(self.module.outline.chunk_ends, default=1)

    def member(self, name: str) -> Symbol | None:
        """What this symbol's own body binds to the name; nothing inherited or re-exported by `*`."""
        return self.module.symbol(f"{self.qualname}.{name}" if self.main else name)

    @cached_property
    def members(self) -> list[Symbol]:
        return [
            self.module.existing(name)
            for name in self.module.by_scope.get(self.qualname if self.main else "", ())
        ]

    @property
    def stores(self) -> dict[str, list[int]]:
        """For a class: the lines on which its methods assign each attribute of `self`."""
        return self.module.outline.stores.get(self.qualname, {})


class Module:
    def __init__(self, path: str, outline: Outline, read: Callable[[], bytes]) -> None:
        self.path = path
        self.outline = outline
        self.is_read = bool(outline.problem)
        self._read = read
        self._symbols: dict[str, Symbol] = {}
        self._chunks: dict[int, Chunk] = {}
        self._mentions: dict[tuple[str, str], list[int]] = {}
        self.scope = self.existing(MODULE)

    def __repr__(self) -> str:
        return self.path

    def supply(self, content: bytes) -> None:
        self._read, self.is_read = content.__bytes__, True

    @cached_property
    def text(self) -> str:
        self.is_read = True
        return "" if self.outline.problem else decode(self._read())

    @cached_property
    def _searchable(self) -> str:
        return normalized(self.text)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def parsable_lines(self) -> list[str]:
        return self.outline.rewritten.split("\n") if self.outline.rewritten else self.lines

    @cached_property
    def by_scope(self) -> dict[str, list[str]]:
        """The qualified names directly inside each function and class, and under "" those of the module."""
        found: dict[str, list[str]] = {}
        for qualname in self.outline.bindings:
            found.setdefault(qualname.rpartition(".")[0], []).append(qualname)
        return found

    @cached_property
    def aliases(self) -> dict[str, str]:
        """For each `from module import name as alias` outside functions, the name by its alias."""
        return {
            alias: name
            for alias, records in self.outline.bindings.items()
            if records[0][0] == "import" and (name := records[0][4].partition(":")[2]) not in ("", alias)
        }

    def spellings(self, *names: str) -> list[str]:
        """The names, and the aliases that this file imports them under."""
        return [*names, *(alias for alias, name in self.aliases.items() if name in names)]

    @cached_property
    def function_chunks(self) -> set[int]:
        """The chunks, by number, that are nothing but one function."""
        return self.chunks_binding("function")

    def chunks_binding(self, kind: BindingKind) -> set[int]:
        """The chunks, by number, whose last statement is an unconditional binding of this kind."""
        outline = self.outline
        ends = {
            (last, qualname.rpartition(".")[0])
            for qualname, records in outline.bindings.items()
            for its_kind, _, last, conditional, _ in records
            if its_kind == kind and not conditional
        }
        chunks = zip(outline.chunk_ends, outline.chunk_scopes, strict=True)
        return {number for number, chunk in enumerate(chunks) if chunk in ends}

    def symbol(self, qualname: str) -> Symbol | None:
        known = qualname in self.outline.bindings or qualname == MODULE
        return self.existing(qualname) if known else None

    def existing(self, qualname: str) -> Symbol:
        if qualname not in self._symbols:
            self._symbols[qualname] = Symbol(self, qualname)
        return self._symbols[qualname]

    def symbols(self) -> list[Symbol]:
        """Every function, class, constant, field and imported name, in the order of the file."""
        return [self.existing(qualname) for qualname in self.outline.bindings]

    def symbols_of_kind(self, kind: BindingKind) -> list[Symbol]:
        bindings = self.outline.bindings
        return [
            self.existing(name) for name in bindings if any(record[0] == kind for record in bindings[name])
        ]

    def named(self, name: str) -> list[Symbol]:
        suffix = f".{name}"
        return [
            self.existing(qualname)
            for qualname in self.outline.bindings
            if qualname == name or qualname.endswith(suffix)
        ]

    def symbol_at(self, line: int) -> Symbol:
        """The innermost function or class around a line, or else the module."""
        around = [
            (first, qualname)
            for qualname, records in self.outline.bindings.items()
            for kind, first, last, _, _ in records
            if first <= line <= last and kind in ("function", "class")
        ]
        return self.existing(max(around)[1]) if around else self.scope

    def chunk(self, number: int) -> Chunk:
        if number not in self._chunks:
            self._chunks[number] = Chunk(self, number)
        return self._chunks[number]

    @property
    def parsed_chunks(self) -> int:
        return len(self._chunks)

    def forget_trees(self) -> None:
        """Only for one who knows that nobody holds a node of this file."""
        self._chunks = {}
        for symbol in self._symbols.values():
            vars(symbol).pop("node", None)

    def chunk_number(self, line: int) -> int:
        return min(bisect_left(self.outline.chunk_ends, line), len(self.outline.chunk_ends) - 1)

    def chunk_at(self, line: int) -> Chunk:
        return self.chunk(self.chunk_number(line))

    def chunks(self) -> Iterator[Chunk]:
        return map(self.chunk, range(len(self.outline.chunk_ends)))

    def chunks_with(self, word: str, after: str = "") -> list[int]:
        """The chunks, by number, whose text has the word; with `after`, behind one of those characters."""
        if (word, after) not in self._mentions:
            ends = self.outline.chunk_ends
            numbers = dict.fromkeys(bisect_left(ends, line) for line in self.lines_with(word, after))
            self._mentions[word, after] = [number for number in numbers if number < len(ends)]
        return self._mentions[word, after]

    def mentions(self, name: str, after: str = "") -> list[ast.AST]:
        """The nodes that spell the name: see `Chunk.named`."""
        return [
            node
            for number in self.chunks_with(name, after)
            for node in self.chunk(number).named.get(name, ())
        ]

    def lines_with(self, word: str, after: str) -> Iterator[int]:
        text, line, counted = self._searchable, 1, 0
        position = text.find(word)
        while position >= 0:
            stop = position + len(word)
            if not _in_word(text[position - 1 : position]) and not _in_word(text[stop : stop + 1]):
                before = text[text.rfind("\n", 0, position) + 1 : position].strip()
                previous = before or text[max(0, position - 200) : position].rstrip(" \t\n\\")
                if not before.startswith(("#", ">>>")) and (not after or previous.endswith(tuple(after))):
                    line += text.count("\n", counted, position)
                    counted = position
                    yield line
            position = text.find(word, stop)


def _in_word(character: str) -> bool:
    return character.isalnum() or character == "_"
