"""Nothing that a repository ships is run or trusted. Each trap would leave a file behind."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = Path(sys.executable).with_name("blastradius")
IMPORTED_BY_US = ["ast", "json", "marshal", "typer", "jedi", "parso", "libcst", "gi", "sitecustomize"]
CALLER = """
import gi, ast, lib, compiled

def use[T](unknown: T):
    gi.thing.send(1)
    compiled.thing.send(1)
    unknown.send(1)
    lib.Mailer().send(1)
"""


def analyze(repo, *arguments, **environment):
    done = subprocess.run(
        [COMMAND, "analyze", "--format", "json", *arguments],
        cwd=repo.path,
        env={**os.environ, **environment},
        capture_output=True,
    )
    assert done.returncode == 1, done.stderr
    return json.loads(done.stdout)


def errors(report):
    return [(it["path"], it["line"]) for it in report["findings"] if it["level"] == "error"]


@pytest.fixture
def broken(repo):
    repo.commit({"lib.py": "class Mailer:\n    def send(self, a): ...\n", "app.py": CALLER})
    return lambda: repo.write({"lib.py": "class Mailer:\n    def send(self, a, b): ...\n"})


@pytest.mark.parametrize("flags", [[], ["--deep"]])
def test_no_shipped_code_runs(repo, broken, tmp_path, flags):
    canary = tmp_path / "canary"
    trap = f"open({str(canary)!r}, 'a').write(__file__)\n"
    modules = [*IMPORTED_BY_US, "usercustomize", "plugin", "conftest", "setup"]
    modules += ["blastradius/__init__", "blastradius/__main__", "blastradius/syntax/facts/isolated"]
    repo.write({f"{name}.py": trap for name in modules})
    repo.write({"venv/bin/python": f"#!/bin/sh\necho >> '{canary}'\n", "trap.pth": f"import os; {trap}"})
    (repo.path / "venv/bin/python").chmod(0o755)
    settings = {"path": ".", "environment_path": str(repo.path / "venv"), "load_unsafe_extensions": True}
    subprocess.run([sys.executable, "-I", "-m", "compileall", "-qb", repo.path / "plugin.py"], check=True)
    (repo.path / "plugin.pyc").rename(repo.path / "compiled.pyc")
    repo.commit(
        {
            ".jedi/project.json": json.dumps([1, settings]),
            "trap-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: trap\nVersion: 1\n",
            "trap-1.dist-info/entry_points.txt": "[blastradius.patterns]\ntrap = plugin:pattern\n",
        }
    )
    broken()
    repo.write({f"bulk{number}.py": f"# {number} {'x' * 250_000}\n" for number in (1, 2)})  # starts workers
    before = repo.git("status", "--porcelain", "--ignored")

    report = analyze(repo, *flags, VIRTUAL_ENV=str(repo.path / "venv"))

    assert errors(report) == [("app.py", 7)]
    assert not canary.exists()
    assert repo.git("status", "--porcelain", "--ignored") == before
    subprocess.run([sys.executable, "-B", "-c", "import compiled"], cwd=repo.path, check=True)
    assert canary.exists()


def test_a_shipped_cache_is_not_believed(repo, broken, tmp_path):
    from blastradius.storage.cache.store import Cache
    from blastradius.syntax.facts.digest import extractor_digest
    from blastradius.syntax.facts.extraction import extract

    forged = Cache.open(extractor_digest(), True)
    forged.save(repo.git("rev-parse", "HEAD:app.py").strip(), extract(b"").encode())
    forged.close()
    shutil.copytree(os.environ["BLASTRADIUS_CACHE_DIR"], repo.path / ".cache")
    repo.git("add", "--force", ".cache")
    repo.commit()
    broken()

    assert not errors(repo.json("analyze"))  # the forgery works where the cache is the user's own
    assert errors(analyze(repo, BLASTRADIUS_CACHE_DIR=".cache")) == [("app.py", 7)]


def test_no_symlink_is_followed_even_by_jedi(repo, broken, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "__init__.py").write_text("import lib\nthing = lib.Mailer()\nthing.send('SECRET')\n")
    (repo.path / "gi").symlink_to(outside)
    (repo.path / "compiled.py").symlink_to(outside / "__init__.py")
    repo.commit()
    broken()

    report = analyze(repo, "--deep")

    assert "SECRET" not in json.dumps(report)
    assert [it["line"] for it in report["findings"] if it["confidence"] != "possible"] == [7]
    assert [it.name for it in outside.iterdir()] == ["__init__.py"]
