"""Seeded random histories, with git's own diffs as the oracle."""

import random

import pytest

from blastradius.model.errors import BlastradiusError
from blastradius.storage.snapshot.listing import stays_inside
from blastradius.storage.snapshot.repository import Repository
from blastradius.storage.snapshot.selection import ChangeSpec, compare
from tests.storage.snapshot.sides import contents, git_bytes

NAMES = [
    "a.py",
    "b/a.py",
    "a/b/c.py",
    "with space.py",
    "x b/x",
    "ü.py",
    'q"\\.py',
    "t\tab",
    "ends ",
    "d/dev/null",
]
LINES = [
    b"",
    b" ",
    b"x",
    b"x ",
    b"y\r",
    b"-- a/a.py",
    b"++ b/a.py",
    b"@ -1 +1 @@",
    b"\\ No",
    b"- ",
    b"\xff\x0c",
]
OPTIONS = [["-U0"], ["-U1"], ["--no-prefix"], ["-C", "-C"], ["--no-renames"], ["--patience"], ["-B"]]
COMMITS = 12


def edited(chance, content):
    lines = content.split(b"\n")
    for _ in range(chance.randint(1, 4)):
        at = chance.randint(0, len(lines))
        fresh = [
            chance.choice([*LINES, b"line %d" % chance.randrange(99)]) for _ in range(chance.randint(0, 6))
        ]
        lines[at : at + chance.randint(0, 2)] = fresh
    return b"\n".join(lines) + (b"\0" if chance.random() < 0.04 else b"")


def grow_history(repo, chance):
    files = {}
    for _ in range(COMMITS):
        for name in chance.sample(NAMES, 3):
            source = chance.choice([name, name, chance.choice(NAMES)])
            content = files.get(source, b"")
            if source in files and chance.random() < 0.3:
                del files[source]
                repo.write({source: None})
                if source == name:
                    continue
            files[name] = edited(chance, content) if chance.random() < 0.8 else content
            repo.write({name: files[name]})
            (repo.path / name).chmod(chance.choice([0o644] * 5 + [0o755]))
        repo.commit()


def random_patch(repo, chance):
    newer = chance.randrange(COMMITS - 3)
    old, new = f"HEAD~{newer + chance.randint(1, 3)}", f"HEAD~{newer}"
    command = chance.choice([["diff"], ["format-patch", "--stdout"], ["log", "-p"]])
    options = [word for option in chance.sample(OPTIONS, 2) for word in option]
    return old, new, git_bytes(repo, *command, "--binary", *options, f"{old}..{new}")


def check_round_trips(repo, seed):
    chance = random.Random(seed)
    grow_history(repo, chance)
    with Repository.open(repo.path) as repository:
        for _ in range(15):
            old, new, patch = random_patch(repo, chance)
            expected = [contents(repository.revision(rev)) for rev in (old, new)]
            for base in (old, new):
                found = compare(repository, ChangeSpec(patch=patch, base=base))
                assert [contents(found.base), contents(found.head)] == expected, (base == new, patch)


def damaged(chance, patch):
    for _ in range(chance.randint(1, 3)):
        at, other = chance.randrange(len(patch) + 1), chance.randrange(len(patch) + 1)
        filler = chance.choice(
            [b"", b"\n", b'"', b"../", b"/", b"9999", b"\0", b" ", patch[other : other + 60]]
        )
        patch = patch[:at] + filler + patch[at + chance.choice([0, 1, 1, 8, 80, len(patch)]) :]
    return patch


def check_damage(repo, seed):
    chance = random.Random(seed)
    grow_history(repo, chance)
    refused = 0
    with Repository.open(repo.path) as repository:
        for _ in range(10):
            old, _, patch = random_patch(repo, chance)
            for _ in range(30):
                try:
                    found = compare(repository, ChangeSpec(patch=damaged(chance, patch), base=old))
                except BlastradiusError:
                    refused += 1
                else:
                    assert all(map(stays_inside, [*contents(found.base), *contents(found.head)]))
    assert 0 < refused < 300


@pytest.mark.parametrize("seed", range(4))
def test_a_patch_gives_the_commits_that_it_was_made_from(repo, seed):
    check_round_trips(repo, seed)


@pytest.mark.parametrize("seed", range(2))
def test_a_damaged_patch_is_read_or_refused_but_never_crashes(repo, seed):
    check_damage(repo, seed)
