import gzip
import random

import pytest

from blastradius.model.limits import MAX_PATCH_BYTES
from tests.storage.snapshot.sides import git_bytes, refusal, sides

HEADER = b"--- a/a.py\n+++ b/a.py\n"
NOISE = random.Random(0).randbytes(3000)


def listings(found):
    return found.comparison.base.listing, found.comparison.head.listing


def test_copies_modes_links_and_binary_files(repo):
    long = b"".join(b"%d\n" % number for number in range(30))
    repo.commit(
        {"a.py": long, "run me": b"x", "logo": b"\0" + NOISE, "link": b"text\n", "old": b"\0", "void": b""}
    )
    repo.write({"link": None, "void": None})
    (repo.path / "link").symlink_to("a.py")
    (repo.path / "run me").chmod(0o755)
    repo.commit(
        {"a.py": long + b"more\n", "z.py": long, "logo": b"\0" + NOISE + b"!", "new": b"\0\1", "old": None}
    )
    repo.commit({"empty file.py": b""})
    patch = git_bytes(repo, "diff", "--binary", "-C", "HEAD~2")
    assert all(word in patch for word in (b"copy from", b"delta ", b"literal ", b"new mode"))
    expected = listings(sides(repo.path, "HEAD~2..HEAD"))
    assert listings(sides(repo.path, patch=patch, base="HEAD~2")) == expected
    assert listings(sides(repo.path, patch=patch)) == expected


def test_content_that_the_patch_leaves_out_is_said_aloud(repo):
    repo.commit({"logo": b"\0a"})
    repo.commit({"logo": b"\0b"})
    patch = git_bytes(repo, "show") + b"Only in new: extra.py\n"
    for base in ("HEAD^", "HEAD"):
        found = sides(repo.path, patch=patch, base=base)
        assert found.changed == ["logo"]
        assert "blind-spot: the patch does not hold the content of logo" in found.said
        assert "Only in new: extra.py" in found.said
        assert ("in reverse" in found.said) == (base == "HEAD")


def test_a_submodule_in_a_patch_is_said_aloud(repo):
    for digit in "12":
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},vendor")
        repo.git("commit", "-m", "move")
    found = sides(repo.path, patch=git_bytes(repo, "show"), base="HEAD^")
    assert (found.head, found.said) == ({}, "blind-spot: changed submodules are not analyzed: vendor")


def test_hunks_apply_at_the_nearest_offset(repo):
    repo.commit({"a.py": b"a\nb\n" + b"-\n" * 9 + b"a\nb\n-\nc\nd\n"})
    patch = HEADER + b"@@ -9,2 +9,3 @@\n a\n+new\n b\n@@ -20,2 +21 @@\n-c\n d\n"
    assert sides(repo.path, patch=patch).head["a.py"] == b"a\nb\n" + b"-\n" * 9 + b"a\nnew\nb\n-\nd\n"


@pytest.mark.parametrize(
    ("before", "hunk", "after"),
    [
        (b"a\n", b"@@ -1 +1,2 @@\n a\n+b\n", b"a\nb\n"),
        (b"b\n", b"@@ -1 +1,2 @@\n+a\n b\n", b"a\nb\n"),
        (b"a\nc\n", b"@@ -1,0 +2 @@\n+b\n", b"a\nb\nc\n"),
        (b"a\nb\n", b"@@ -1,2 +1 @@\n a\n-b\n", b"a\n"),
        (b"a", b"@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n", b"a\n"),
        (b"a\r\nb\r\n", b"@@ -1,2 +1,2 @@\n a\n-b\n+c\n", b"a\r\nc\r\n"),
        (b"a\nb\n", b"@@ -1,2 +1,2 @@\n a\r\n-b\r\n+c\r\n", b"a\nc\n"),
        (b"a\r\nb\n", b"@@ -1,2 +1,2 @@\n a\r\n-b\n+c\r\n", b"a\r\nc\r\n"),
        (b"\xe9\x0c\n", b"@@ -1 +1,2 @@\n \xe9\x0c\n+\x1b[0m\r1\n", b"\xe9\x0c\n\x1b[0m\r1\n"),
        (b"a\n\n\n", b"@@ -1,3 +1,3 @@\n-a\n+b", b"b\n\n\n"),
    ],
)
def test_a_bare_hunk_is_read_in_the_right_direction(repo, before, hunk, after):
    for content in (before, after):
        repo.commit({"a.py": content})
        assert sides(repo.path, patch=HEADER + hunk)[:2] == ({"a.py": before}, {"a.py": after})


def test_a_new_file_goes_where_its_name_says(repo):
    repo.commit({"setup.py": b"", "service/pkg/a.py": b"", "docs/index.md": b""})
    cases = [
        ("", "b/docs/setup.py", "docs/setup.py"),
        ("", "docs/setup.py", "docs/setup.py"),
        ("service", "b/pkg/b.py", "service/pkg/b.py"),
        ("service", "b/service/pkg/b.py", "service/pkg/b.py"),
    ]
    for folder, name, path in cases:
        patch = f"--- /dev/null\n+++ {name}\n@@ -0,0 +1 @@\n+x\n".encode()
        assert sides(repo.path / folder, patch=patch).changed == [path]


def test_a_patch_that_cannot_be_trusted_is_refused(repo):
    repo.commit({"a.py": b"a\nb\nc\n", "b.py": b"a\nb\nc\n"})
    good = HEADER + b"@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n"
    git_header = b"diff --git a/a.py b/a.py\nindex 1111111..2222222 100644\n"
    cases = {
        b"\n": "the patch is empty",
        b"<html>Sign in</html>": "no patch",
        b"@@ -1 +1 @@\n-a\n+b\n": "no patch",
        gzip.compress(good): "uncompressed",
        good.replace(b" a\n", b" z\n"): "a.py lacks the lines that the hunk at line 3",
        good.replace(b"a.py", b"other/a.py"): "other/a.py, which is not there",
        good + b"--- a/b.py\n+++ b/b.py\n@@ -1,2 +1,2 @@\n a\n-old\n+b\n": "--base REV",
        good.removesuffix(b"+B\n c\n"): "line counts",
        good.removesuffix(b" c\n"): "does not apply",
        good + b"+more\n": "line 8 of the patch is a changed line beyond",
        good + b"\n d\n-e\n": "line 10 of the patch is a changed line beyond",
        good + b"...\n@@ -9 +9 @@\n-x\n+y\n": "belongs to no file",
        HEADER + b"@@\n-a\n+b\n": "not a hunk header",
        git_header: "missing",
        git_header + b"GIT binary patch\nliteral 5\nzzzz\n\n": "damaged",
        good.replace(b"a.py", b"a/" * 3000): "file name of more than",
        b"diff --cc a.py\n": "combined diff",
        b"--- /dev/null\n+++ b/a.py\n@@ -0,0 +1 @@\n+x\n": "already there",
        b"--- a/a.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n": "holds more",
        bytes(MAX_PATCH_BYTES + 1): "larger than 128 MiB",
        b"\n" * 2_000_001: "2,000,000 lines",
    }
    for patch, advice in cases.items():
        assert advice in refusal(repo.path, patch=patch), patch[:200]


def test_a_short_patch_cannot_ask_for_endless_work(repo, monkeypatch):
    monkeypatch.setattr("blastradius.storage.patches.limits.MAX_PATCHED_BYTES", 2**20)
    repo.commit({"a.py": b"".join(b"%d\n" % number for number in range(20_000))})
    copies = (b"diff --git a/a.py b/%d\ncopy from a.py\ncopy to %d\n" % (n, n) for n in range(100))
    searches = (b"@@ -1 +1 @@\n-%d\n+x\n" % number for number in range(0, 2000, 2))
    for patch in (b"".join(copies), HEADER + b"".join(searches)):
        assert "more than 1 MiB of files" in refusal(repo.path, patch=patch)


def test_a_path_that_leads_outside_is_refused(repo):
    (repo.path / "link").symlink_to("..")
    repo.commit({"a.py": b"a\n"})
    for name in (
        "../a.py",
        "b/../a.py",
        "b/x/../../a.py",
        "/tmp/a.py",
        "b/.git/hooks/x",
        '"b/\\056\\056/a.py"',
    ):
        for hunk in (
            "--- /dev/null\n+++ {0}\n@@ -0,0 +1 @@\n+x\n",
            "--- {0}\n+++ {0}\n@@ -1 +1 @@\n-a\n+b\n",
        ):
            assert "outside" in refusal(repo.path, patch=hunk.format(name).encode()), name
    assert "outside" in refusal(repo.path, patch=b"--- \n+++ \n@@ -0,0 +1 @@\n+x\n")
    assert "outside" in refusal(repo.path, patch=b"--- a\\a.py\n+++ b\\..\\a.py\n@@ -1 +1 @@\n-a\n+b\n")
    rename = b"diff --git a/a.py b/../a.py\nrename from a.py\nrename to ../a.py\n"
    assert "outside" in refusal(repo.path, patch=rename)
    through_link = b"--- /dev/null\n+++ b/link/a.py\n@@ -0,0 +1 @@\n+x\n"
    assert "inside the symlink link" in refusal(repo.path, patch=through_link)
