import os
from pathlib import Path

from blastradius.storage.cache.store import Cache


def test_info_and_clear(repo):
    assert repo.json("cache", "info")["bytes"] == 0
    with Cache.open("digest") as cache:
        cache.save("key", bytes(300_000))
    info = repo.json("cache", "info", "--repo", repo.path)
    assert 300_000 < info["bytes"] < info["max_bytes"]
    assert info["folder"] in repo.run("cache", "info").stdout
    theirs = [Path(info["folder"], "notes.sqlite"), Path(os.environ["BLASTRADIUS_CACHE_DIR"], "notes.txt")]
    for file in theirs:
        file.write_text("mine")
    assert "0.3 MB freed" in repo.run("cache", "clear").stdout
    assert repo.json("cache", "info")["bytes"] == 0
    assert [file.read_text() for file in theirs] == ["mine", "mine"]


def test_a_shipped_cache_is_named_and_not_cleared(repo, monkeypatch):
    shipped = f"cache/store-v1/{'0' * 20}.sqlite"
    repo.commit({shipped: "canary"})
    monkeypatch.setenv("BLASTRADIUS_CACHE_DIR", "cache")
    assert "Not in use" in repo.run("cache", "info").stdout
    assert repo.run("cache", "clear").returncode == 2
    assert (repo.path / shipped).read_text() == "canary"


def test_warm_fills_the_cache_from_a_revision_or_the_working_tree(repo):
    repo.commit({"a.py": "def a(): ...\n", "notes.txt": "not Python"})
    repo.write({"b.py": "def b(): ...\n"})
    assert "Read 1 file." in repo.run("cache", "warm", "--rev", "HEAD").stdout
    assert repo.json("cache", "info")["bytes"] > 0
    assert "Read 2 files." in repo.run("cache", "warm").stdout
    assert repo.run("cache", "warm", "--rev", "unknown").returncode == 2
