"""A public name is a promise to every later release. Lines are added to names.txt, and never removed."""

from pathlib import Path

import pytest

from tests.released.surface import public_names

PROMISED = set(Path(__file__).with_name("names.txt").read_text(encoding="utf-8").splitlines())


@pytest.fixture(scope="module")
def offered():
    return public_names()


def test_no_public_name_is_gone(offered):
    assert sorted(PROMISED - offered) == []


def test_nothing_becomes_public_by_accident(offered):
    assert sorted(offered - PROMISED) == [], "if these are meant for good, add them to names.txt"


def test_the_smaller_json_results_keep_their_fields(repo):
    repo.commit({"a.py": "def f():\n    f()\n", "b.py": "def ("})
    graph = repo.json("graph")
    assert graph["nodes"][0].keys() >= {"id", "kind", "path", "line"}
    assert graph["edges"][0].keys() >= {"caller", "callee", "line", "kind", "confidence"}
    assert graph["skipped"][0].keys() >= {"path", "reason"}
    assert repo.json("cache", "info").keys() >= {"folder", "bytes", "max_bytes", "enabled"}
    assert repo.json("catalog", "list")["patterns"][0].keys() >= {"id", "title", "change_type", "level"}
    assert repo.json("demo", "--list")["samples"][0].keys() >= {"name", "title", "requires"}
