"""`--merge` must come to the files that `git merge` comes to, and leave the repository as it was."""

import pytest

from blastradius.storage.snapshot.repository import Repository
from blastradius.storage.snapshot.selection import ChangeSpec, compare

LONG = "".join(f"value_{number} = {number}\n" for number in range(12))
TOP, BOTTOM = f"top = 0\n{LONG}", f"{LONG}bottom = 0\n"
START = {"a.py": LONG, "other.py": "other = 1\n", "image": b"\0start"}


def diverge(repo, start, target, branch):
    first = repo.commit(start)
    repo.commit(target)
    repo.git("checkout", "-q", "-b", "feature", first)
    return repo.commit(branch)


@pytest.mark.parametrize(
    ("one", "other", "conflicts"),
    [
        ({"new.py": "new = 1\n", "other.py": None}, {"a.py": TOP}, False),
        ({"a.py": BOTTOM}, {"a.py": TOP}, False),
        ({"a.py": TOP, "other.py": None}, {"a.py": TOP, "other.py": None, "b.py": ""}, False),
        ({"a.py": None, "b.py": BOTTOM}, {"a.py": TOP}, False),
        ({"a.py": None, "b.py": BOTTOM}, {"a.py": None, "b.py": TOP}, False),
        ({"a.py": f"first = 1\n{LONG}"}, {"a.py": TOP}, True),
        ({"a.py": None}, {"a.py": TOP}, True),
        ({"a.py": None}, {"a.py": None, "b.py": LONG}, True),
        ({"a.py": None, "c.py": LONG}, {"a.py": None, "b.py": LONG}, True),
        ({"b.py": "b = 1\n"}, {"a.py": None, "b.py": LONG}, True),
        ({"image": b"\0one"}, {"image": b"\0other"}, True),
    ],
)
@pytest.mark.parametrize("swapped", [False, True])
def test_the_merge_is_gits(repo, one, other, conflicts, swapped):
    diverge(repo, START, *((other, one) if swapped else (one, other)))
    with Repository.open(repo.path) as repository:
        merged = compare(repository, ChangeSpec("main...feature", merge=True))
        plain = compare(repository, ChangeSpec("main...feature"))
        assert ("CONFLICT" in repo.git("merge", "--no-edit", "main", check=False)) == conflicts
        expected = (plain.base, plain.head) if conflicts else map(repository.revision, ("main", "HEAD"))
        assert [merged.base.files, merged.head.files] == [side.files for side in expected]
    assert merged.notices[0].kind == ("blind-spot" if conflicts else "info")


def test_nothing_is_written_and_no_merge_driver_runs(repo, tmp_path):
    diverge(repo, {**START, ".gitattributes": "* merge=own\n"}, {"a.py": TOP}, {"a.py": BOTTOM})
    repo.git("config", "merge.own.driver", f"touch '{tmp_path}/ran'")

    def files():
        return {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}

    before = files()
    assert repo.json("analyze", "main...HEAD", "--merge")["changed_files"] == ["a.py"]
    assert files() == before


def test_a_new_call_meets_the_targets_new_signature(repo):
    start, target = ({"tax.py": f"def rate({names}):\n    return 1\n"} for names in ("kind", "kind, region"))
    diverge(repo, start, target, {"cart.py": "import tax\n\ntax.rate('book')\n"})
    assert repo.run("analyze", "main...HEAD").returncode == 0
    (finding,) = repo.json("analyze", "main...HEAD", "--merge")["findings"]
    assert (finding["level"], finding["path"], finding["line"]) == ("error", "cart.py", 3)


@pytest.mark.parametrize("change", [[], ["main..HEAD"], ["--staged"]])
def test_a_merge_needs_two_branches(repo, change):
    done = repo.run("analyze", "--merge", *change)
    assert (done.returncode, "main...HEAD" in done.stderr) == (2, True)
