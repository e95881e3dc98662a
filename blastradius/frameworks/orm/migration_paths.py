"""Which files may be migrations, by their paths alone."""

from collections.abc import Iterable
from posixpath import basename

from blastradius.semantic.program import Program


def may_be_migration(path: str) -> bool:
    is_module = path.endswith(".py") and not basename(path).startswith(("__", "~"))
    return is_module and any("migrat" in it or it in ("versions", "alembic") for it in path.split("/")[:-1])


def migration_paths(program: Program, paths: Iterable[str]) -> list[str]:
    """Without those in tests, which are broken on purpose too often."""
    return [it for it in paths if may_be_migration(it) and not program.layout.is_test(it)]
