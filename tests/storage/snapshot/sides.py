"""The two sides of a comparison as plain data, for tests to compare with what they wrote."""

import subprocess
from typing import NamedTuple

import pytest

from blastradius.model.errors import BlastradiusError
from blastradius.storage.snapshot.repository import Repository
from blastradius.storage.snapshot.selection import ChangeSpec, compare


class Sides(NamedTuple):
    base: dict
    head: dict
    changed: list
    said: str
    comparison: object


def contents(snapshot):
    paths = list(snapshot.files)
    return dict(zip(paths, snapshot.read_many(paths), strict=True))


def sides(folder, revisions=None, **spec):
    with Repository.open(folder) as repository:
        comparison = compare(repository, ChangeSpec(revisions, **spec))
        said = "\n".join(f"{notice.kind}: {notice.message}" for notice in comparison.notices)
        changed = comparison.changed_paths()
        return Sides(contents(comparison.base), contents(comparison.head), changed, said, comparison)


def refusal(folder, revisions=None, **spec):
    with pytest.raises(BlastradiusError) as raised:
        sides(folder, revisions, **spec)
    return str(raised.value)


def git_bytes(repo, *arguments, stdin=b""):
    command = ["git", "-C", repo.path, *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout
