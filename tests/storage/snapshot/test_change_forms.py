import pytest

from blastradius.storage.snapshot.repository import Repository
from tests.storage.snapshot.sides import refusal, sides
from tests.support import Repo


@pytest.fixture
def forked(repo):
    """Each state of the repository has its own content for `state`."""
    repo.commit({"state": b"root"}, "root")
    repo.git("branch", "other")
    repo.commit({"state": b"main"}, "on main")
    repo.git("switch", "-q", "other")
    repo.commit({"state": b"other"}, "on other")
    repo.write({"state": b"index"})
    repo.git("add", "state")
    repo.write({"state": b"working"})
    return repo


def test_each_form_compares_what_git_diff_does(forked):
    forms = {
        (None, False): (b"other", b"working"),
        ("main", False): (b"main", b"working"),
        ("main..other", False): (b"main", b"other"),
        ("main..", False): (b"main", b"other"),
        ("..main", False): (b"other", b"main"),
        ("main...other", False): (b"root", b"other"),
        ("main...", False): (b"root", b"other"),
        ("...main", False): (b"root", b"main"),
        ("main^!", False): (b"root", b"main"),
        ("main^-", False): (b"root", b"main"),
        ("main~1^!", False): (None, b"root"),
        ("main^{tree}..HEAD", False): (b"main", b"other"),
        (":/on main", False): (b"main", b"working"),
        (None, True): (b"other", b"index"),
        ("main", True): (b"main", b"index"),
    }
    for (revisions, staged), expected in forms.items():
        found = sides(forked.path, revisions, staged=staged)
        assert (found.base.get("state"), found.head["state"]) == expected, revisions
        assert (found.changed, found.said) == (["state"], "")


def test_labels_name_the_sides_and_commits_identify_them(forked):
    comparison = sides(forked.path, "main...other").comparison
    assert (comparison.base.label, comparison.head.label) == ("merge base of main and other", "other")
    assert comparison.base.commit == forked.git("rev-parse", "main^").strip()
    head = sides(forked.path).comparison.head
    assert (head.label, head.commit) == ("working tree", None)


def test_an_unborn_branch_is_compared_with_nothing(repo):
    repo.write({"staged.py": b"1", "untracked.py": b"2"})
    repo.git("add", "staged.py")
    assert sides(repo.path)[:2] == ({}, {"staged.py": b"1", "untracked.py": b"2"})
    assert sides(repo.path, staged=True)[:2] == ({}, {"staged.py": b"1"})
    assert "no commit yet" in refusal(repo.path, "HEAD^!")


def test_a_merge_is_compared_with_the_parent_that_is_named(repo):
    repo.commit({"root": b""})
    repo.git("branch", "side")
    repo.commit({"ours": b""})
    repo.git("switch", "-q", "side")
    repo.commit({"theirs": b""})
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "side", "-m", "merge")
    assert sides(repo.path, "HEAD^!").changed == ["theirs"]
    assert sides(repo.path, "HEAD^-2").changed == ["ours"]
    with Repository.open(repo.path) as repository:
        merge, ours, root = repository.commits("HEAD")
        assert (merge.subject, merge.parent, ours.parent, root.parent) == ("merge", ours.id, root.id, None)
        assert repository.commits("HEAD~2..HEAD") == [merge, ours]
        assert repository.commits("HEAD", limit=1) == [merge]


def test_an_empty_change_says_why_it_is_empty(repo):
    repo.commit({"a.py": b"1"})
    repo.commit()
    assert sides(repo.path, staged=True).said == "info: nothing is staged"
    assert "the working tree equals HEAD" in sides(repo.path).said
    assert "HEAD has no commit that main lacks" in sides(repo.path, "main...HEAD").said
    assert "are the same commit" in sides(repo.path, "main..HEAD").said
    assert "hold the same files" in sides(repo.path, "HEAD^!").said
    (repo.path / "a.py").chmod(0o755)
    assert sides(repo.path).said == "info: only file modes changed: a.py"


def test_bad_input_names_its_fix(forked):
    (forked.path / "folder").mkdir()
    cases = [
        ({"revisions": "nope...HEAD"}, "unknown revision 'nope'"),
        ({"revisions": "--output=x"}, "not a revision"),
        ({"revisions": "main..--all"}, "not a revision"),
        ({"revisions": "^main"}, "unknown revision"),
        ({"revisions": "HEAD:state"}, "name a branch"),
        ({"revisions": "main~9..main"}, "REV^!"),
        ({"revisions": "main^{tree}...HEAD"}, "is a tree"),
        ({"revisions": str(forked.path / "state")}, "--diff"),
        ({"revisions": str(forked.path / "folder")}, "--repo"),
        ({"revisions": ""}, "the revision is empty"),
        ({"revisions": "main..other", "staged": True}, "names two"),
        ({"revisions": "main", "patch": b""}, "use --base"),
        ({"staged": True, "patch": b""}, "only one"),
        ({"base": "main"}, "main...HEAD"),
    ]
    for spec, advice in cases:
        assert advice in refusal(forked.path, **spec), spec


def test_unrelated_histories_have_no_merge_base(repo):
    repo.commit({"a": b"1"})
    repo.git("switch", "-q", "--orphan", "pages")
    repo.commit({"b": b"2"})
    assert "use main..pages" in refusal(repo.path, "main...pages")


def test_a_folder_outside_any_repository_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    assert "not a git repository" in refusal(tmp_path)
    assert "not a folder" in refusal(tmp_path / "absent")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Install git" in refusal(tmp_path)


def test_a_sha256_repository_works_in_every_form(tmp_path):
    repo = Repo.create(tmp_path / "project", "--object-format=sha256")
    repo.commit({"a.py": b"1\n", "same.py": b"0\n"})
    repo.write({"a.py": b"2\n"})
    working = sides(repo.path)
    patched = sides(repo.path, patch=repo.git("diff").encode())
    repo.commit()
    committed = sides(repo.path, "HEAD^!")
    assert working[:3] == patched[:3] == committed[:3]
    assert working.comparison.head.files == patched.comparison.head.files == committed.comparison.head.files
    assert sides(repo.path, "HEAD^^!").changed == ["a.py", "same.py"]


def test_of_several_merge_bases_the_one_that_git_diff_takes_is_named(repo):
    repo.commit({"root": b""})
    repo.git("branch", "side")
    ours = repo.commit({"ours": b"1"})
    repo.git("switch", "-q", "side")
    theirs = repo.commit({"theirs": b"2"})
    repo.git("merge", "-q", ours, "-m", "merge")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", theirs, "-m", "merge back")
    found = sides(repo.path, "main...side")
    assert found.changed == repo.git("diff", "--name-only", "main...side").split()
    assert "several merge bases" in found.said
