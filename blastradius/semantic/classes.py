"""Class hierarchies: bases, the C3 method order, member look-up, subclasses and overrides."""

import ast
import builtins
import re
from collections.abc import Callable, Iterator

from blastradius.model.limits import NO_LIMIT
from blastradius.semantic.cuts import Kept
from blastradius.semantic.files import Files
from blastradius.semantic.inference.values import ClassValue, External, Values
from blastradius.semantic.layout import nearest_first
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.symbols import Module, Symbol

# A class of the repository, or the dotted name of one from outside.
Ancestor = Symbol | str

UNSEEN = "?"  # a base that is computed, so that it may have any member
_SUBCLASSES_PER_FILE = 4
_CLASS_HEAD = re.compile(r"(?s)\bclass\s+\w+\s*([(\[].*?(?:\)\s*:|$)|)")
_WORD = re.compile(r"\w+")
_WITHOUT_MEMBERS = {"object", "Generic", "Protocol", "ABC"}


class Classes:
    def __init__(self, files: Files, evaluate: Callable[[ast.expr], Values]) -> None:
        self._files = files
        self._evaluate = evaluate
        self._bases: dict[Symbol, list[Ancestor]] = {}
        self._orders: dict[Symbol, tuple[Ancestor, ...]] = {}
        self._lineages: dict[Symbol, list[Symbol]] = {}
        self._by_base: dict[Module, dict[str, list[str]]] = {}
        self._subclasses: dict[tuple[Symbol, int | None], Kept[Symbol]] = {}

    def bases(self, cls: Symbol) -> list[Ancestor]:
        if cls not in self._bases:
            self._bases[cls] = [UNSEEN]  # what a base that is looked up on the class itself meets
            written = cls.node.bases if isinstance(cls.node, ast.ClassDef) else []
            found = [base for expression in written for base in self._bases_in(expression)]
            # `class A(A)` builds on an earlier class of that name.
            self._bases[cls] = list(dict.fromkeys(UNSEEN if symbol is cls else symbol for symbol in found))
            self._orders.pop(cls, None)
            self._lineages.pop(cls, None)
        return self._bases[cls]

    def order(self, cls: Symbol) -> tuple[Ancestor, ...]:
        """The method resolution order, the class itself first and `object` left out."""
        if cls not in self._orders:
            bases: list[Ancestor] = [UNSEEN] if self._inherits_from_itself(cls) else self.bases(cls)
            lines: list[list[Ancestor]] = [
                list(self.order(base)) if isinstance(base, Symbol) else [base] for base in bases
            ]
            self._orders[cls] = (cls, *(lines[0] if len(lines) == 1 else _merge([*lines, bases])))
        return self._orders[cls]

    def lineage(self, cls: Symbol) -> list[Symbol]:
        """The repository's own classes in the method order."""
        if cls not in self._lineages:
            self._lineages[cls] = [base for base in self.order(cls) if isinstance(base, Symbol)]
        return self._lineages[cls]

    def outside_bases(self, cls: Symbol) -> list[str]:
        """Ancestors that are not in the repository and may bring members, `UNSEEN` among them."""
        return [base for base in self.order(cls) if isinstance(base, str) and _brings_members(base)]

    def inherits(self, cls: Symbol, *names: str) -> bool:
        """Whether the class or an ancestor, here or outside, has one of these undotted names."""
        return any(
            (base.name if isinstance(base, Symbol) else base.rpartition(".")[2]) in names
            for base in self.order(cls)
        )

    def is_subclass(self, cls: Symbol, base: Symbol) -> bool:
        return base in self.order(cls)

    def is_metaclass(self, cls: Symbol) -> bool:
        return any(
            base.endswith((".type", "Meta", "Metaclass", ".EnumType", ".ModelBase"))
            for base in self.outside_bases(cls)
        )

    def is_protocol(self, cls: Symbol) -> bool:
        return any(refers_to(base, "typing.Protocol") for base in getattr(cls.node, "bases", ()))

    def lookup(self, cls: Symbol, name: str, after: Symbol | None = None) -> Symbol | None:
        """The member that a class body supplies; with `after`, the one that `super()` in that class finds."""
        order = self.order(cls)
        for ancestor in order[order.index(after) + 1 :] if after in order else order:
            if isinstance(ancestor, Symbol):
                if member := ancestor.member(name):
                    return member
            elif (builtin := _builtin(ancestor)) and name in vars(builtin):
                return None
        return None

    def may_be_shadowed(self, cls: Symbol, member: Symbol) -> bool:
        """Whether a class that we cannot read comes before the member's own in the method order."""
        for ancestor in self.order(cls):
            if ancestor is member.parent:
                break
            if isinstance(ancestor, str) and _brings_members(ancestor) and not _builtin(ancestor):
                return True
        return False

    def has(self, cls: Symbol, name: str) -> bool:
        """Whether a class body or an assignment to `self` in the repository supplies the attribute."""
        return any(name in base.stores or base.member(name) for base in self.lineage(cls))

    def metaclass(self, cls: Symbol) -> Ancestor | None:
        for ancestor in self.lineage(cls):
            for keyword in ancestor.node.keywords if isinstance(ancestor.node, ast.ClassDef) else ():
                if keyword.arg == "metaclass":
                    return self._bases_in(keyword.value)[0]
        return None

    def subclasses(self, cls: Symbol, most_files: int | None = None) -> Kept[Symbol]:
        """Direct and indirect subclasses: all of them, or the nearest few in at most so many files."""
        if (cls, most_files) not in self._subclasses:
            self._subclasses[cls, most_files] = self._search_subclasses(cls, most_files or NO_LIMIT)
        return self._subclasses[cls, most_files]

    def _search_subclasses(self, cls: Symbol, most_files: int) -> Kept[Symbol]:
        family, opened, is_cut = [cls], set[str](), False
        most = most_files * _SUBCLASSES_PER_FILE
        for base in family:
            paths = nearest_first(self._files.containing(base.name, WordContext.INHERITED), cls.path)
            unopened, room = [path for path in paths if path not in opened], most_files - len(opened)
            opened.update(unopened[:room])
            is_cut |= len(unopened) > room
            for module in self._files.modules(path for path in paths if path in opened):
                for subclass in self._subclasses_in(module, base):
                    if subclass in family:
                        continue
                    if len(family) > most:
                        return Kept(family[1:], is_cut=True)
                    family.append(subclass)
        return Kept(family[1:], is_cut)

    def overrides(self, member: Symbol) -> list[Symbol]:
        """The methods of subclasses that replace this member."""
        owner = member.owner
        if owner is None:
            return []
        if member.is_special:
            return [found for cls in self.subclasses(owner) if (found := cls.member(member.name))]
        namesakes = self._files.definitions(member.name)
        return [
            namesake
            for namesake in namesakes
            if namesake is not member and namesake.owner and self.is_subclass(namesake.owner, owner)
        ]

    def overridden(self, member: Symbol) -> list[Symbol]:
        """The members of base classes that this one replaces, nearest first."""
        above = self.lineage(member.owner)[1:] if member.owner else []
        return [found for cls in above if (found := cls.member(member.name))]

    def _inherits_from_itself(self, cls: Symbol) -> bool:
        above = list(self.bases(cls))
        for ancestor in above:
            if isinstance(ancestor, Symbol):
                above += [base for base in self.bases(ancestor) if base not in above]
        return cls in above

    def _subclasses_in(self, module: Module, base: Symbol) -> Iterator[Symbol]:
        if module not in self._by_base:
            self._by_base[module] = _classes_by_base_name(module)
        for qualname in self._by_base[module].get(base.name, ()):
            cls = module.existing(qualname)
            if cls is not base and base in self.order(cls):
                yield cls

    def _bases_in(self, written: ast.expr) -> list[Ancestor]:
        if isinstance(written, ast.Subscript):
            written = written.value
        if isinstance(written, ast.Call):
            # `with_metaclass(Meta, Base)` and `Manager.from_queryset(Rows)` build on the classes they name.
            named = written.args[real_name(written) == "with_metaclass" :]
            if isinstance(written.func, ast.Attribute):
                named = [written.func.value, *named]
            found = [value for node in named for value in self._evaluate(node)]
            return [UNSEEN, *(value.symbol for value in found if isinstance(value, ClassValue))]
        values = self._evaluate(written)
        own = [value.symbol for value in values if isinstance(value, ClassValue)]
        if own:
            return [own[0]] if len(values) == 1 else [UNSEEN, own[0]]
        return [next((value.name for value in values if isinstance(value, External)), UNSEEN)]


def _classes_by_base_name(module: Module) -> dict[str, list[str]]:
    """Each word in the head of a class, and each name that an import hides behind it, with those classes."""
    found: dict[str, list[str]] = {}
    bindings, lines = module.outline.bindings, module.lines
    for qualname, records in bindings.items():
        for kind, first, last, _, _ in records:
            head = (
                _CLASS_HEAD.search("\n".join(lines[first - 1 : min(last, first + 40)]))
                if kind == "class"
                else None
            )
            for word in _WORD.findall(head[1]) if head else ():
                sources = [record[4] for record in bindings.get(word, ()) if record[0] == "import"]
                for name in {word, *(source.rpartition(":")[2] for source in sources)}:
                    found.setdefault(name, []).append(qualname)
    return found


def _builtin(name: str) -> type | None:
    found = getattr(builtins, name.removeprefix("builtins."), None) if name != "builtins.object" else None
    return found if isinstance(found, type) else None


def _brings_members(name: str) -> bool:
    return name.rpartition(".")[2] not in _WITHOUT_MEMBERS


def _merge(lines: list[list[Ancestor]]) -> list[Ancestor]:
    """C3 linearization. Where no order is consistent, the leftmost class wins."""
    merged: list[Ancestor] = []
    while lines := [line for line in lines if line]:
        heads = [line[0] for line in lines]
        chosen = next((head for head in heads if not any(head in line[1:] for line in lines)), heads[0])
        merged.append(chosen)
        lines = [[ancestor for ancestor in line if ancestor != chosen] for line in lines]
    return merged
