import pytest

from tests.support import run

BASE = {"tax.py": "def rate(size):\n    return size\n"}
HEAD = {"tax.py": "def rate(size_bytes):\n    return size_bytes\n"}
CALLER = "\ufefffrom tax import rate\r\ndef f():\r\n    return 'é', rate( size = 1 )  # size\r\n".encode()
FIXED = CALLER.replace(b"size =", b"size_bytes =")


@pytest.fixture
def renamed(repo):
    repo.commit({**BASE, "cart.py": CALLER})
    repo.write(HEAD)
    return repo


def test_fix_mends_the_caller_and_nothing_else(renamed):
    done = renamed.run("fix")
    assert done.returncode == 0, done.stderr
    assert "Fixed 1 finding in 1 file" in done.stdout
    assert (renamed.path / "cart.py").read_bytes() == FIXED
    assert renamed.run("analyze").returncode == 0
    assert renamed.git("status", "--porcelain") == " M cart.py\n M tax.py\n"


def test_a_dry_run_shows_the_diff_and_writes_nothing(renamed):
    done = run("fix", "--dry-run", "--repo", renamed.path)
    assert "+    return 'é', rate( size_bytes = 1 )  # size\n" in done.stdout
    assert (renamed.path / "cart.py").read_bytes() == CALLER


def test_fixing_a_range_twice_edits_once(renamed):
    renamed.commit()
    assert renamed.run("fix", "HEAD~..HEAD").returncode == 0
    again = renamed.run("fix", "HEAD~..HEAD")
    assert "the working file differs" in again.stdout
    assert (renamed.path / "cart.py").read_bytes() == FIXED


def test_what_has_no_edit_remains(repo):
    repo.commit({**BASE, "cart.py": CALLER})
    repo.write({"tax.py": "def rate(size, region):\n    return size, region\n"})
    done = repo.run("fix")
    assert done.returncode == 1
    assert "cart.py:3  error required-param-added" in done.stdout
    assert repo.run("fix", "--fail-on", "never").returncode == 0


def test_a_suppressed_finding_is_not_fixed(renamed):
    suppressed = CALLER.replace(b"# size", b"# blastradius: ignore[params-renamed]")
    renamed.write({"cart.py": suppressed})
    assert renamed.run("fix").returncode == 0
    assert (renamed.path / "cart.py").read_bytes() == suppressed


def test_two_names_of_one_import_both_move(repo):
    net, gross = (
        "def net(price):\n    return price / 1.19\n",
        "def gross(price):\n    return price * 1.19 + 1\n",
    )
    kept = "def rate():\n    return 19\n"
    repo.commit({"tax.py": net + gross + kept, "cart.py": "from tax import gross as g, net, rate\n"})
    repo.write({"tax.py": kept, "prices.py": net + gross})
    assert repo.run("fix").returncode == 0
    assert sorted((repo.path / "cart.py").read_text().splitlines()) == [
        "from prices import gross as g",
        "from prices import net",
        "from tax import rate",
    ]


def test_a_branch_that_is_not_checked_out_is_not_fixed_here(renamed):
    renamed.git("checkout", "-qb", "feature")
    renamed.commit()
    renamed.git("checkout", "-q", "main")
    done = renamed.run("fix", "main...feature")
    assert done.returncode == 1
    assert "first check out feature" in done.stdout
    assert renamed.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("present", "expected"),
    [
        (BASE, CALLER),
        ({"tax.py": "def rate(length):\n    return length\n"}, CALLER),
        ({"tax.py": "def rate(size_bytes=0, size=0):\n    return size_bytes\n"}, CALLER),
        ({"cart.py": (OTHER := CALLER.replace(b"tax", b"old")), "old.py": BASE["tax.py"]}, OTHER),
        ({"tax.py": "import os\n" + HEAD["tax.py"]}, FIXED),
    ],
    ids=["undone", "renamed again", "both names", "another callee", "unrelated edit"],
)
def test_a_staged_change_is_fixed_only_while_the_working_tree_holds_it(renamed, present, expected):
    renamed.git("add", ".")
    renamed.write(present)
    done = renamed.run("fix", "--staged")
    assert (renamed.path / "cart.py").read_bytes() == expected
    assert ("unstaged edits" in done.stdout) == (expected != FIXED)


def test_a_patch_is_fixed_only_once_it_is_applied(renamed):
    patch = renamed.git("diff")
    renamed.write(BASE)
    assert "git apply" in renamed.run("fix", "--diff", "-", stdin=patch).stdout
    assert (renamed.path / "cart.py").read_bytes() == CALLER
    renamed.write(HEAD)
    assert renamed.run("fix", "--diff", "-", stdin=patch).returncode == 0
    assert (renamed.path / "cart.py").read_bytes() == FIXED
