from concurrent.futures import ThreadPoolExecutor

import pytest

from blastradius.storage.snapshot.repository import Repository
from tests.storage.snapshot.sides import contents

FILES = {f"f{number:03}": b"%d\n" % number * 700 for number in range(200)}


@pytest.fixture
def snapshot(repo):
    repo.commit(FILES)
    with Repository.open(repo.path) as repository:
        yield repository.revision("HEAD")


def test_readers_may_give_up_interleave_and_overlap(snapshot):
    paths = list(FILES)
    assert next(snapshot.read_many(paths)) == FILES["f000"]
    pairs = zip(snapshot.read_many(paths), snapshot.read_many(paths[::-1]), strict=True)
    assert list(pairs) == list(zip(FILES.values(), reversed(FILES.values()), strict=True))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(contents, [snapshot] * 8)) == [FILES] * 8


def test_a_listing_is_the_same_whichever_was_read_before(repo):
    repo.commit({"b": b"", "d/x": b"", "e": b"", "z": b""})
    repo.write({"e": None})
    (repo.path / "e").symlink_to("b")
    (repo.path / "b").chmod(0o755)
    repo.commit({"a": b"", "d.txt": b"", "d0": b"", "é": b"", "z": None})
    with Repository.open(repo.path) as first, Repository.open(repo.path) as second:
        first.revision("HEAD^")
        derived, listed = first.revision("HEAD"), second.revision("HEAD")
        assert derived.listing == listed.listing
        assert list(derived.files) == list(listed.files) == ["a", "b", "d.txt", "d/x", "d0", "é"]
        assert second.revision("HEAD^").listing == first.revision("HEAD^").listing
