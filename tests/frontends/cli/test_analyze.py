import json
import os
import pty
import random
import subprocess

import pytest

import blastradius
from blastradius.engine.workspace import Workspace
from blastradius.frontends.render.formats import render
from blastradius.rules.registry import built_in
from blastradius.rules.shared.evidence import REGISTERED
from blastradius.storage.snapshot.selection import ChangeSpec
from tests.cases import analyze
from tests.random_projects import MODULES, random_module, random_project
from tests.support import PRODUCT, run

BASE = {
    "tax.py": "def rate(kind):\n    return 1\n",
    "cart.py": "import tax\n\ndef total():\n    return 'é', tax.rate('a')\n",
}
BROKEN = {"tax.py": "def rate(kind, region):\n    return 1\n"}


@pytest.fixture
def broken(repo):
    repo.commit(BASE)
    repo.git("switch", "-qc", "feature")
    repo.commit(BROKEN, "Add a region")
    return repo


def places(report):
    return [
        (it["pattern"], it["path"], it["line"], it["column"], it["end_column"])
        for it in report["findings"]
        if it["level"] == "error"
    ]


def test_every_form_of_change_finds_the_broken_caller_and_writes_nothing(broken):
    expected = [("required-param-added", "cart.py", 4, 17, 30)]
    patch = broken.git("diff", "main", "HEAD")
    for change in ("main...HEAD", "main..feature", "main"):
        assert places(broken.json("analyze", change)) == expected
    assert places(broken.json("analyze", "--diff", "-", stdin=patch)) == expected
    assert places(broken.json("analyze", "--diff", "-", "--base", "main", stdin=patch)) == expected
    broken.git("reset", "-q", "--soft", "main")
    before = {path: path.read_bytes() for path in broken.path.rglob("*") if path.is_file()}
    assert places(broken.json("analyze", "--staged")) == places(broken.json("analyze")) == expected
    assert before == {path: path.read_bytes() for path in broken.path.rglob("*") if path.is_file()}


def test_exit_status_and_output_file(broken, tmp_path):
    assert broken.run("analyze", "main").returncode == 1
    assert broken.run("analyze").returncode == 0
    done = broken.run(
        "analyze", "main", "--fail-on", "never", "--format", "json", "-o", tmp_path / "out.json"
    )
    assert (done.returncode, done.stdout) == (0, "")
    assert json.loads((tmp_path / "out.json").read_text())["change_types"][0] == "contract-change"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere...HEAD"], "nowhere"),
        (["--repo", "/"], "repository"),
        (["--diff", "absent.patch"], "absent.patch"),
        (["main", "-o", "no/such/folder"], "--output"),
        (["--format", "yaml"], "yaml"),
    ],
)
def test_bad_input_is_exit_2_without_a_traceback(broken, arguments, cause):
    done = broken.run("analyze", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr and "Traceback" not in done.stderr


def test_excluded_callers_are_not_read(broken):
    broken.write({"blastradius.toml": 'exclude = ["cart.py"]\n'})
    assert places(broken.json("analyze", "main..HEAD")) == []


def test_fingerprints_survive_a_shift_and_tell_twins_apart(broken):
    broken.git("switch", "-q", "main")
    broken.commit({"cart.py": "import tax\ndef total():\n    tax.rate(1)\n    tax.rate(1)\n"})
    broken.write(BROKEN)
    first = [it["fingerprint"] for it in broken.json("analyze")["findings"]]
    broken.write(
        {"cart.py": b"\t# moved down\nimport tax\n\n\ndef total():\n    tax.rate(1)\n    tax.rate(1)\n"}
    )
    assert [it["fingerprint"] for it in broken.json("analyze")["findings"]] == first
    assert len(set(first)) == len(first) > 1


def test_crash_of_one_detector_never_reads_as_a_clean_patch(monkeypatch):
    monkeypatch.delenv("BLASTRADIUS_DEBUG")
    monkeypatch.setattr(
        "blastradius.engine.findings.built_in", lambda: {**built_in(), "config-drift": lambda patch: 1 / 0}
    )
    report = analyze(
        "-- base: a.py --\ndef f(): ...\n-- head: a.py --\ndef f(x): ...\n-- b.py --\nimport a\na.f()"
    )
    assert "config-drift" in REGISTERED and not report.is_complete
    assert "required-param-added" in [it.pattern for it in report.findings]
    assert "incomplete" in render(report, "text").splitlines()[0].lower()


@pytest.mark.parametrize("seed", range(2))
def test_cold_warm_and_no_cache_give_the_same_bytes(repo, tmp_path, seed):
    chance = random.Random(seed)
    repo.commit(random_project(chance))
    versions = [random_module(chance, 0)]
    for step in range(4):
        number = chance.randrange(MODULES)
        versions.append(random_module(chance, number))
        repo.write({f"m{number}.py": chance.choice(versions), f"copy{step % 2}.py": chance.choice(versions)})
        cold = {"BLASTRADIUS_CACHE_DIR": str(tmp_path / f"cold{step}")}
        outputs = {
            repo.run(
                "analyze", "--format", "json", *flags, env={**os.environ, **extra, "PYTHONHASHSEED": str(n)}
            ).stdout
            for n, (flags, extra) in enumerate([((), cold), ((), {}), (("--no-cache",), {})])
        }
        assert len(outputs) == 1 and json.loads(outputs.pop())["changes"]
        if chance.random() < 0.5:
            repo.commit()


def test_slow_run_shows_progress_on_a_terminal_and_keeps_it_out_of_the_result(repo):
    body = "".join(f"def f{n}(a):\n    return [a + {n}, a]\n" for n in range(400))
    repo.commit({f"m{n}.py": f"NUMBER = {n}\n{body}" for n in range(150)})
    reading, writing = pty.openpty()
    command = [*PRODUCT, "cache", "warm"]
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(
        command, cwd=repo.path, stdout=subprocess.PIPE, stderr=writing, env=environment
    ) as process:
        os.close(writing)
        shown = b""
        while True:
            try:
                shown += os.read(reading, 65536)
            except OSError:
                break
        assert b"Reading files" in shown and b"Reading files" not in process.stdout.read()
    os.close(reading)


def test_python_api(broken):
    report = blastradius.analyze("main...HEAD", repo=broken.path)
    assert isinstance(report, blastradius.Report) and report.has_findings("error")
    assert render(report, "json") == broken.run("analyze", "main...HEAD", "--format", "json").stdout
    assert blastradius.analyze(diff=broken.git("diff", "main"), base="main", repo=broken.path).has_findings()
    with pytest.raises(blastradius.BlastradiusError, match="nowhere"):
        blastradius.analyze("nowhere", repo=broken.path)


def test_version_and_help():
    assert run("--version").stdout.startswith("blastradius 0.")
    assert all(command in run("--help").stdout for command in ("analyze", "history", "verify", "lsp", "mcp"))


def test_history_says_what_each_commit_drew(broken):
    broken.commit({"README.md": "Hello"}, "Greet \x1b[31m")
    found = broken.json("history", "main..HEAD")
    assert [it["change_types"][:1] for it in found["commits"]] == [[], ["contract-change"]]
    assert (found["summary"]["with_errors"], found["summary"]["change_types"]) == (
        1,
        {"contract-change": 1, "none": 1},
    )
    text = broken.run("history", "HEAD", "--limit", "2", "--fail-on", "error")
    assert text.returncode == 1 and "cart.py:4" in text.stdout and "\x1b" not in text.stdout
    assert broken.run("history", "HEAD..main").returncode == 2


def test_patch_without_python_reads_no_python(repo):
    repo.commit({**BASE, "notes.txt": "old"})
    repo.write({"notes.txt": "new"})
    tasks = []
    with Workspace(repo.path, progress=lambda task, *_: tasks.append(task)) as workspace:
        assert workspace.analyze(workspace.compare(ChangeSpec())).changed_files == ("notes.txt",)
        assert tasks == []
        repo.write(BROKEN)
        workspace.analyze(workspace.compare(ChangeSpec()))
        assert "Indexing names" in tasks
