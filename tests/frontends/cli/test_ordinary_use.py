"""Situations in which a tool of this kind goes quiet, or says more than it knows."""

import json
import os
import re
import subprocess
import sys

import pytest

from blastradius.frontends.render.formats import render
from tests.cases import analyze_files
from tests.support import PRODUCT, Repo

BEFORE, AFTER = "def rate(kind):\n    return 1\n", "def rate(kind, region):\n    return 1\n"
EDITED = BEFORE.replace("1", "2")
CALLER = "from shop.tax import rate\ndef total():\n    return rate('é')\n"
PROJECT = {"shop/__init__.py": "", "shop/tax.py": BEFORE, "cart.py": CALLER}


def errors(report):
    return [(it["path"], it["line"], it["cause"]) for it in report["findings"] if it["level"] == "error"]


def after_edit(files):
    return analyze_files({**PROJECT, **files}, {**PROJECT, **files, "shop/tax.py": EDITED})


def run_with(preamble, repo, *arguments):
    """The command, in a process that `preamble` has altered."""
    script = f"{preamble}\nfrom blastradius.frontends.cli.main import main\nmain()"
    command = [sys.executable, "-P", "-c", script, *arguments]
    return subprocess.run(command, cwd=repo.path, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize(
    "handing", ["pool.submit(rate, 1)", "pool.events.on('paid', rate)", "sorted(pool, key=rate)"]
)
def test_impact_crosses_a_function_that_is_handed_to_a_library(handing):
    user = f"from shop.tax import rate\ndef start(pool):\n    {handing}\ndef main():\n    start(None)\n"
    impacted = {it.id: it.distance for it in after_edit({"jobs.py": user}).impacted}
    assert (impacted["jobs.py::start"], impacted["jobs.py::main"]) == (1, 2)


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_what_was_not_found_is_not_said_to_be_absent_and_reach_is_not_called_coverage(form):
    alone = render(after_edit({"cart.py": ""}), form)
    test = "from cart import total\ndef test_total():\n    assert total()\n"
    reached = render(after_edit({"tests/test_cart.py": test}), form)
    assert "no test found" in alone
    assert "test_total" in reached
    assert not re.search(r"(?i)unused|dead|low risk|\bsafe|untested|cover", alone + reached)


def test_no_test_is_asked_for_test_code():
    files = {
        "conftest.py": "import pytest\n@pytest.fixture\ndef db():\n    return 1\n",
        "app/tests.py": "import unittest\nclass T(unittest.TestCase):\n def setUp(self):\n  self.n = 1\n",
        "latest/news.py": "def headline():\n    return 1\n",
    }
    report = analyze_files(files, {path: text.replace("1", "2") for path, text in files.items()})
    assert len(report.changes) == 3
    assert [it.id for it in report.targets] == ["latest/news.py::headline"]


def test_thousands_of_files_that_feed_each_other_end_with_the_same_bytes():
    files = {
        f"m{n}.py": f"from m{n - 1} import step as last\ndef step(x):\n    return last(x).next(last(x))\n"
        for n in range(1, 2000)
    }
    first = "from m1999 import step as last\ndef step(x):\n    return last(x) or {}\n"
    sides = [{**files, "m0.py": first.format(it)} for it in (1, 2)]
    report = analyze_files(*sides)
    assert report.impacted and any(it.kind == "cut" for it in report.notices)
    assert render(report, "json") == render(analyze_files(*sides), "json")


def test_import_roots_are_found_for_each_revision(repo):
    repo.commit(PROJECT)
    (repo.path / "src").mkdir()
    repo.git("mv", "shop", "src/shop")
    assert errors(repo.json("analyze")) == []
    repo.write({"src/shop/tax.py": AFTER})
    assert errors(repo.json("analyze")) == [("cart.py", 3, "src/shop/tax.py::rate")]


def test_a_project_in_a_folder_has_one_base_for_paths_whatever_git_is_set_to(repo):
    repo.commit({f"my äpp/{path}": text for path, text in PROJECT.items()})
    repo.write({"my äpp/shop/tax.py": AFTER})
    for setting in ("diff.noprefix", "diff.relative", "color.ui"):
        repo.git("config", setting, "always" if setting == "color.ui" else "true")
    patch = Repo(repo.path / "my äpp").git("diff")
    for change in ([], ["--diff", "-"]):
        report = repo.json("analyze", "--repo", "my äpp", *change, stdin=patch)
        assert errors(report) == [("my äpp/cart.py", 3, "my äpp/shop/tax.py::rate")]
        assert [it["path"] for it in report["changes"]] == ["my äpp/shop/tax.py"]


def test_a_move_to_an_untracked_file_is_paired(repo):
    body = "def slug(title):\n    title = title.strip()\n    return title.{}()\n"
    repo.commit({"old.py": body.format("lower")})
    repo.write({"old.py": None, "new.py": "# Filler.\n" * 50 + body.format("casefold")})
    changes = [it for it in repo.json("analyze")["changes"] if it["id"].endswith("slug")]
    assert [(it["id"], it["kind"]) for it in changes] == [("new.py::slug", "moved")]


def test_windows_habits_all_at_once(tmp_path):
    def saved(text):
        return text.replace("    ", "\t").replace("\n", "\r\n").rstrip().encode("utf-8-sig")

    main = Repo.create(tmp_path / "main", "--object-format=sha256")
    main.commit({path: saved(text) for path, text in PROJECT.items()} | {"logo.png": b"\0\1"})
    main.git("worktree", "add", "-q", "--detach", tmp_path / "linked tree")
    repo = Repo(tmp_path / "linked tree")
    repo.write({"shop/tax.py": saved(AFTER), "logo.png": b"\0\2"})
    repo.write({"blastradius.toml": 'exclude = ["gen"]\r\n'.encode("utf-16")})
    patch = subprocess.check_output(["git", "diff", "--color=always", "--no-prefix"], cwd=repo.path)
    redirected = re.sub(r"\r?\n", "\r\n", patch.decode("cp437")).encode("utf-16")
    (tmp_path / "change.patch").write_bytes(redirected)
    for change in ([], ["--diff", tmp_path / "change.patch"]):
        report = repo.json("analyze", *change)
        assert (errors(report), report["skipped"]) == ([("cart.py", 3, "shop/tax.py::rate")], [])


def test_a_crashed_detector_is_exit_2_and_the_others_still_report(repo, monkeypatch):
    monkeypatch.delenv("BLASTRADIUS_DEBUG")
    repo.commit(PROJECT)
    repo.write({"shop/tax.py": AFTER})
    crash = (
        "from blastradius.engine import findings\nreal = findings.built_in\n"
        "findings.built_in = lambda: {**real(), 'config-drift': lambda patch: 1 / 0}"
    )
    done = run_with(crash, repo, "analyze", "--format", "json", "--fail-on", "never")
    report = json.loads(done.stdout)
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert errors(report) and "config-drift" in str(report["notices"])


def test_the_cache_follows_content_through_reverts_renames_and_settings(repo):
    repo.commit({**PROJECT, "shop/tax.py": AFTER, "cart.py": CALLER.replace("'é'", "1, 2")})
    repo.write({"shop/tax.py": BEFORE})
    steps = [
        ({}, ["cart.py"]),
        ({"shop/tax.py": AFTER}, []),
        ({"shop/tax.py": BEFORE, "cart.py": None, "till.py": CALLER.replace("'é'", "1, 2")}, ["till.py"]),
        ({"blastradius.toml": 'exclude = ["till.py"]'}, []),
    ]
    for files, broken in steps:
        repo.write(files)
        os.utime(repo.path / "shop/tax.py", (1, 1))
        report = repo.json("analyze")
        assert [it[0] for it in errors(report)] == broken
        assert report == repo.json("analyze", "--no-cache")


@pytest.mark.parametrize(
    "upgrade",
    [
        "import blastradius.syntax.facts.digest as it; it.VERSION += '.1'",
        "import types, blastradius.syntax.facts.digest as it;"
        "it.sys = types.SimpleNamespace(version_info=(4, 0))",
    ],
    ids=["blastradius", "Python"],
)
def test_an_upgrade_does_not_believe_the_old_cache(repo, upgrade):
    from blastradius.storage.cache.store import Cache
    from blastradius.syntax.facts.digest import extractor_digest
    from blastradius.syntax.facts.extraction import extract

    repo.commit(PROJECT)
    repo.write({"shop/tax.py": AFTER})
    with Cache.open(extractor_digest()) as stale:
        stale.save(repo.git("rev-parse", "HEAD:cart.py").strip(), extract(b"").encode())
    assert repo.run("analyze").returncode == 0
    done = run_with(upgrade, repo, "analyze")
    assert (done.returncode, done.stderr) == (1, "") and "cart.py:3" in done.stdout


def test_runs_that_share_a_cold_cache_at_once_agree(repo):
    repo.commit(PROJECT)
    repo.write({"shop/tax.py": AFTER})
    command = [*PRODUCT, "analyze", "--format", "json"]
    runs = [subprocess.Popen(command, cwd=repo.path, stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (json.loads(it.communicate()[0]) for it in runs)
    assert first == second and errors(first)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32"])
def test_an_unchanged_caller_that_python_cannot_read_is_listed(encoding):
    assert [it.path for it in after_edit({"cart.py": CALLER.encode(encoding)}).skipped] == ["cart.py"]


def test_a_symlink_to_the_changed_code_is_said_aloud(repo):
    for link, target in {"store": "shop", "levy.py": "shop/tax.py", "other.py": "cart.py"}.items():
        (repo.path / link).symlink_to(target)
    repo.commit(PROJECT)
    repo.write({"shop/tax.py": EDITED})
    (notice,) = repo.json("analyze")["notices"]
    assert [link for link in ("store", "levy.py", "other.py") if link in notice["message"]] == [
        "store",
        "levy.py",
    ]


def test_a_huge_settings_file_is_refused_unread(repo):
    repo.commit(PROJECT)
    with (repo.path / "blastradius.toml").open("wb") as file:
        file.truncate(2**31)
    done = run_with("import resource; resource.setrlimit(resource.RLIMIT_AS, (2**30,) * 2)", repo, "graph")
    assert done.returncode == 2 and "limit of 8 MiB" in done.stderr
