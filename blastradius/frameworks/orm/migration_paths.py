"""Which files may be migrations, by their paths alone."""

from collections.abc import Iterable
from posixpath import basename

from blastradius.semantic.program import Program


def may_be_migration(path: str) -> bool:
    is_module = path.endswith(".py") and not basename(path).startswith(("__", "~"))
    return is_module and any(
        "migrat" in part or part in ("versions", "alembic") for part in path.split("/")[:-1]
    )


def migration_paths(program: Program, paths: Iterable[str]) -> list[str]:
    """Without those in tests, which are broken on purpose too often."""
    return [path for path in paths if may_be_migration(path) and not program.layout.is_test(path)]
