"""Which files may be migrations, by their paths alone."""

from collections.abc import Iterable
from posixpath import basename, dirname

from blastradius.semantic.program import Program


def may_be_migration(path: str) -> bool:
    """Whether it is a module in a folder that is named for migrations."""
    is_module = path.endswith(".py") and not basename(path).startswith(("__", "~"))
    return is_module and any(
        "migrat" in part or part in ("versions", "alembic") for part in path.split("/")[:-1]
    )


def is_in_history(path: str) -> bool:
    """Whether it is surely a migration, whose code is about the models as they once were."""
    folders = path.split("/")[:-1]
    return "migrations" in folders or ("alembic" in folders and "versions" in folders)


def migration_paths(program: Program, paths: Iterable[str]) -> list[str]:
    """Those that may be migrations, but for the ones in tests, which are broken on purpose too often."""
    return [path for path in paths if may_be_migration(path) and not program.layout.is_test(path)]


def is_above(migrations: str, path: str) -> bool:
    """Whether the folder of migrations lies beside the file, or beside a folder that holds it."""
    return f"/{path}".startswith(f"/{dirname(migrations.partition('/versions')[0])}/".replace("//", "/"))
