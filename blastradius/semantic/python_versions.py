"""The oldest Python that a project says it runs on, and the modules that come with any."""

import re
import sys
from posixpath import join

from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_text
from blastradius.semantic.program import Program

# With those that came or went since 3.11, so that the answer does not hang on the Python that we run on.
STANDARD_MODULES = sys.stdlib_module_names | set(
    "aifc annotationlib asynchat asyncore audioop cgi cgitb chunk compression crypt distutils imghdr imp "
    "lib2to3 mailcap msilib nis nntplib ossaudiodev pipes smtpd sndhdr spwd sunau telnetlib uu xdrlib".split()
)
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
