"""Django's and Alembic's migration files: what each builds on, and the history that they form."""

from __future__ import annotations

import ast
from graphlib import CycleError, TopologicalSorter
from posixpath import basename, dirname
from typing import NamedTuple

from blastradius.frameworks.orm.migration_paths import may_be_migration, migration_paths
from blastradius.frameworks.orm.models import app_label
from blastradius.semantic.definitions import declared_value
from blastradius.semantic.layout import shared_depth
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.nodes import string_of
from blastradius.syntax.symbols import Module, Symbol


class Dependency(NamedTuple):
    # The app's label; empty for Alembic.
    app: str
    name: str
    node: ast.AST


class Migration(NamedTuple):
    module: Module
    # The file's stem for Django, the revision for Alembic.
    name: str
    app: str
    dependencies: list[Dependency]
    # Squashed migrations that this one stands in for.
    replaces: list[Dependency]
    # Migrations that must come after it.
    precedes: list[Dependency]
    # Whether all of that is written out.
    is_plain: bool
    is_branch: bool
    # Where it says what it builds on.
    anchor: Symbol

    @property
    def is_django(self) -> bool:
        return bool(self.app)

    @property
    def folder(self) -> str:
        return dirname(self.module.path)


@memoized
def migration_in(program: Program, path: str) -> Migration | None:
    module = program.module(path) if may_be_migration(path) else None
    if module is None:
        return None
    if (cls := module.symbol("Migration")) and cls.kind == "class" and not basename(path).startswith("_"):
        return _django(program, cls)
    parents, name = module.symbol("down_revision"), string_of(declared_value(module.symbol("revision")))
    if not parents or not name:
        return None
    written = declared_value(parents)
    nodes = getattr(written, "elts", [written])
    dependencies = [Dependency("", text, it) for it in nodes if (text := string_of(it))]
    labels = declared_value(module.symbol("branch_labels"))
    is_branch = labels is not None and any(map(string_of, ast.walk(labels)))
    is_plain = all(isinstance(it, ast.Constant) for it in nodes)
    return Migration(module, name, "", dependencies, [], [], is_plain, is_branch, parents)


@memoized
def history(program: Program, folder: str) -> list[Migration]:
    paths = sorted(_migration_folders(program).get(folder, []))
    program.files.modules(paths)
    return [migration for path in paths if (migration := migration_in(program, path))]


@memoized
def alembic_folders(program: Program, near: str) -> list[str]:
    """The folders of the Alembic environment that is nearest to the path."""
    paths = migration_paths(program, program.files.containing("down_revision"))
    roots = {path: dirname(path).partition("/versions")[0] for path in paths}
    best = max((shared_depth(root, near) for root in roots.values()), default=0)
    return sorted({dirname(path) for path, root in roots.items() if shared_depth(root, near) == best})


def whole_history(program: Program, folder: str) -> list[Migration]:
    """Alembic's history may spread over several folders."""
    own = history(program, folder)
    root = folder.partition("/versions")[0]
    if root == folder or any(migration.is_django for migration in own):
        return own
    return [
        migration
        for other in sorted(_migration_folders(program))
        if other.startswith(f"{root}/")
        for migration in history(program, other)
    ]


def in_order(migrations: list[Migration]) -> list[Migration]:
    """Each after those that it builds on."""
    by_name = {migration.name: migration for migration in migrations}
    graph = {
        migration.name: [parent.name for parent in migration.dependencies if parent.app == migration.app]
        for migration in migrations
    }
    try:
        return [by_name[base] for base in TopologicalSorter(graph).static_order() if base in by_name]
    except CycleError:
        return migrations


def missing_dependencies(program: Program, migrations: list[Migration]) -> list[tuple[Migration, Dependency]]:
    """Apps from outside the repository are trusted to have what is asked of them."""
    missing = []
    for migration in migrations:
        for needed in migration.dependencies:
            names = _names_in(program, migration.folder, needed.app if needed.app != migration.app else "")
            if names and needed.name not in names and not needed.name.startswith("__"):
                if migration.is_django or not _is_revision(program, needed.name):
                    missing.append((migration, needed))
    return missing


def heads_of(migrations: list[Migration]) -> list[Migration]:
    """Those that nothing builds on. A squashed migration is one with those that it replaces."""
    squashed_into = {replace.name: one.name for one in migrations for replace in one.replaces}
    built_on = {one.name for one in migrations if any(precede.app == one.app for precede in one.precedes)}
    for one in migrations:
        for name in (dependency.name for dependency in one.dependencies if dependency.app == one.app):
            if squashed_into.get(name, name) != squashed_into.get(one.name, one.name):
                built_on.add(squashed_into.get(name, name))
    return [
        migration
        for migration in migrations
        if migration.name not in built_on and migration.name not in squashed_into
    ]


@memoized
def _names_in(program: Program, folder: str, other_app: str) -> set[str]:
    """What a migration in this folder can depend on, in its own history or in another app's."""
    folders = [folder]
    if other_app:
        folders = [
            it
            for it in _migration_folders(program)
            if it.endswith(f"{other_app}/migrations") and not program.layout.is_test(f"{it}/")
        ]
        folders = [path for path in folders if app_label(program, dirname(path)) == other_app]
    found = [one for it in folders for one in whole_history(program, it)]
    stems = {
        basename(path).removesuffix(".py")
        for it in folders
        for path in _migration_folders(program).get(it, ())
    }
    stems = stems if any(migration.is_django for migration in found) else set()
    return (
        stems
        | {migration.name for migration in found}
        | {replace.name for one in found for replace in one.replaces}
    )


def _is_revision(program: Program, name: str) -> bool:
    """Whether a file anywhere is this Alembic revision, since `version_locations` may name any folder."""
    modules = program.files.modules(
        sorted(program.files.containing(name) & program.files.containing("down_revision"))
    )
    return any(string_of(declared_value(file.symbol("revision"))) == name for file in modules)


def _django(program: Program, cls: Symbol) -> Migration:
    lists = [declared_value(cls.member(it)) for it in ("dependencies", "replaces", "run_before")]
    dependencies, replaces, precedes = (
        [*filter(None, map(_dependency, getattr(expression, "elts", ())))] for expression in lists
    )
    written = getattr(lists[0], "elts", None if lists[0] else [])
    swappable = [it for it in written or () if isinstance(it, ast.Call)]
    anchor = cls.member("dependencies") or cls
    is_plain = (
        written is not None
        and len(written) == len(dependencies) + len(swappable)
        and len(anchor.bindings) == 1
    )
    name, app = basename(cls.path).removesuffix(".py"), app_label(program, dirname(dirname(cls.path)))
    return Migration(cls.module, name, app or "?", dependencies, replaces, precedes, is_plain, False, anchor)


def _dependency(node: ast.expr) -> Dependency | None:
    parts = [string_of(element) for element in getattr(node, "elts", ())]
    return Dependency(parts[0], parts[1], node) if len(parts) == 2 and parts[0] and parts[1] else None


@memoized
def _migration_folders(program: Program) -> dict[str, list[str]]:
    """The files that may be migrations, by folder."""
    folders: dict[str, list[str]] = {}
    for path in program.files.blobs:
        if ("migrat" in path or "versions/" in path or "alembic/" in path) and may_be_migration(path):
            folders.setdefault(dirname(path), []).append(path)
    return folders
