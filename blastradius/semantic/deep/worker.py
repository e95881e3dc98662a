"""The only module that imports jedi. It runs in an isolated worker, for one revision."""

import os
import sys
import sysconfig
from functools import cache, lru_cache
from pathlib import Path

import jedi

# A definition's path inside the copy (None outside it), its line, its name, and the name of what holds it.
Place = tuple[str | None, int, str, str]

# Any class can be a `Mapping` or an `Iterable`, so their methods do not tell whose code runs.
_ABSTRACT = ("typing", "_typeshed", "_collections_abc", "collections.abc")


def definitions(
    copy: str, parser_cache: str, roots: tuple[str, ...], path: str, text: str, line: int, column: int
) -> list[Place] | None:
    """Where the name at this place is defined: empty if jedi does not know, None if it fails."""
    try:
        script = _script(_project(copy, parser_cache, roots), Path(copy, path), text)
        names = script.goto(line, column, follow_imports=True)
        return (
            []
            if any(name.module_name in _ABSTRACT for name in names)
            else [_place(name, copy) for name in names]
        )
    except Exception:  # jedi raises all kinds on code that it does not expect
        return None


@cache
def _project(copy: str, parser_cache: str, roots: tuple[str, ...]) -> jedi.Project:
    jedi.settings.cache_directory = parser_cache  # it holds pickles, so nobody else may have written there
    jedi.settings.auto_import_modules = []
    # jedi would look at only a few of the calls that fill a parameter or a list, and so rule out the rest.
    jedi.settings.dynamic_params = jedi.settings.dynamic_array_additions = False
    library = sysconfig.get_path("stdlib")
    own = [library, *(path for path in sys.path if os.path.basename(path) in ("lib-dynload", "DLLs"))]
    # The standard library comes first, since jedi puts this list in the place of `sys.path` as it searches.
    search_path = [*own, *(os.path.join(copy, root) for root in roots)]
    return jedi.Project(copy, sys_path=search_path, smart_sys_path=False, load_unsafe_extensions=False)


@lru_cache(maxsize=8)
def _script(project: jedi.Project, file: Path, text: str) -> jedi.Script:
    return jedi.Script(text, path=file, project=project, environment=jedi.InterpreterEnvironment())


def _place(name: jedi.api.classes.Name, copy: str) -> Place:
    file, holder = name.module_path, name.parent()
    path = file.relative_to(copy).as_posix() if file and file.is_relative_to(copy) else None
    return path, name.line or 0, name.name, holder.name if holder else ""
