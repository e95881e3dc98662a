"""What a module-level name stands for, through imports, re-exports and `*`."""

import builtins
import re
from collections.abc import Callable
from posixpath import join

from blastradius.semantic.files import Files
from blastradius.semantic.inference.values import GUESS, UNKNOWN, External, Marker, ModuleValue
from blastradius.semantic.layout import Layout
from blastradius.semantic.library_roots import is_library
from blastradius.syntax.symbols import Binding, Module, Symbol

# An import is never a referent itself: it is followed to what it names.
Referent = Binding | ModuleValue | External | Marker
Referents = tuple[Referent, ...]
_Trail = frozenset[tuple[str, str]]

_DOTTED_PATH = re.compile(r"[^\W\d]\w*(?:[.:][^\W\d]\w*)+")
_MAKES_NAMES = re.compile(
    r"\b(?:globals|locals|vars)\(\)|\bexec[ \t]*[(\"']|^[ \t]*exec\b|\.__path__|\bglobal_enum\b"
    r"|\bmeta_path\b"
    r"|sys\.modules\[(?:__|[\"']|.*\][ \t]*=(?!=))",  # looking up another module makes no name here
    re.MULTILINE,
)


class Names:
    def __init__(self, files: Files, layout: Layout) -> None:
        self._files = files
        self._is_dynamic: dict[str, bool] = {}
        self._layout = layout
        # Imports that look like the project's own, as (importer, module), and whether each was found.
        self.own_imports: dict[tuple[str, str], bool] = {}
        self._globals: dict[tuple[Module, str], Referents] = {}
        # Asked for a member that no statement of a module binds, as one that it loads lazily.
        self.unwritten: Callable[[ModuleValue, str], Referents] = lambda holder, name: ()

    def global_name(self, module: Module, name: str, before_line: int | None = None) -> Referents:
        """A name as the module's code sees it: at a line while the module loads, or else afterwards."""
        symbol = module.symbol(name)
        if symbol and before_line and len(symbol.bindings) > 1:
            return self.follow(symbol, before_line) or self.starred(module, name, frozenset()) or (UNKNOWN,)
        key = module, name
        if key not in self._globals:
            found = self.follow(symbol) if symbol else self.starred(module, name, frozenset())
            if not symbol and hasattr(builtins, name) and found in ((), (UNKNOWN,)):
                found = (External(f"builtins.{name}"),)
            self._globals[key] = found or (UNKNOWN,)
        return self._globals[key]

    def member(self, holder: ModuleValue, name: str, trail: _Trail = frozenset()) -> Referents:
        """`holder.name`. Empty if nothing in the module's text supplies it."""
        found: Referents = ()
        if holder.path and holder.path not in self._files:
            return (UNKNOWN,)  # excluded by the settings
        if holder.path and (holder.path, name) not in trail:
            module, trail = self._files.module(holder.path), trail | {(holder.path, name)}
            if module.outline.problem:
                found = (UNKNOWN,)
            elif symbol := module.symbol(name):
                found = self.follow(symbol, trail=trail)
            else:
                found = self.starred(module, name, trail)
                if holder.is_package and any(isinstance(value, ModuleValue) for value in found):
                    own = self._layout.at(join(holder.stem, name))  # importing it replaces what `*` brought
                    found = (own,) if own else found
        if (
            holder.is_package
            and found in ((), (UNKNOWN,))
            and (inner := self._layout.at(join(holder.stem, name)))
        ):
            return (inner,)
        return (found in ((), (UNKNOWN,)) and self.unwritten(holder, name)) or found

    def has_unwritten_names(self, holder: ModuleValue) -> bool:
        """Whether the module can have members that no statement of it spells out."""
        module = self._files.module(holder.path) if holder.path else None
        return module is not None and bool(module.symbol("__getattr__") or self.makes_names(holder))

    def makes_names(self, holder: ModuleValue) -> bool:
        """Whether the file's code may bind names that it computes."""
        if holder.path not in self._is_dynamic:
            self._is_dynamic[holder.path] = bool(_MAKES_NAMES.search(self._files.module(holder.path).text))
        return self._is_dynamic[holder.path]

    def follow(
        self, symbol: Symbol, before_line: int | None = None, trail: _Trail = frozenset()
    ) -> Referents:
        found: list[Referent] = []
        for binding in live_bindings(symbol, before_line):
            if binding.kind == "import":
                found += self.imported(binding.detail, symbol.path, trail)
            else:
                found.append(binding)
        return tuple(dict.fromkeys(found))

    def imported(self, source: str, importer: str, trail: _Trail = frozenset()) -> Referents:
        """What `module` or `module:name` gives to a file. Empty if it is ours and does not exist."""
        module_name, _, name = source.partition(":")
        modules = self._layout.find(module_name, importer)
        in_libraries = is_library(modules[0].stem if modules else importer)
        is_own = bool(modules) or self._layout.is_first_party(module_name, importer)
        if not in_libraries and (is_own or self._layout.has_namesake(module_name.partition(".")[0])):
            self.own_imports[importer, module_name] = bool(modules)
        if not modules:
            return () if module_name.startswith(".") else (External(source.replace(":", ".")),)
        found: list[Referent] = [GUESS] if len(modules) > 1 else []
        for module in modules:
            found += self.member(module, name, trail) if name else [module]
        return tuple(found)

    def dotted_path(self, text: str, importer: str) -> tuple[Referents, list[str]]:
        """What a string such as `shop.tax.rate` or `shop.cli:main` names, as far as modules lead.

        Also returns the parts that are left: those behind a class or variable, or from the missing one on.
        """
        if not _DOTTED_PATH.fullmatch(text):
            return (), []
        parts = re.split("[.:]", text)
        for count in range(len(parts) - (":" in text), 0, -1):
            if modules := self._layout.find(".".join(parts[:count]), importer):
                found: Referents = modules[:1]
                rest = parts[count:]
                while (
                    rest and isinstance(found[0], ModuleValue) and (inner := self.member(found[0], rest[0]))
                ):
                    found, rest = inner, rest[1:]
                return found, rest
        return (), []

    def starred(self, module: Module, name: str, trail: _Trail = frozenset()) -> Referents:
        """What the module's `*` imports give for the name."""
        unseen = False
        for source in reversed(module.outline.star_imports):
            origins = self._layout.find(source, module.path)
            unseen |= not origins
            for origin in origins:
                if origin.path not in self._files:
                    unseen |= bool(origin.path)
                    continue
                exports = self._files.module(origin.path).outline.exports
                if name in exports if exports is not None else not name.startswith("_"):
                    found = self.member(origin, name, trail)
                    if found not in ((), (UNKNOWN,)):
                        return found
                    unseen |= bool(found) or self.has_unwritten_names(origin)
        return (UNKNOWN,) if unseen else ()


def symbols_among(referents: Referents) -> list[Symbol]:
    """The functions, classes and variables, without modules and what comes from outside."""
    return [referent.symbol for referent in referents if isinstance(referent, Binding)]


def live_bindings(symbol: Symbol, before_line: int | None = None) -> list[Binding]:
    """The bindings that no later one is sure to have replaced."""
    if len(symbol.bindings) == 1 and before_line is None:
        return symbol.bindings
    live = []
    for binding in reversed(symbol.bindings):
        is_part = binding.kind == "function" and binding is not symbol.main and _is_accessory(binding)
        if is_part or (before_line is not None and binding.end_line >= before_line):
            continue
        live.append(binding)
        if not binding.conditional:
            break
    return live[::-1]


def _is_accessory(binding: Binding) -> bool:
    return any(name in ("overload", "setter", "deleter") for name in binding.decorators)
