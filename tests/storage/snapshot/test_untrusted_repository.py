"""Each canary only creates a file. Plain git is shown to set it off, so that silence proves something."""

import os

import pytest

from blastradius.storage.snapshot.repository import Repository
from tests.storage.snapshot.sides import git_bytes, refusal, sides
from tests.support import Repo

CANARIES = {
    "filter.canary.clean": "* filter=canary",
    "filter.a=b.clean": "* filter=a=b",
    "filter.canary.process": "* filter=canary",
    "diff.canary.textconv": "* diff=canary",
    "diff.canary.command": "* diff=canary",
    "diff.external": "",
    "core.fsmonitor": "",
}


@pytest.fixture
def canary(tmp_path):
    script = tmp_path / "hooks/post-index-change"
    script.parent.mkdir()
    script.write_text(f"#!/bin/sh\ntouch '{tmp_path}/sang'\nexit 1\n")
    script.chmod(0o755)
    return script


def prepare(repo):
    """One file is edited, one touched, and one as young as the index, so git must compare its content."""
    repo.commit({"edited.py": b"1\n", "touched.py": b"1\n", "racy.py": b"1\n"})
    repo.commit({"edited.py": b"2\n"})
    repo.write({"edited.py": b"three\n"})
    os.utime(repo.path / "touched.py", (1, 1))
    os.utime(repo.path / ".git/index", (2, 2))


def analyze_in_every_form(repo):
    assert sides(repo.path).changed == sides(repo.path, "HEAD^!").changed == ["edited.py"]
    assert sides(repo.path, "HEAD^", staged=True).changed == ["edited.py"]
    assert sides(repo.path, patch=b"--- racy.py\n+++ racy.py\n@@ -1 +1 @@\n-1\n+2\n").changed == ["racy.py"]


def state(folder):
    return {
        file: (file.stat().st_mtime_ns, file.read_bytes()) for file in folder.rglob("*") if file.is_file()
    }


@pytest.mark.parametrize("setting", CANARIES)
def test_no_configured_program_runs(repo, canary, tmp_path, setting):
    prepare(repo)
    repo.write({".git/info/attributes": CANARIES[setting]})
    repo.git("config", setting, canary)
    repo.git("config", "filter.canary.required", "true")
    analyze_in_every_form(repo)
    assert not (tmp_path / "sang").exists()
    repo.git("diff", "HEAD", check=False)
    assert (tmp_path / "sang").exists()


def test_no_hook_runs_and_nothing_is_written(repo, canary, tmp_path):
    prepare(repo)
    repo.git("config", "core.hooksPath", canary.parent)
    before = state(tmp_path)
    analyze_in_every_form(repo)
    assert state(tmp_path) == before
    repo.git("add", "-A")
    assert (tmp_path / "sang").exists()


def test_no_program_of_a_submodule_runs(repo, canary, tmp_path):
    inner = Repo.create(repo.path / "inner")
    inner.commit({"a.py": b""})
    repo.commit()
    inner.git("config", "core.fsmonitor", canary)
    assert sides(repo.path).changed == []
    assert not (tmp_path / "sang").exists()
    repo.git("status")
    assert (tmp_path / "sang").exists()


def test_no_symlink_is_followed(repo, tmp_path):
    outside = Repo(tmp_path / "outside")
    outside.write({"a.py": b"canary"})
    repo.commit({"pkg/a.py": b"", "was_file.py": b"", "real.py": b"real"})
    repo.write({"pkg/a.py": None, "was_file.py": None})
    (repo.path / "pkg").rmdir()
    (repo.path / "pkg").symlink_to(outside.path)
    for name in ("was_file.py", "new.py"):
        (repo.path / name).symlink_to(outside.path / "a.py")
    found = sides(repo.path)
    assert found.head == {"real.py": b"real"}
    assert "symlinks are not followed: new.py, pkg, was_file.py" in found.said
    with Repository.open(repo.path) as repository:
        unreachable = [
            "new.py",
            "pkg/a.py",
            "../outside/a.py",
            str(outside.path / "a.py"),
            ".git/HEAD",
            "no",
            "",
        ]
        assert [repository.read_working_file(path) for path in unreachable] == [None] * 7
        assert repository.read_working_file("real.py") == b"real"


def test_a_crafted_tree_lists_no_path_that_leads_outside(repo):
    repo.commit({"a.py": b"1"})
    inner = repo.git("rev-parse", "HEAD^{tree}").strip()
    for name in ("..", ".GIT"):
        entries = f"040000 tree {inner}\t{name}\n040000 tree {inner}\tfine\n"
        tree = git_bytes(repo, "mktree", stdin=entries.encode()).decode().strip()
        assert list(sides(repo.path, f"HEAD..{tree}").head) == ["fine/a.py"]
        assert list(sides(repo.path, f"{tree}..HEAD").base) == ["fine/a.py"]


def test_a_repository_cannot_name_another_folder_as_its_work_tree(repo, tmp_path):
    Repo(tmp_path / "outside").write({"a.py": b"canary"})
    repo.git("config", "core.worktree", tmp_path / "outside")
    assert "no working tree" in refusal(repo.path)


def test_git_files_that_a_repository_ships_cannot_make_its_parent_a_work_tree(repo, tmp_path):
    shipped = Repo.create(repo.path / "shipped", "--bare")
    Repo(tmp_path).write({"private.py": b"canary"})
    shipped.git("config", "core.bare", "false")
    shipped.git("config", "core.worktree", tmp_path)
    assert "no working tree" in refusal(shipped.path)
