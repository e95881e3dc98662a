"""Reads a project's .gitlab-ci.yml, with its local includes, `extends` and `!reference` tags."""

import re
from collections.abc import Iterator
from typing import Any

from blastradius.frontends.forge.recipes import GITLAB_JOB
from blastradius.model.errors import BlastradiusError
from blastradius.storage.snapshot.repository import Repository

MAIN_FILE = ".gitlab-ci.yml"

Table = dict[Any, Any]

_NOT_JOBS = (
    "after_script before_script cache default image include services stages variables workflow".split()
)


class _Reference(tuple[str, ...]):
    """The keys that lead to another place in the configuration."""


class Config:
    """`is_whole` is false if it includes something that is not in the repository."""

    def __init__(self, repository: Repository) -> None:
        self.is_whole = True
        self._repository = repository
        self._seen = {GITLAB_JOB}
        self._top = self._with_includes(MAIN_FILE)

    def section(self, name: str) -> Table:
        """A top-level table, merged over those that it extends."""
        own, merged = _table(self._top.get(name)), Table()
        for parent in self.items(own.get("extends")):
            merged = _merged(merged, self.section(str(parent)))
        return _merged(merged, own)

    def jobs(self) -> list[Table]:
        """The jobs that can run, which leaves out the hidden ones."""
        names = [name for name, value in self._top.items() if isinstance(value, dict)]
        return [self.section(name) for name in names if name not in _NOT_JOBS and str(name)[:1] != "."]

    def stages(self) -> list[str]:
        """The stages that are declared, if any are."""
        return [str(stage) for stage in self.items(self._top.get("stages"))]

    def items(self, value: object) -> list[Any]:
        """A value as one flat list, with references followed."""
        if isinstance(value, _Reference):
            found: object = self._top
            for key in value:
                found = _table(found).get(key)
            return self.items(found)
        if isinstance(value, list):
            return [item for part in value for item in self.items(part)]
        return [] if value is None else [value]

    def _with_includes(self, path: str) -> Table:
        if path in self._seen:
            return {}
        self._seen.add(path)
        content = self._repository.read_working_file(path)
        if content is None:
            self.is_whole &= path == MAIN_FILE
            return {}
        own, merged = _parsed(path, content), Table()
        includes = own.get("include") or []
        for include in includes if isinstance(includes, list) else [includes]:
            for included in self._local_paths(include):
                merged = _merged(merged, self._with_includes(included))
        return _merged(merged, own)

    def _local_paths(self, include: object) -> Iterator[str]:
        local = include.get("local") if isinstance(include, dict) else include
        if not isinstance(local, str) or "://" in local:
            self.is_whole = False
        elif "*" in local:
            pattern = re.escape(local.lstrip("/")).replace(r"\*\*", ".*").replace(r"\*", "[^/]*")
            yield from sorted(filter(re.compile(pattern).fullmatch, self._repository.working_tree().files))
        else:
            yield local.removeprefix("./").lstrip("/")


def _parsed(path: str, content: bytes) -> Table:
    import yaml

    class Loader(yaml.SafeLoader):
        pass

    def reference(_: yaml.SafeLoader, node: yaml.Node) -> _Reference:
        return _Reference(str(key.value) for key in node.value if isinstance(key, yaml.ScalarNode))

    Loader.add_constructor("!reference", reference)
    try:
        documents = list(yaml.load_all(content, Loader))  # a `spec:` header is a document of its own
    except (yaml.YAMLError, ValueError) as error:
        said = " ".join(str(error).split())
        raise BlastradiusError(f"{path} is not valid YAML: {said}. Mend it, and run this again.") from error
    return _table(next(filter(None, reversed(documents)), None))


def _table(value: object) -> Table:
    return value if isinstance(value, dict) else {}


def _merged(below: Table, above: Table) -> Table:
    merged = below | above
    for key in below.keys() & above.keys():
        if isinstance(below[key], dict) and isinstance(above[key], dict):
            merged[key] = _merged(below[key], above[key])
    return merged
