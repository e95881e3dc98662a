"""Finds the symbols that differ, and recognises those that were only moved or renamed."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator

from blastradius.diff.bodies import Body, overlap
from blastradius.diff.contracts import fields_reordered
from blastradius.diff.symbol_change import SymbolChange
from blastradius.semantic.cuts import Cuts
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Module, Symbol

_LIKE_ENOUGH_TO_HAVE_MOVED = 0.4
_LIKE_ENOUGH_TO_BE_RENAMED = 0.7


class Pairing:
    def __init__(self, files: Iterable[tuple[Module | None, Module | None]], cuts: Cuts) -> None:
        self._cuts = cuts
        self.changes: list[SymbolChange] = []
        # Both directions, for symbols whose id differs between the revisions.
        self.relocated: dict[Symbol, Symbol] = {}
        self._bodies: dict[Symbol, Body] = {}
        self._removed: dict[Symbol, None] = {}
        self._added: dict[Symbol, None] = {}
        for base, head in files:
            self._compare_sparingly(base, head)
        self._find_relocations()
        self.changes += [SymbolChange("removed", self.body(symbol), None) for symbol in self._removed]
        self.changes += [SymbolChange("added", None, self.body(symbol)) for symbol in self._added]
        self.changes.sort(
            key=lambda change: (change.symbol.path, change.symbol.main.line if change.symbol.main else 0)
        )

    def body(self, symbol: Symbol) -> Body:
        if symbol not in self._bodies:
            self._bodies[symbol] = Body(symbol)
        return self._bodies[symbol]

    def _compare_sparingly(self, base: Module | None, head: Module | None) -> None:
        """The trees of a file that was only reformatted are let go: a formatter touches thousands."""
        unparsed = [file for file in (base, head) if file and not file.parsed_chunks]
        found = len(self.changes), len(self._added), len(self._removed)
        self._compare_files(base, head)
        if found == (len(self.changes), len(self._added), len(self._removed)):
            for module in unparsed:
                for symbol in (module.scope, *module.symbols()):
                    self._bodies.pop(symbol, None)
                module.forget_trees()

    def _compare_files(self, base: Module | None, head: Module | None) -> None:
        if base is None or head is None:
            whole, module = (self._added, head) if head else (self._removed, base)
            assert module is not None
            whole.update(
                {symbol: None for symbol in (module.scope, *module.symbols()) if symbol.kind != "import"}
            )
            return
        old_texts, new_texts = _chunk_texts(base), _chunk_texts(head)
        old_counts, new_counts = Counter(old_texts), Counter(new_texts)
        old_edited = {number for number, text in enumerate(old_texts) if old_counts[text] != new_counts[text]}
        new_edited = {number for number, text in enumerate(new_texts) if old_counts[text] != new_counts[text]}
        compared = dict.fromkeys([*_defined_in(base, old_edited), *_defined_in(head, new_edited)])
        for qualname in compared:
            self._compare(base.symbol(qualname), head.symbol(qualname))
        old_code, new_code = _own_code(base, old_texts), _own_code(head, new_texts)
        scopes = {name for name in (*old_code, *new_code) if old_code.get(name) != new_code.get(name)}
        for qualname in sorted({*scopes, *_with_other_fields(base, head)} - {"", *compared}):
            if base.symbol(qualname) and head.symbol(qualname):
                self._compare(base.symbol(qualname), head.symbol(qualname))
        if (rebound := _rebound(base, head)) or "" in scopes:
            change = SymbolChange("modified", self.body(base.scope), self.body(head.scope))
            change.rebound = rebound
            if change.changes_behaviour:
                self.changes.append(change)

    def _compare(self, base: Symbol | None, head: Symbol | None) -> None:
        base = base if base and base.kind != "import" else None
        head = head if head and head.kind != "import" else None
        if base and head:
            change = SymbolChange("modified", self.body(base), self.body(head))
            if change.body_changed or change.heads_changed or fields_reordered(base, head):
                self.changes.append(change)
        elif base:
            self._removed[base] = None
        elif head:
            self._added[head] = None

    def _find_relocations(self) -> None:
        """Outer symbols first, so that members follow the class or function that holds them."""
        self._match(_file_name, self._moved_file)
        self._match(lambda symbol: symbol.kind == "module" or None, self._moved_file)
        self._match(
            lambda symbol: (symbol.kind, symbol.qualname) if _is_top_level(symbol) else None, self._moved
        )
        self._match(
            lambda symbol: (symbol.kind, self._home(symbol)) if _is_top_level(symbol) else None, self._renamed
        )
        self._match(
            lambda symbol: (symbol.kind, symbol.name) if symbol.kind != "variable" and symbol.main else None,
            self._moved,
        )
        self._match(lambda symbol: (symbol.kind, self._home(symbol)) if symbol.main else None, self._renamed)
        self._match(self._telling_shape, lambda old, new: 1.0)

    def _match(self, key: Callable[[Symbol], Hashable], likeness: Callable[[Symbol, Symbol], float]) -> None:
        rivals: dict[Hashable, list[Symbol]] = {}
        for new in self._added if self._removed else ():
            rivals.setdefault(key(new), []).append(new)
        wanted = {key(old) for old in self._removed if rivals}.intersection(rivals) - {None}
        kept = {
            shared: self._cuts.first(rivals[shared], "some", "new symbols that may be old ones moved")
            for shared in wanted
        }
        scored = [
            (score, old, new)
            for old in (self._removed if kept else ())
            for new in kept.get(key(old), ())
            if (score := likeness(old, new))
        ]
        for _, old, new in sorted(scored, key=lambda pair: -pair[0]):
            if old in self._removed and new in self._added:
                self._relocate(old, new, is_listed=True)

    def _relocate(self, old: Symbol, new: Symbol, is_listed: bool) -> None:
        del self._removed[old], self._added[new]
        self.relocated[old], self.relocated[new] = new, old
        change = SymbolChange("moved" if old.name == new.name else "renamed", self.body(old), self.body(new))
        if is_listed or change.body_changed or change.heads_changed:
            self.changes.append(change)
        for member in old.members:
            twin = new.member(member.name)
            if member in self._removed and twin is not None and twin in self._added:
                self._relocate(member, twin, is_listed=old.kind == "module")

    def _home(self, symbol: Symbol) -> str:
        """The id of the symbol's parent as the head knows it."""
        parent = symbol.parent or symbol
        return (self.relocated.get(parent, parent) if symbol in self._removed else parent).id

    def _moved_file(self, old: Symbol, new: Symbol) -> float:
        score = overlap(
            {symbol.qualname for symbol in old.module.symbols()},
            {symbol.qualname for symbol in new.module.symbols()},
        )
        return score if score > 0.6 and any(member.kind != "import" for member in old.members) else 0.0

    def _moved(self, old: Symbol, new: Symbol) -> float:
        score = self._likeness(old, new)
        is_telling = _is_top_level(old) and old.kind != "variable"
        return score + 0.01 if score >= _LIKE_ENOUGH_TO_HAVE_MOVED or is_telling else 0.0

    def _renamed(self, old: Symbol, new: Symbol) -> float:
        score = self._likeness(old, new)
        return score if score >= _LIKE_ENOUGH_TO_BE_RENAMED else 0.0

    def _likeness(self, old: Symbol, new: Symbol) -> float:
        if old.kind == "class":
            return overlap({member.name for member in old.members}, {member.name for member in new.members})
        if old.kind == "variable":
            return float(list(_values(self.body(old))) == list(_values(self.body(new))))
        return overlap(set(self.body(old).keys), set(self.body(new).keys))

    def _telling_shape(self, symbol: Symbol) -> Hashable:
        is_telling = symbol.kind == "function" and len(self.body(symbol).statements) > 2
        return self.body(symbol).shape if is_telling else None


def _chunk_texts(module: Module) -> list[tuple[str, str]]:
    outline, lines = module.outline, module.lines
    ranges = zip([0, *outline.chunk_ends], outline.chunk_ends, outline.chunk_scopes, strict=False)
    return [(scope, "\n".join(lines[first:last]).strip("\n")) for first, last, scope in ranges]


def _own_code(module: Module, texts: list[tuple[str, str]]) -> dict[str, list[str]]:
    """What the module and each class hold beside the symbols that are compared one by one."""
    definitions = module.function_chunks.union(module.outline.class_heads)
    variables, imports = module.chunks_binding("variable"), module.chunks_binding("import")
    found: dict[str, list[str]] = {}
    for number, (scope, text) in enumerate(texts):
        only_binds = ";" not in text and (number in variables or (number in imports and not scope))
        if number not in definitions and not only_binds:
            found.setdefault(scope, []).append(text)
    return found


def _defined_in(module: Module, chunks: set[int]) -> list[str]:
    records = ((name, record[1]) for name, several in module.outline.bindings.items() for record in several)
    return [name for name, line in records if module.chunk_number(line) in chunks]


def _with_other_fields(base: Module, head: Module) -> list[str]:
    """The classes whose fields may have swapped places."""
    old, new = _fields_by_class(base), _fields_by_class(head)
    twins = [(base.symbol(name), head.symbol(name)) for name in old if name and old[name] != new.get(name)]
    return [one.qualname for one, other in twins if one and other and fields_reordered(one, other)]


def _fields_by_class(module: Module) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for qualname, records in module.outline.bindings.items():
        if any(record[0] == "variable" for record in records):
            found.setdefault(qualname.rpartition(".")[0], []).append(qualname)
    return found


def _rebound(base: Module, head: Module) -> list[str]:
    """Imported names that now stand for something of another name."""
    found = []
    for new in head.scope.members:
        old = base.symbol(new.name)
        if old and old.main and new.main and old.kind == new.kind == "import":
            if _origin(old.main.detail) != _origin(new.main.detail):
                found.append(new.name)
    return found


def _origin(source: str) -> str:
    return source.replace(":", ".").rpartition(".")[2]


def _values(body: Body) -> Iterator[Hashable]:
    for statement in body.statements:
        yield (
            structure_key(getattr(statement, "annotation", None)),
            structure_key(getattr(statement, "value", None)),
        )


def _file_name(symbol: Symbol) -> str | None:
    return symbol.path.rpartition("/")[2] if symbol.kind == "module" else None


def _is_top_level(symbol: Symbol) -> bool:
    return symbol.parent is symbol.module.scope
