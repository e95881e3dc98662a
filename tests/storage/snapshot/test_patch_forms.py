"""Every way of making or carrying a patch gives the same two sides as the commits that it came from."""

import base64
import html
import quopri
import re
import shutil
import subprocess

import pytest

from tests.storage.snapshot.sides import git_bytes, refusal, sides
from tests.support import Repo

LONG = "".join(f"line {number}\n" for number in range(40)).encode()
BASE = {
    "shop/cart.py": "def größe():\n\n    return 1\n\n\n-- comment\nend = 1\n\n".encode(),
    "shop/old name.py": LONG,
    "shop/unended.py": b"x = 1",
    "shop/gone.py": b"gone = 1\n",
}
FIRST = {
    "shop/cart.py": "def größe():\n\n    return 2\n\n\n++ comment\nend = 1\n\n".encode(),
    "shop/gone.py": None,
}
SECOND = {
    "shop/cart.py": "def größe(ü):\n\n    return 3\n\n\n++ comment\nend = 1\n\n".encode(),
    "shop/old name.py": None,
    "shop/new nämé.py": LONG.replace(b"line 20", b"twenty"),
    "shop/unended.py": b"x = 1\ny = 2",
    "shop/added.py": b"added = 1\n",
}


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
        repo = Repo.create(tmp_path_factory.mktemp("history") / "project")
        for files in (BASE, FIRST, SECOND):
            repo.commit(files, "subject\n\n- a list\n--- a rule\n@@ -1 +1 @@ quoted")
    return repo


def assert_reads_as_the_commits(history, patch, folder=""):
    expected = sides(history.path, "HEAD~2..HEAD")[:3]
    forward = sides(history.path / folder, patch=patch, base="HEAD~2")
    assert (forward[:3], forward.said) == (expected, "")
    applied = sides(history.path / folder, patch=patch)
    assert (applied[:3], applied.said) == (
        expected,
        "info: HEAD already holds the patch, so it was read in reverse",
    )


@pytest.mark.parametrize(
    "command",
    [
        "diff HEAD~2 HEAD",
        "diff HEAD~2 HEAD --no-renames",
        "diff HEAD~2 HEAD -U0",
        "diff HEAD~2 HEAD -W --stat -p --full-index",
        "diff HEAD~2 HEAD --no-prefix",
        "diff HEAD~2 HEAD --src-prefix=before/v1/ --dst-prefix=after/v2/",
        "diff HEAD~2 HEAD --color=always",
        "diff -R HEAD HEAD~2",
        "-c diff.mnemonicPrefix=true diff HEAD~2",
        "-c core.quotePath=false -c diff.suppressBlankEmpty=true diff HEAD~2",
        "format-patch --stdout HEAD~2",
        "format-patch --stdout --attach HEAD~2",
        "log -p HEAD~2..",
        "log -p --oneline HEAD~2..",
        "log -p --reverse --color=always HEAD~2..",
    ],
)
def test_what_git_writes(history, command):
    assert_reads_as_the_commits(history, git_bytes(history, *command.split()))


def mailed(encoding, body):
    return b"From: someone@example.com\nContent-Transfer-Encoding: %b\n\n%b" % (encoding, body)


CARRIERS = {
    "crlf": lambda patch: patch.replace(b"\n", b"\r\n"),
    "cr": lambda patch: patch.replace(b"\n", b"\r"),
    "byte order mark": lambda patch: b"\xef\xbb\xbf" + patch,
    "utf-16": lambda patch: patch.decode().replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda patch: ("\ufeff" + patch.decode()).encode("utf-16-be"),
    "powershell's code page": lambda patch: patch.decode("cp437").replace("\n", "\r\n").encode("utf-16"),
    "code fence": lambda patch: b"Try this:\n\n```diff\n%b```\n\n- it works\n" % patch,
    "prose": lambda patch: b"Hello,\n%b\n- one remark\n+ another\n" % patch,
    "indented": lambda patch: b"1. Apply:\n\n" + re.sub(rb"(?m)^(?=.)", b"    ", patch),
    "quoted reply": lambda patch: re.sub(rb"(?m) +$", b"", re.sub(rb"(?m)^(?=.)", b"> ", patch)),
    "trailing blanks stripped": lambda patch: re.sub(rb"(?m)[ \t]+$", b"", patch).rstrip(),
    "quoted-printable": lambda patch: mailed(b"quoted-printable", quopri.encodestring(patch)),
    "base64": lambda patch: mailed(b"base64", base64.encodebytes(patch)),
}


@pytest.mark.parametrize("carrier", CARRIERS)
def test_what_happens_on_the_way(history, carrier):
    assert_reads_as_the_commits(history, CARRIERS[carrier](git_bytes(history, "diff", "HEAD~2")))


@pytest.mark.parametrize(
    ("convert", "cause"),
    [
        (lambda patch: patch.decode("cp866").encode("utf-16"), "changes the encoding"),
        (lambda patch: patch.decode("cp437").encode(), "changes the encoding"),
        (lambda patch: patch.decode().encode("cp1252"), "changes the encoding"),
        (lambda patch: patch.decode().encode("ascii", "replace"), "changes the encoding"),
        (lambda patch: html.escape(patch.decode()).encode(), "HTML entities"),
        (lambda patch: patch.replace(b"\n ", "\n\N{NO-BREAK SPACE}".encode()), "no-break space"),
    ],
)
def test_a_conversion_that_cannot_be_undone_is_named(repo, convert, cause):
    repo.commit({"a.py": 'size = "größe"\nx = 1\n'})
    repo.commit({"a.py": 'size = "größe"\nx = 2\n'})
    for base in ("HEAD^", "HEAD"):
        assert cause in refusal(repo.path, patch=convert(git_bytes(repo, "show")), base=base)


def test_diffs_joined_by_hand(history):
    joined = git_bytes(history, "diff", "HEAD~2", "HEAD^") + git_bytes(history, "diff", "HEAD^", "HEAD")
    assert_reads_as_the_commits(history, joined)


def test_paths_relative_to_the_opened_folder(history):
    for options in ([], ["--relative=shop"], ["--relative=shop", "--no-prefix"]):
        assert_reads_as_the_commits(history, git_bytes(history, "diff", "HEAD~2", *options), "shop")


@pytest.mark.parametrize(
    "command",
    [
        "diff -ruN old new",
        "diff -ruN {folder}/old {folder}/new",
        "cd new && diff -ruN ../old .",
        "cd new && diff -ruN ../old/shop shop",
        "mv old/shop new/shop.orig && cd new && diff -ruN shop.orig shop",
        "diff -ruN old new | expand",
        "diff -ruN old new | sed -E '/^(---|[+]{{3}}) \"?(old|new)/ s,/,\\\\\\\\,g'",  # as on Windows
        "git diff --no-index old new",
    ],
)
def test_two_folders_compared(history, tmp_path, command):
    expected = sides(history.path, "HEAD~2..HEAD")
    Repo(tmp_path / "old").write(expected.base)
    Repo(tmp_path / "new").write(expected.head)
    made = subprocess.run(command.format(folder=tmp_path), shell=True, cwd=tmp_path, capture_output=True)
    assert_reads_as_the_commits(history, made.stdout)


def test_a_file_compared_with_its_backup(repo, tmp_path):
    repo.commit({"pkg/a.py": b"1\n", "a.py": b"1\n"})
    shutil.copy(repo.path / "pkg/a.py", repo.path / "pkg/a.py.orig")
    shutil.copy(repo.path / "pkg/a.py", tmp_path / "before.py")
    repo.write({"pkg/a.py": b"2\n"})
    for prefix, backup in [("", "pkg/a.py.orig"), ("", "../before.py"), (f"{repo.path}/", "pkg/a.py.orig")]:
        command = ["diff", "-u", prefix + backup, prefix + "pkg/a.py"]
        patch = subprocess.run(command, cwd=repo.path, capture_output=True).stdout
        assert sides(repo.path, patch=patch).head == {"pkg/a.py": b"2\n", "a.py": b"1\n"}
