"""The example, compose, workflow and deployment files that set environment variables."""

from __future__ import annotations

import re
from functools import cached_property
from posixpath import basename

from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_texts, uncommented_lines
from blastradius.semantic.program import Program

_MOST_FILES = 150
_ASSIGNMENT = (
    r"""^[\s"'-]*(?:(?:export|ENV|ARG|name:|key:)\s+)?["']?([A-Z][A-Z0-9_]+)["']?\s*(?:[=:]|$)"""
    r"""|(?:\s-e|--env|^ENV)\s+([A-Z][A-Z0-9_]+)\b|\s([A-Z][A-Z0-9_]+)=(?=\S)"""
)


class EnvFile:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.lines = uncommented_lines(text)

    @cached_property
    def sets(self) -> dict[str, list[int]]:
        """The lines that set each variable."""
        found: dict[str, list[int]] = {}
        for number, line in enumerate(self.lines, 1):
            for name in dict.fromkeys("".join(groups) for groups in re.findall(_ASSIGNMENT, line)):
                found.setdefault(name, []).append(number)
        return found

    def mentions(self, name: str) -> bool:
        """Comments count: example files list optional variables in them."""
        return re.search(rf"\b{name}\b", self.text) is not None

    def consumes(self, name: str) -> bool:
        """Whether the file itself needs the value, for more than handing it on under the same name."""
        own = self.sets.get(name, ())
        return any(re.search(rf"\$\{{?{name}\b", it) for at, it in enumerate(self.lines, 1) if at not in own)


def is_dotenv(path: str) -> bool:
    parts = basename(path).split(".")
    return "env" in parts and parts[-1] not in ("py", "js", "ts", "md", "rst", "txt", "html")


@memoized
def env_files(program: Program) -> list[EnvFile]:
    paths = [path for path in program.snapshot.files if not path.endswith(".py") and _may_set_variables(path)]
    paths.sort(key=lambda path: (not is_dotenv(path), path.count("/"), path))
    wanted = [path for path in paths if "node_modules/" not in path][:_MOST_FILES]
    return [EnvFile(*it) for it in file_texts(program, wanted).items()]


def _may_set_variables(path: str) -> bool:
    name = basename(path)
    is_script = name.startswith(("Dockerfile", "Procfile", "Makefile")) or name in (
        "tox.ini",
        "pytest.ini",
        "fly.toml",
    )
    return is_dotenv(path) or is_script or name.endswith((".yml", ".yaml", ".sh"))
