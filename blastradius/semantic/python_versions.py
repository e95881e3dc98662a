"""The oldest Python that a project says it runs on."""

import re
from posixpath import join

from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_text
from blastradius.semantic.program import Program

_DECLARATIONS = {
    "pyproject.toml": r"""(?m)^(?:requires-)?python\s*=\s*["'][^"']*?(?:>=?|[~=]=|[~^])\s*3\.(\d+)""",
    "setup.cfg": r"python_requires\s*=\s*[>~]=\s*3\.(\d+)",
    "setup.py": r"""python_requires\s*=\s*["'][>~]=\s*3\.(\d+)""",
    ".python-version": r"\A\s*3\.(\d+)",
    "Dockerfile": r"(?im)^FROM\s.*\bpython:3\.(\d+)",
}


def oldest_python(program: Program, path: str) -> tuple[int, int] | None:
    """By the files of the project that holds the path, of the repository, or else by the environment."""
    declared = _declared_in(program, program.layout.project_of(path)) or _declared_in(program, "")
    return declared or (program.environment.version if program.environment else None)


@memoized
def _declared_in(program: Program, folder: str) -> tuple[int, int] | None:
    for name, declaration in _DECLARATIONS.items():
        if found := re.search(declaration, file_text(program, join(folder, name))):
            return 3, int(found[1][:3])
    return None
