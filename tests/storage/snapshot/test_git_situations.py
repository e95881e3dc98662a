import os
import re
import shlex

import pytest

from blastradius.storage.snapshot.repository import Repository
from blastradius.storage.snapshot.selection import ChangeSpec, compare
from tests.storage.snapshot.sides import git_bytes, refusal, sides
from tests.support import Repo


@pytest.fixture
def origin(repo):
    repo.commit({"app/a.py": b"1\n", "lib/b.py": b"1\n"})
    repo.git("branch", "release")
    repo.commit({"app/a.py": b"2\n"})
    repo.commit({"app/a.py": b"3\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    return repo


def clone(origin, *options):
    copy = Repo(origin.path.parent / "clone")
    origin.git("clone", "-q", *options, origin.path.as_uri(), copy.path)
    return copy


def follow_advice(repo, message):
    repo.git(*shlex.split(re.search(r"`git (fetch[^`]*)`", message)[1]))


def test_a_folder_in_the_repository_gives_paths_from_the_top(origin):
    origin.write({"app/new.py": b"", "lib/b.py": b"2\n"})
    with Repository.open(origin.path / "app") as repository:
        assert (repository.root, repository.prefix) == (origin.path.resolve(), "app/")
    assert sides(origin.path / "app").changed == ["app/new.py", "lib/b.py"]


def test_a_linked_worktree_is_read_where_the_user_stands(origin, tmp_path):
    origin.git("worktree", "add", "-q", tmp_path / "linked", "release")
    (tmp_path / "linked/lib/b.py").write_bytes(b"linked\n")
    found = sides(tmp_path / "linked")
    assert (found.changed, found.head) == (["lib/b.py"], {"app/a.py": b"1\n", "lib/b.py": b"linked\n"})


def test_a_bare_repository_serves_ranges_only(origin):
    bare = clone(origin, "--bare")
    assert sides(bare.path, "release...main").changed == ["app/a.py"]
    assert sides(origin.path / ".git", "release...main").changed == ["app/a.py"]
    assert "no working tree" in refusal(bare.path)
    assert "no index" in refusal(bare.path, staged=True)


def test_a_shallow_clone_is_never_given_another_base(origin):
    shallow = clone(origin, "--depth=1", "--no-single-branch")
    messages = [
        refusal(shallow.path, change) for change in ("origin/release...HEAD", "HEAD^..HEAD", "HEAD^!")
    ]
    assert all("git fetch --unshallow" in message for message in messages)
    with Repository.open(shallow.path) as repository:
        assert repository.commits("HEAD")[0].parent == origin.git("rev-parse", "HEAD^").strip()
    follow_advice(shallow, messages[0])
    assert sides(shallow.path, "origin/release...HEAD").base["app/a.py"] == b"1\n"


@pytest.mark.parametrize("name", ["release", "origin/release"])
def test_the_fetch_named_for_a_missing_branch_brings_it(origin, name):
    narrow = clone(origin, "--single-branch")
    follow_advice(narrow, refusal(narrow.path, f"{name}...HEAD"))
    assert sides(narrow.path, f"{name}...HEAD").changed == ["app/a.py"]


def test_a_branch_that_only_the_remote_has_is_pointed_out(origin):
    assert "Use origin/release" in refusal(clone(origin).path, "release...HEAD")


@pytest.mark.parametrize("left_out", ["blob:none", "tree:0"])
def test_a_partial_clone_is_not_fetched_into(origin, left_out, monkeypatch):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    partial = clone(origin, f"--filter={left_out}")
    packs = sorted((partial.path / ".git/objects/pack").iterdir())
    assert sides(partial.path).changed == []
    message = refusal(partial.path, "HEAD^!")
    assert "partial clone" in message
    assert sorted((partial.path / ".git/objects/pack").iterdir()) == packs
    follow_advice(partial, message)
    assert sides(partial.path, "HEAD^!").base["app/a.py"] == b"2\n"


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_checkout_deletes_nothing(origin, index):
    origin.git("sparse-checkout", "set", "--cone", index, "app")
    origin.write({"app/a.py": b"edited\n"})
    assert not (origin.path / "lib").exists()
    assert sides(origin.path).head == {"app/a.py": b"edited\n", "lib/b.py": b"1\n"}
    assert sides(origin.path, staged=True).changed == []


def test_a_sparse_partial_clone_is_compared_without_its_missing_files(origin):
    origin.commit({"lib/.gitignore": b"*.log\n", "lib/.gitattributes": b"* text\n"})
    narrow = clone(origin, "--filter=blob:none", "--sparse")
    narrow.git("sparse-checkout", "set", "app")
    narrow.write({"app/a.py": b"edited\r\n"})
    with Repository.open(narrow.path) as repository:
        assert compare(repository, ChangeSpec()).changed_paths() == ["app/a.py"]
    follow_advice(narrow, refusal(narrow.path))
    assert sides(narrow.path).head["lib/b.py"] == b"1\n"


def test_a_merge_in_progress_shows_its_conflicts(origin):
    origin.git("switch", "-q", "release")
    origin.commit({"app/a.py": b"theirs\n", "lib/b.py": b"merged\n"})
    origin.git("switch", "-q", "main")
    origin.git("merge", "release", check=False)
    working, staged = sides(origin.path), sides(origin.path, staged=True)
    assert working.changed == ["app/a.py", "lib/b.py"]
    assert b"<<<<<<<" in working.head["app/a.py"]
    assert staged.head == {"app/a.py": b"3\n", "lib/b.py": b"merged\n"}
    assert [skipped.path for skipped in staged.comparison.skipped] == ["app/a.py"]


def test_changed_submodules_and_symlinks_are_said_aloud(origin, tmp_path):
    project = Repo.create(tmp_path / "outer")
    project.commit({"run.sh": b""})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", origin.path, "vendor")
    project.git("config", "-f", ".gitmodules", "submodule.vendor.ignore", "all")
    (project.path / "run.sh").chmod(0o755)
    (project.path / "link.py").symlink_to("run.sh")
    working = sides(project.path)
    project.commit()
    for found in (working, sides(project.path, "HEAD^!")):
        assert "blind-spot: changed submodules are not analyzed: vendor" in found.said
        assert "blind-spot: changed symlinks are not followed: link.py" in found.said
        assert found.changed == [".gitmodules"]
    with Repository.open(project.path) as repository:
        for snapshot in (repository.revision("HEAD"), repository.working_tree(), repository.index()):
            assert (snapshot.executables, snapshot.read_link("link.py")) == ({"run.sh"}, "run.sh")
    assert "inside submodules" in sides(project.path).said
    Repo(project.path / "vendor").git("checkout", "-q", "HEAD^")
    assert "submodules are not analyzed: vendor" in sides(project.path).said


def test_odd_names_are_the_same_in_every_form(repo):
    names = [
        "a b.py",
        "größe/ü.py",
        'q"uote.py',
        "tab\there.py",
        "new\nline.py",
        "-dash.py",
        ":colon",
        "b\\s",
    ]
    repo.commit({"first": b""})
    repo.write(dict.fromkeys([*names, os.fsdecode(b"latin\xe9.py")], b"x\n"))
    working = sides(repo.path)
    repo.commit()
    assert working.changed == sorted([*names, "latin\\xe9.py"])
    assert working.head == sides(repo.path, "HEAD^!").head == sides(repo.path, "HEAD..HEAD").head
    assert working.head == sides(repo.path, patch=git_bytes(repo, "show"), base="HEAD^").head


def test_a_hook_reads_the_index_that_is_being_committed(origin, tmp_path, monkeypatch):
    other = Repo.create(tmp_path / "other")
    other.commit({"c.py": b""})
    origin.write({"lib/b.py": b"2\n"})
    monkeypatch.chdir(origin.path)
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/next-index")
    origin.git("add", "-A")
    assert sides(origin.path / "app", staged=True).changed == ["lib/b.py"]
    assert sides(other.path, staged=True).changed == []
    monkeypatch.setenv("GIT_DIR", ".git")
    assert sides(origin.path / "app", staged=True).changed == ["lib/b.py"]
    assert sides(origin.path / "app").changed == ["lib/b.py"]
    assert sides(other.path, staged=True).head == {"c.py": b""}


def test_a_repository_that_only_variables_name_is_found(origin, tmp_path, monkeypatch):
    (origin.path / ".git").rename(tmp_path / "elsewhere")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    monkeypatch.setenv("GIT_WORK_TREE", str(origin.path))
    assert sides(origin.path / "lib", "release").changed == ["app/a.py"]


def test_another_users_repository_is_refused_as_git_refuses_it(origin, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert "git config --global --add safe.directory" in refusal(origin.path)


def test_a_lost_blob_is_named(origin):
    blob = origin.git("rev-parse", "HEAD^:app/a.py").strip()
    (origin.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert "cannot read app/a.py" in refusal(origin.path, "HEAD^!")


def test_a_missing_blob_is_listed_unless_the_change_needs_it(repo):
    files = {"tax.py": "def rate(): ...\n", "cart.py": "import tax, other\ntax.rate()\n"}
    repo.commit({**files, "other.py": "import tax\ntax.rate()\n"})
    repo.commit({"tax.py": "def rate(kind): ...\n"})

    def stored(name):
        blob = repo.git("rev-parse", name).strip()
        return repo.path / ".git/objects" / blob[:2] / blob[2:]

    stored("HEAD:other.py").rename(aside := repo.path / ".git/aside")
    report = repo.json("analyze", "HEAD^!")
    assert [found["path"] for found in report["findings"]] == ["cart.py"]
    assert [skipped["path"] for skipped in report["skipped"]] == ["other.py"]

    aside.rename(stored("HEAD:other.py"))  # the cache must not remember the gap
    assert [found["path"] for found in repo.json("analyze", "HEAD^!")["findings"]] == ["cart.py", "other.py"]

    stored("HEAD^:tax.py").unlink()
    done = repo.run("analyze", "HEAD^!", "--no-cache")
    assert done.returncode == 2 and "cannot read tax.py" in done.stderr
