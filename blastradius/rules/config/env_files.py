"""The example, compose, workflow and deployment files that set environment variables."""

import re
from collections.abc import Iterator
from functools import cached_property
from posixpath import basename

from blastradius.frameworks.environment import VARIABLE
from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_texts, is_dotenv, uncommented_lines
from blastradius.semantic.program import Program

# An assignment, or a name that is handed on, in a line of a script, a Dockerfile or a `.env`.
_SETS = r"""^[\s"'-]*(?:(?:export|ENV|ARG)\s+)?["']?{0}["']?\s*(?:[=:]|$)|"""
_SETS += r"(?:\s-e|--env|^ENV)\s+{0}\b|\s{0}=\S"


class EnvFile:
    def __init__(self, program: Program, path: str, text: str) -> None:
        self.program = program
        self.path = path
        self.text = text

    @cached_property
    def lines(self) -> list[str]:
        return uncommented_lines(self.text)

    @property
    def names(self) -> list[str]:
        """The variables that it sets, in their order."""
        return [name for name in dict.fromkeys(re.findall(rf"\b{VARIABLE}\b", self.text)) if self.sets(name)]

    def sets(self, name: str) -> list[int]:
        """The lines that set the variable."""
        if not self.mentions(name):
            return []
        naming = [number for number, line in enumerate(self.lines, 1) if name in line]
        if self.path.endswith((".yml", ".yaml")):
            return sorted({*self._sets_in_yaml(name, naming)})
        return [number for number in naming if re.search(_SETS.format(name), self.lines[number - 1])]

    def mentions(self, name: str) -> bool:
        """Comments count: example files list optional variables in them."""
        return name in self.text and re.search(rf"\b{name}\b", self.text) is not None

    def consumes(self, name: str) -> bool:
        """Whether the file itself needs the value, for more than handing it on under the same name."""
        own = self.sets(name)
        return any(
            re.search(rf"\$\{{?{name}\b", line) for at, line in enumerate(self.lines, 1) if at not in own
        )

    def _sets_in_yaml(self, name: str, naming: list[int]) -> Iterator[int]:
        from blastradius.semantic.yaml_files import yaml_scalars

        for keys, text, line, key_line, *_ in (naming and yaml_scalars(self.program, self.path)) or ():
            if name in keys:
                yield max((number for number in naming if number <= key_line), default=key_line)
            # Alone, the name is a mere value, unless it is what an entry of an environment is called.
            is_value = text == name and not re.search(r"(?i)env|args|^(name|key)$", "".join(keys[-1:]))
            if name in text and not is_value:
                for offset, code in enumerate(uncommented_lines(text)):
                    if re.search(_SETS.format(name), code):
                        yield min((number for number in naming if number >= line + offset), default=line)


@memoized
def env_files(program: Program) -> list[EnvFile]:
    """Those of the revision, `.env` files first."""
    paths = [path for path in program.snapshot.files if not path.endswith(".py") and _may_set_variables(path)]
    paths.sort(key=lambda path: (not is_dotenv(path), path.count("/"), path))
    wanted = [path for path in paths if "node_modules/" not in path]
    return [EnvFile(program, path, text) for path, text in file_texts(program, wanted).items()]


def _may_set_variables(path: str) -> bool:
    is_script = basename(path).startswith(
        ("Dockerfile", "Procfile", "Makefile", "tox.ini", "pytest.ini", "fly.toml")
    )
    return is_dotenv(path) or is_script or path.endswith((".yml", ".yaml", ".sh"))
