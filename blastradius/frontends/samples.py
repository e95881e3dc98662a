"""The sample projects that ship with blastradius: each has `project/`, `change.patch` and `sample.toml`."""

from __future__ import annotations

import tomllib
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from blastradius.model.errors import BlastradiusError
from blastradius.model.shipped_data import shipped_folder
from blastradius.storage.snapshot.repository import Repository
from blastradius.storage.snapshot.scratch import ScratchRepository
from blastradius.storage.snapshot.selection import ChangeSpec, compare

DEFAULT = "contract-change"
CHANGE = "HEAD~1..HEAD"

# What pip, or someone who ran the sample's tests in place, leaves beside its files.
_LITTER = {"__pycache__", ".pytest_cache", ".hypothesis"}


@dataclass(frozen=True)
class Sample:
    """`requires` names the packages that running it needs, pytest aside."""

    name: str
    folder: Path
    title: str
    story: str
    requires: tuple[str, ...] = ()

    def missing_packages(self) -> list[str]:
        return [name for name in self.requires if find_spec(name) is None]

    def build(self, destination: Path) -> None:
        """Makes a repository of two commits, the project and its patch, in a new or empty folder."""
        project = self.folder / "project"
        paths = (file.relative_to(project) for file in sorted(project.rglob("*")) if file.is_file())
        files = {
            path.as_posix(): (project / path).read_bytes() for path in paths if _LITTER.isdisjoint(path.parts)
        }
        scratch = ScratchRepository(destination)
        scratch.commit(files, "Start the project")
        with Repository.open(destination) as repository:
            patched = compare(repository, ChangeSpec(patch=(self.folder / "change.patch").read_bytes()))
            head = patched.head
            changed = {
                path: head.read(path) if path in head.files else None for path in patched.changed_paths()
            }
        scratch.commit(changed, self.title)


def samples() -> list[Sample]:
    """The default first."""
    found = []
    for file in sorted(
        shipped_folder("sample_repos").glob("*/sample.toml"), key=lambda path: path.parent.name
    ):
        facts = tomllib.loads(file.read_text(encoding="utf-8"))
        requires = tuple(facts.get("requires", ()))
        found.append(Sample(file.parent.name, file.parent, facts["title"], facts["story"], requires))
    return sorted(found, key=lambda sample: sample.name != DEFAULT)


def sample_named(name: str) -> Sample:
    known = {sample.name: sample for sample in samples()}
    if name not in known:
        raise BlastradiusError(f"there is no sample {name!r}. Choose one of {', '.join(known)}.")
    return known[name]
