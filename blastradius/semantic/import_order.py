"""Follows the order in which modules execute, to find a name that is asked for before it exists."""

import ast
from collections.abc import Container, Iterator
from posixpath import dirname, join
from typing import NamedTuple

from blastradius.semantic.expected_errors import expects
from blastradius.semantic.inference.values import ModuleValue
from blastradius.semantic.lazy_annotations import is_lazy_annotation
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import ancestors
from blastradius.syntax.flow import conditions_at, runs_on_import
from blastradius.syntax.nodes import start
from blastradius.syntax.symbols import Module


class Load(NamedTuple):
    """One import that runs while its file loads."""

    line: int
    # The project's files that it executes unless they are loaded: the packages above, then the module.
    paths: tuple[str, ...]
    # For `from module import name`, where the name is no submodule.
    name: str = ""


class Failure(NamedTuple):
    # The files that are executing, outermost first, each with its current line. The last one fails.
    stack: tuple[tuple[str, int], ...]
    # The unfinished module, and the name that it does not have yet.
    path: str
    name: str


@memoized
def loads_of(program: Program, path: str) -> list[Load]:
    """The file's imports of the project's modules that are sure to run, in their order."""
    found = []
    module = program.files.module(path)
    for line, source, is_conditional in module.outline.loads:
        written, _, name = source.partition(":")
        targets = program.layout.find(written, path)
        if len(targets) != 1 or (is_conditional and any(conditions_at(_import_at(module, line)))):
            continue
        inner = program.layout.at(join(targets[0].stem, name)) if name and targets[0].is_package else None
        target = inner or targets[0]
        paths = (*packages_above(program, target.stem), target.path)
        known = tuple(path for path in paths if path.endswith(".py") and path in program.files)
        found.append(Load(line, known, name if not inner and target.path in known and name != "*" else ""))
    return found


@memoized
def packages_above(program: Program, stem: str) -> list[str]:
    """The `__init__.py` of each package around a module, outermost first."""
    root, found = program.layout.root_of(f"{stem}.py"), []
    while (stem := dirname(stem)) and stem != root:
        found += [path] if (path := f"{stem}/__init__.py") in program.files else []
    return found[::-1]


def cycle_through(program: Program, path: str) -> set[str]:
    """The files that this one imports and that import it, directly or not; empty if there is none."""
    importers: dict[str, set[str]] = {}
    level, seen = [path], {path}
    while level:
        program.files.modules(level)
        for importer in level:
            for imported in (imported for load in loads_of(program, importer) for imported in load.paths):
                importers.setdefault(imported, set()).add(importer)
        level = sorted(importers.keys() - seen)
        seen.update(level)
    members: set[str] = set()
    for member in (pending := [path]):
        pending += importers.get(member, set()) - members
        members |= importers.get(member, set())
    return members


class Run:
    """One interpreter, which imports `first` before anything else. Only the files `within` are followed."""

    def __init__(self, program: Program, first: str, within: Container[str] | None = None) -> None:
        self._program, self._within = program, within or program.files
        self._executing: dict[str, int] = {}
        self.started: set[str] = set()
        paths = (*packages_above(program, ModuleValue.of(first).stem), first)
        # All that would show, one after the other, if each were mended in its turn.
        self.failures = [failure for path in paths for failure in self._execute(path)]

    def _execute(self, path: str) -> Iterator[Failure]:
        if path in self.started or path not in self._within:
            return
        self.started.add(path)
        module, unfinished = self._program.files.module(path), set()
        for load in loads_of(self._program, path):
            self._executing[path] = load.line
            for imported in load.paths:
                yield from self._execute(imported)
            if load.name and self._lacks(load.paths[-1], load.name):
                if not expects(self._program, _import_at(module, load.line), "ImportError"):
                    yield Failure(tuple(self._executing.items()), load.paths[-1], load.name)
            elif not load.name:
                unfinished.update(self._executing.keys() & load.paths)
        for node, holder in _early_attributes(self._program, path) if unfinished - {path} else ():
            self._executing[path] = node.lineno
            if holder != path and self._lacks(holder, node.attr):
                yield Failure(tuple(self._executing.items()), holder, node.attr)
        self._executing.pop(path, None)

    def _lacks(self, path: str, name: str) -> bool:
        """Whether the file is still executing, and binds the name only further down."""
        if path not in self._executing:
            return False
        module, line = self._program.files.module(path), self._executing[path]
        if (hook := module.symbol("__getattr__")) and hook.line < line:
            return False
        stars = [at for at, source, _ in module.outline.loads if source.endswith(":*")]
        if symbol := module.symbol(name):
            return min(binding.line for binding in symbol.bindings) >= line and not any(
                at < line for at in stars
            )
        return bool(stars) and min(stars) >= line and bool(self._program.names.starred(module, name))


@memoized
def _early_attributes(program: Program, path: str) -> list[tuple[ast.Attribute, str]]:
    """Each `module.name` that the file evaluates while it loads, with the path of that module."""
    module, found = program.files.module(path), []
    for symbol in module.scope.members:
        if symbol.kind == "import" and any(
            isinstance(value, ModuleValue) for value in program.names.follow(symbol)
        ):
            for mention in filter(runs_on_import, module.mentions(symbol.name)):
                if (
                    not isinstance(mention, ast.Name)
                    or is_lazy_annotation(program, mention)
                    or any(conditions_at(mention))
                ):
                    continue
                for receiver, node in ancestors(mention):
                    if not isinstance(node, ast.Attribute) or not isinstance(receiver, ast.expr):
                        break
                    holders = [
                        value for value in program.values(receiver, 1) if isinstance(value, ModuleValue)
                    ]
                    if isinstance(node.ctx, ast.Load) and not expects(program, node, "AttributeError"):
                        found += [(node, holder.path) for holder in holders]
    return sorted(found, key=lambda pair: start(pair[0]))


def _import_at(module: Module, line: int) -> ast.AST:
    nodes = module.chunk_at(line).nodes
    return next(
        node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom) and node.lineno == line
    )
