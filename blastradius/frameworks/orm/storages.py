"""Which library a project stores its data through."""

from blastradius.semantic.program import Program
from blastradius.semantic.word_search import source_containing

_WORDS = {
    "django": ("Model",),
    "sqlalchemy": ("sqlalchemy", "sqlmodel", "flask_sqlalchemy"),
    "sqlite3": ("sqlite3",),
}


def storage_library(program: Program, built_in: str) -> str | None:
    """The library that stores the data, if any. A bare `Model` shows only the web framework's `built_in`."""
    libraries = [library for library in _WORDS if library in (built_in, *_WORDS[library])]
    return next((library for library in libraries if source_containing(program, *_WORDS[library])), None)


def can_check_migrations(program: Program, path: str) -> bool:
    """Whether the file's ORM can compare models with migrations, and needs no database for it."""
    return path in program.files.containing("django")
