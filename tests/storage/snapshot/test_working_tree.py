import os
import tracemalloc

import pytest

from blastradius.model.errors import BlastradiusError
from blastradius.model.limits import MAX_FILE_BYTES
from blastradius.storage.snapshot.repository import Repository
from tests.storage.snapshot.sides import contents, sides
from tests.support import Repo


def touch_all(repo):
    for file in repo.path.glob("[!.]*"):
        os.utime(file, (1, 1))


def test_edits_deletions_and_new_files_are_seen(repo):
    repo.commit({".gitignore": b"*.log\n", "edited": b"1", "gone": b"2", "unstaged": b"3", "folder": b"4"})
    repo.git("rm", "-q", "--cached", "unstaged")
    repo.write(
        {"edited": b"one", "gone": None, "new/x.py": b"5", "x.log": b"", "intended": b"6", "folder": None}
    )
    repo.write({"folder/file": b"7", "__pycache__/x.pyc": b""})
    repo.git("add", "--intent-to-add", "intended")
    found = sides(repo.path)
    assert found.changed == ["edited", "folder", "folder/file", "gone", "intended", "new/x.py"]
    assert [found.head.get(path) for path in found.changed] == [b"one", None, b"7", None, b"6", b"5"]
    assert sides(repo.path, staged=True).changed == ["unstaged"]


def test_a_touched_file_is_not_a_changed_one(repo):
    repo.commit({"a.py": b"1"})
    touch_all(repo)
    assert sides(repo.path).changed == []


def test_an_edit_that_keeps_size_and_time_is_seen(repo):
    repo.git("config", "core.trustctime", "false")
    repo.write({"a.py": b"1"})
    touch_all(repo)
    repo.commit()
    repo.write({"a.py": b"2"})
    touch_all(repo)
    os.utime(repo.path / ".git/index", (1, 1))
    assert sides(repo.path).head == {"a.py": b"2"}


def test_each_look_sees_the_newest_state_and_keeps_its_own(repo):
    repo.commit({"a.py": b"1"})
    with Repository.open(repo.path) as repository:
        looks = [repository.working_tree()]
        repo.write({"a.py": b"2"})
        looks.append(repository.working_tree())
        repo.commit({"a.py": b"3"})
        repo.git("gc", "-q")
        looks.append(repository.working_tree())
        assert [contents(look) for look in looks] == [{"a.py": text} for text in (b"1", b"2", b"3")]


@pytest.mark.parametrize("rule", ["autocrlf", "* text=auto", "*.py eol=crlf"])
def test_a_crlf_checkout_reads_as_git_would_commit_it(repo, rule):
    repo.commit({"same.py": b"a\nb\n", "edited.py": b"a\n", "crlf.txt": b"kept\r\n"})
    if rule == "autocrlf":
        repo.git("config", "core.autocrlf", "true")
    else:
        repo.write({".git/info/attributes": rule})
    repo.write({"same.py": b"a\r\nb\r\n", "edited.py": b"a\r\nc\r\n"})
    touch_all(repo)
    found = sides(repo.path)
    assert (found.changed, found.head["edited.py"]) == (["edited.py"], b"a\nc\n")


def test_line_endings_count_where_git_converts_none(repo):
    repo.commit({"a.csv": b"a\n"})
    repo.write({"a.csv": b"a\r\n"})
    assert sides(repo.path).head == {"a.csv": b"a\r\n"}
    repo.git("config", "core.autocrlf", "true")
    repo.write({".git/info/attributes": "*.csv -text"})
    assert sides(repo.path).head == {"a.csv": b"a\r\n"}


def test_a_huge_new_file_is_listed_without_being_read(repo):
    repo.commit({"a.py": b""})
    with open(repo.path / "huge.py", "wb") as file:
        file.truncate(2**36)  # sparse: it takes no room, but hashing it would take minutes
    with Repository.open(repo.path) as repository:
        assert len(repository.working_tree().read("huge.py")) == MAX_FILE_BYTES + 1


def test_a_file_over_the_limit_is_loaded_whole_only_on_request(repo):
    size = 4 * MAX_FILE_BYTES
    repo.commit({"big": bytes(size), "next": b"after"})
    touch_all(repo)
    with Repository.open(repo.path) as repository:
        committed = repository.revision("HEAD")
        tracemalloc.start()
        working = repository.working_tree()
        lengths = list(map(len, committed.read_many(["big", "next"])))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert (lengths, working.files) == ([MAX_FILE_BYTES + 1, 5], committed.files)
        assert peak < 2 * MAX_FILE_BYTES
        assert len(committed.overlaid({"next": None}, "patched").read("big", whole=True)) == size


def test_a_file_that_is_read_late_must_still_match_its_id(repo, monkeypatch):
    monkeypatch.setattr("blastradius.storage.snapshot.worktree._KEPT_BYTES", 0)
    repo.write({"a.py": b"1"})
    with Repository.open(repo.path) as repository:
        snapshot = repository.working_tree()
        assert snapshot.read("a.py") == b"1"
        repo.write({"a.py": b"2"})
        with pytest.raises(BlastradiusError, match="changed while"):
            snapshot.read("a.py")


def test_environments_and_nested_repositories_are_left_out_aloud(repo):
    repo.commit({"a.py": b""})
    repo.write({"env/pyvenv.cfg": b"", "env/lib/site.py": b"", "envoy.py": b""})
    Repo.create(repo.path / "nested").commit({"b.py": b""})
    found = sides(repo.path)
    assert found.changed == ["envoy.py"]
    assert "virtual environments are left out: env/" in found.said
    assert "git repositories are left out: nested/" in found.said


def test_a_pipe_in_place_of_a_file_is_not_waited_on(repo):
    repo.commit({"a.py": b"1"})
    repo.write({"a.py": None})
    os.mkfifo(repo.path / "a.py")
    assert sides(repo.path).head == {}


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read every file")
def test_an_unreadable_file_is_skipped_and_not_deleted(repo):
    repo.commit({"a.py": b"1"})
    repo.write({"a.py": b"22"})
    (repo.path / "a.py").chmod(0)
    found = sides(repo.path)
    assert (found.changed, [skipped.path for skipped in found.comparison.skipped]) == ([], ["a.py"])
