"""The names that a patch takes from modules and classes, and the code that still uses them."""

import ast
import re
from collections.abc import Iterator
from posixpath import basename, dirname
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.frameworks.members import Holder, assigned_on, lacks, supplies
from blastradius.model.grades import Confidence
from blastradius.rules.contracts.missing_names import Missing, is_tolerated, missing_at
from blastradius.semantic.inference.evaluator import FULL_DEPTH
from blastradius.semantic.inference.values import ANYTHING, ClassValue, External, Instance, ModuleValue
from blastradius.semantic.layout import stem_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.references.links import Links
from blastradius.semantic.shapes.results import is_read
from blastradius.syntax.ancestry import module_of, parent
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import import_source, string_of
from blastradius.syntax.symbols import Binding, Module, Symbol


class Lost(NamedTuple):
    name: str
    # In the base: the definition, the import, the module, or the class whose methods assigned the attribute.
    symbol: Symbol
    # The head's class that had it, if it was a member.
    cls: Symbol | None = None

    @property
    def cause(self) -> Symbol | str:
        is_attribute = self.cls is not None and self.symbol.name != self.name
        return f"{self.symbol.id}.{self.name}" if is_attribute else self.symbol


class Stale(NamedTuple):
    node: ast.AST
    lost: Lost
    holder: Holder | None
    confidence: Confidence


@memoized
def lost_names(patch: Patch) -> list[Lost]:
    found: list[Lost] = []
    classes: dict[Symbol, Symbol] = {}
    for old, new in patch.changed_modules:
        if old and new:
            found += _lost_globals(patch, old, new)
        elif old:
            found.append(Lost(stem_of(old.path), old.scope))
            # A module became a package, or the reverse.
            if patch.head.layout.at(ModuleValue.of(old.path).stem):
                found += [Lost(member.name, member) for member in old.scope.members]
    for change in patch.changes:
        for cls in filter(None, [change.base, change.base and change.base.owner]):
            if cls.kind == "class" and (twin := patch.counterpart(cls)) and twin.kind == "class":
                classes[cls] = twin
    for old_class, new_class in classes.items():
        found += _lost_members(patch, old_class, new_class)
    return list(dict.fromkeys(found))


@memoized
def stale_references(patch: Patch) -> list[Stale]:
    found: dict[ast.AST, Stale] = {}
    # Definitions first: a dropped import of the same name would else take the blame.
    for lost in sorted(lost_names(patch), key=lambda name: name.symbol.kind == "import"):
        for node in (node for module in _files_naming(patch, lost) for node in _references(module, lost)):
            stale = None if node in found else _judged(patch, node, lost)
            if stale and not is_tolerated(patch.head, node, lost.name):
                found[node] = stale
    # Where the import fails, the rest of the file never runs.
    failing = {(module_of(node), stale.lost) for node, stale in found.items() if isinstance(node, ast.alias)}
    return [
        stale
        for node, stale in found.items()
        if not isinstance(node, ast.Attribute | ast.Name) or (module_of(node), stale.lost) not in failing
    ]


def was_there(patch: Patch, missing: Missing, importer: str) -> bool:
    """Whether the base's counterpart of the holder had the name."""
    holder, base = missing.holder, patch.base
    if holder is None:
        return bool(base.layout.find(missing.name, importer))
    if isinstance(holder, ModuleValue):
        earlier = base.layout.at(holder.stem)
        module = base.module(earlier.path) if earlier else None
        is_bound = module is not None and module.symbol(missing.name) is not None
        return is_bound or bool(earlier and base.names.member(earlier, missing.name) not in ((), ANYTHING))
    cls, lineage = patch.counterpart(holder.symbol), patch.head.classes.lineage(holder.symbol)
    family = [cls] if cls else [*filter(None, map(patch.counterpart, lineage))]
    if cls and not holder.exact and not base.classes.has(cls, missing.name):
        family += base.classes.subclasses(cls)
    return any(symbol.kind == "class" and base.classes.has(symbol, missing.name) for symbol in family)


def _lost_globals(patch: Patch, old: Module, new: Module) -> Iterator[Lost]:
    had = old.scope.members
    if new.outline.exports is not None:  # a `*` import hands on only what `__all__` lists
        offered = [
            member for member in had if old.outline.exports is None or member.name in old.outline.exports
        ]
        yield from (Lost(member.name, member) for member in offered if member.name not in new.outline.exports)
    for source in (star for star in old.outline.star_imports if star not in new.outline.star_imports):
        origins = [patch.base.module(value.path) for value in patch.base.layout.find(source, old.path)]
        had = had + [member for origin in filter(None, origins) for member in origin.scope.members]
    yield from (Lost(definition.name, definition) for definition in had if not new.symbol(definition.name))


def _lost_members(patch: Patch, old: Symbol, new: Symbol) -> Iterator[Lost]:
    kept = {base.id for base in patch.head.classes.lineage(new)[1:]}
    for cls in (base for base in patch.base.classes.lineage(old) if base.id not in kept):
        for name in dict.fromkeys([*(member.name for member in cls.members), *cls.stores]):
            if not name.startswith("__") and not supplies(patch.head, new, name):
                yield Lost(name, cls.member(name) or cls, new)


def _files_naming(patch: Patch, lost: Lost) -> list[Module]:
    files, symbol = patch.head.files, lost.symbol
    if lost.cls:
        paths = files.containing(lost.name, WordContext.AFTER_DOT, WordContext.AFTER_QUOTE)
        if patch.head.is_test(lost.cls):
            paths &= files.containing(lost.cls.name)
    elif symbol.kind == "module":
        paths = _naming_a_module(patch, symbol.path)
    else:
        paths = _sharing_a_global(patch, lost)
    return files.modules(sorted(paths))


def _sharing_a_global(patch: Patch, lost: Lost) -> frozenset[str]:
    """A file that uses a module's member also names the module, or one that takes all of it by `*`."""
    files, naming = patch.head.files, patch.head.files.containing(lost.name)
    homes = [lost.symbol.path]
    homes += [new.path for old, new in patch.changed_modules if old and new and _drops_a_star(old, new)]
    found: set[str] = set()
    for home in homes:
        stem, folder = stem_of(home), home.rpartition("/")[0]
        near = files.containing(stem)
        if home.endswith("__init__.py"):  # `from . import name`
            near |= {path for path in naming if path.startswith(folder)}
        for module in files.modules(sorted(near & files.containing("*", WordContext.IMPORTED))):
            starred = (patch.base.layout.find(source, module.path) for source in module.outline.star_imports)
            if module.path not in homes and home in (value.path for values in starred for value in values):
                homes.append(module.path)
        paths = sorted(naming & near)
        if lost.symbol.kind == "import":
            paths = _taking_from(patch.head, paths, home, lost.name)
        found.update(paths, naming & {home})
    return frozenset(found)


def _drops_a_star(old: Module, new: Module) -> bool:
    return not {*old.outline.star_imports} <= {*new.outline.star_imports}


def _taking_from(program: Program, paths: list[str], home: str, name: str) -> list[str]:
    """Most files that spell an imported name have it from its own home, and need not be parsed."""
    word = rf"\b{re.escape(name)}\b"
    imports = rf"\s+import\b(?:\s*\([^)]*|(?:\\\n|.)*){word}"
    # Apart, since a pattern that starts with fixed text is searched for far faster.
    named = rf"{re.escape(stem_of(home))}(?:{imports}|\s+as\b|(?:\s*[.:]\s*|,\s*[\"']){word})".encode()
    relative = rf"\.{imports}".encode()
    return [
        path
        for path, text in program.snapshot.read_available(paths)
        if re.search(named, text) or (path.startswith(dirname(home)) and re.search(relative, text))
    ]


def _references(module: Module, lost: Lost) -> Iterator[ast.AST]:
    name = lost.name
    kinds = ast.Attribute if lost.cls else ast.Attribute | ast.Name | ast.alias
    for chunk in map(module.chunk, module.chunks_with(name, ".\"'" if lost.cls else "")):
        yield from (inner for inner in chunk.named.get(name, ()) if isinstance(inner, kinds))
        yield from (string for string in chunk.strings if name in re.split("[.:]", string_of(string) or ""))
        if lost.symbol.kind == "module":
            for node in chunk.nodes:
                if isinstance(node, ast.ImportFrom) and name in (node.module or "").split("."):
                    yield node.names[0]


def _judged(patch: Patch, node: ast.AST, lost: Lost) -> Stale | None:
    missing = missing_at(patch.head, node)
    if missing is None and not lost.cls:
        return _in_dynamic_module(patch, node, lost)
    if missing is None:
        return _on_unknown_receiver(patch, node, lost) if isinstance(node, ast.Attribute) else None
    if missing.name != lost.name or not _is_about(patch, missing, lost, module_of(node).path):
        return None
    twin = patch.counterpart_node(node)
    if not was_there(patch, missing, module_of(node).path) or (twin and missing_at(patch.base, twin)):
        return None
    return Stale(node, lost, missing.holder, missing.confidence)


def _is_about(patch: Patch, missing: Missing, lost: Lost, importer: str) -> bool:
    """Tells namesakes apart, where the patch removes several."""
    holder, classes = missing.holder, patch.head.classes
    if isinstance(holder, ClassValue | Instance):
        cls = lost.cls
        return cls is not None and (
            classes.is_subclass(holder.symbol, cls) or classes.is_subclass(cls, holder.symbol)
        )
    earlier = patch.base.layout.at(holder.stem) if holder else None
    if earlier and earlier.path == lost.symbol.path and lost.symbol.kind != "module":
        return lost.cls is None
    base = patch.base
    was = base.names.member(earlier, lost.name) if earlier else base.layout.find(lost.name, importer)
    if lost.symbol.kind == "module":
        return any(isinstance(value, ModuleValue) and value.path == lost.symbol.path for value in was)
    followed = patch.base.names.follow(lost.symbol)
    return any(
        value in followed or (isinstance(value, Binding) and value.symbol is lost.symbol) for value in was
    )


def _in_dynamic_module(patch: Patch, node: ast.AST, lost: Lost) -> Stale | None:
    """A module that has always made some names at run time will hardly make one that it used to define."""
    head, holder = patch.head, ModuleValue.of(lost.symbol.path)
    module = head.module(holder.path)
    if module is None or lost.symbol.kind in ("import", "module") or module.chunks_with(lost.name):
        return None
    if not all(program.names.has_unwritten_names(holder) for program in (patch.base, head)):
        return None
    may_forward = module.symbol("__getattr__") or module.outline.star_imports
    is_elsewhere = patch.counterpart(lost.symbol) or head.files.containing(lost.name, WordContext.DEFINED)
    if (may_forward and is_elsewhere) or head.layout.at(f"{holder.stem}/{lost.name}"):
        return None
    statement = parent(node)
    if isinstance(statement, ast.ImportFrom):
        is_taken = holder in head.layout.find(import_source(statement), module_of(node).path)
    else:
        is_taken = isinstance(node, ast.Attribute) and is_read(node) and holder in head.values(node.value)
    return Stale(node, lost, holder, "likely") if is_taken else None


def _on_unknown_receiver(patch: Patch, node: ast.Attribute, lost: Lost) -> Stale | None:
    """A method that no class of the head has any more, asked of something whose class we cannot tell."""
    head, name = patch.head, lost.name
    if not lost.cls or lost.symbol.kind != "function" or not isinstance(node.ctx, ast.Load):
        return None
    if head.files.containing(name, WordContext.DEFINED) or not patch.base.is_unique_name(name):
        return None
    if any(isinstance(value, External) and value.subject is None for value in head.values(node.value)):
        return None  # an object from outside, whose class may be the one that ours overrode
    twin = patch.counterpart_node(node)
    link = Links(patch.base.inference).as_member(twin.value, name, lost.symbol, FULL_DEPTH) if twin else None
    if link is None or not lacks(head, Instance(lost.cls), name) or assigned_on(head, name):
        return None
    if link.confidence == "possible" and "_" not in name:
        return None  # objects from outside have plain words for names too often
    return Stale(node, lost, Instance(lost.cls), "possible" if link.confidence == "possible" else "likely")


def _naming_a_module(patch: Patch, path: str) -> frozenset[str]:
    """Many packages have a `models` or a `tests`. To mean this one, a file names its package or is in it."""
    files = patch.head.files
    naming = files.containing(stem_of(path))
    folder = dirname(path.removesuffix("/__init__.py"))
    is_packaged = f"{folder}/__init__.py" in patch.base.files and "." in patch.base.layout.module_name(path)
    if not is_packaged:
        return naming
    near = files.containing(basename(folder))
    return frozenset(user for user in naming if user in near or user.startswith(f"{folder}/"))
