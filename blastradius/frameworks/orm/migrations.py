"""Migration files of any tool: what each builds on, and the history that they form."""

from graphlib import CycleError, TopologicalSorter
from posixpath import basename, dirname

from blastradius.frameworks.orm.alembic import ALEMBIC
from blastradius.frameworks.orm.django import app_label
from blastradius.frameworks.orm.django_migrations import DJANGO_MIGRATIONS
from blastradius.frameworks.orm.migration_paths import may_be_migration
from blastradius.frameworks.orm.models import Model
from blastradius.frameworks.orm.protocol import Dependency, Migration, MigrationTool, Step
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.symbols import Module

_TOOLS: tuple[MigrationTool, ...] = (DJANGO_MIGRATIONS, ALEMBIC)


@memoized
def migration_in(program: Program, path: str) -> Migration | None:
    """The file as a migration, if it is one."""
    module = program.module(path) if may_be_migration(path) else None
    return next(filter(None, (tool.read(program, module) for tool in _TOOLS)), None) if module else None


def all_steps(program: Program, migrations: list[Migration]) -> list[Step]:
    """What the migrations do, in their order."""
    return [step for migration in migrations for step in _steps(program, migration.tool, migration.module)]


def migrations_of(model: Model) -> list[Migration]:
    """The history that looks after the model's table, in order."""
    tool = model.orm.migrations
    found = [migration for folder in tool.folders_for(model) for migration in _history(model.program, folder)]
    return in_order([migration for migration in found if migration.tool is tool])


@memoized
def _steps(program: Program, tool: MigrationTool, module: Module) -> list[Step]:
    return list(tool.steps(program, module))


@memoized
def _history(program: Program, folder: str) -> list[Migration]:
    paths = sorted(_migration_folders(program).get(folder, []))
    program.files.modules(paths)
    return [migration for path in paths if (migration := migration_in(program, path))]


def whole_history(program: Program, folder: str) -> list[Migration]:
    """The migrations of the folder and, since Alembic's may spread, of its environment's other folders."""
    own = _history(program, folder)
    root = folder.partition("/versions")[0]
    if root == folder or any(migration.app for migration in own):
        return own
    return [
        migration
        for other in sorted(_migration_folders(program))
        if other.startswith(f"{root}/")
        for migration in _history(program, other)
    ]


def in_order(migrations: list[Migration]) -> list[Migration]:
    """Each after those that it builds on."""
    by_name = {migration.name: migration for migration in migrations}
    graph = {migration.name: migration.parents for migration in migrations}
    try:
        return [by_name[base] for base in TopologicalSorter(graph).static_order() if base in by_name]
    except CycleError:
        return migrations


def missing_dependencies(program: Program, migrations: list[Migration]) -> list[tuple[Migration, Dependency]]:
    """What is built on and does not exist. Apps from outside the repository are trusted."""
    missing = []
    for migration in migrations:
        for needed in migration.dependencies:
            names = _names_in(program, migration.folder, needed.app if needed.app != migration.app else "")
            if names and needed.name not in names and not needed.name.startswith("__"):
                if migration.app or not _is_revision(program, needed.name):
                    missing.append((migration, needed))
    return missing


def heads_of(migrations: list[Migration]) -> list[Migration]:
    """Those that nothing builds on. A squashed migration is one with those that it replaces."""
    squashed_into = {replace.name: one.name for one in migrations for replace in one.replaces}
    built_on = {one.name for one in migrations if any(precede.app == one.app for precede in one.precedes)}
    for one in migrations:
        for name in one.parents:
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
    paths, folders = _migration_folders(program), [folder]
    if other_app:
        named = [other for other in paths if other.endswith(f"{other_app}/migrations")]
        folders = [
            other
            for other in named
            if not program.layout.is_test(f"{other}/") and app_label(program, dirname(other)) == other_app
        ]
    found = [migration for other in folders for migration in whole_history(program, other)]
    names = {migration.name for migration in found} | {old.name for new in found for old in new.replaces}
    if any(migration.app for migration in found):  # a file that we cannot read is still there
        names |= {basename(path).removesuffix(".py") for other in folders for path in paths.get(other, ())}
    return names


def _is_revision(program: Program, name: str) -> bool:
    """Whether a file anywhere is this Alembic revision, since `version_locations` may name any folder."""
    modules = program.files.modules(
        sorted(program.files.containing(name) & program.files.containing("down_revision"))
    )
    return any((found := ALEMBIC.read(program, module)) and found.name == name for module in modules)


@memoized
def _migration_folders(program: Program) -> dict[str, list[str]]:
    """The files that may be migrations, by folder."""
    folders: dict[str, list[str]] = {}
    for path in program.files.blobs:
        if ("migrat" in path or "versions/" in path or "alembic/" in path) and may_be_migration(path):
            folders.setdefault(dirname(path), []).append(path)
    return folders
