import os

import pytest

from blastradius.model.errors import BlastradiusError
from blastradius.storage.snapshot.scratch import ScratchRepository
from tests.storage.snapshot.sides import sides

FILES = {"pkg/a.py": b"1\r\n", "gone.py": b"", ".gitignore": b"*.py\n"}


def test_commits_hold_exactly_the_given_files(tmp_path):
    scratch = ScratchRepository(tmp_path / "costs $HOME")
    scratch.commit(FILES, "base")
    scratch.commit({"pkg/a.py": b"2\n", "gone.py": None}, "-head")
    assert sides(scratch.root, "main^!")[:2] == (FILES, {"pkg/a.py": b"2\n", ".gitignore": b"*.py\n"})


def test_the_users_settings_and_variables_do_not_reach_it(tmp_path, repo, monkeypatch):
    expected = ScratchRepository(tmp_path / "plain").commit(FILES, "base")
    repo.write({"settings": "[core]\nautocrlf = true\n[commit]\ngpgsign = true\n[gpg]\nprogram = false\n"})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(repo.path / "settings"))
    monkeypatch.setenv("GIT_DIR", str(repo.path / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(repo.path / "index"))
    monkeypatch.setenv("GIT_AUTHOR_NAME", "other")
    before = dict(os.environ), sorted(repo.path.rglob("*"))
    assert ScratchRepository(tmp_path / "in a hook").commit(FILES, "base") == expected
    assert (dict(os.environ), sorted(repo.path.rglob("*"))) == before


def test_nothing_outside_a_new_folder_is_written(tmp_path, repo):
    with pytest.raises(BlastradiusError, match="not empty"):
        ScratchRepository(repo.path)
    with pytest.raises(BlastradiusError, match="outside"):
        ScratchRepository(tmp_path / "new").commit({"../a.py": b""}, "base")
