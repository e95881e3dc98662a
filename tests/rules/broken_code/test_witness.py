"""The type checker as a user meets it: through the command, and when it fails."""

import os

import pytest

from blastradius.semantic.witness import checker
from tests.cases import analyze_files

BASE = "import os\n\n\ndef ensure(folder):\n    os.makedirs(folder)\n"
SLIP = BASE.replace("os.makedirs", "os.makedir")


def test_a_misspelling_gets_a_hint_and_a_fix(repo):
    repo.commit({"paths.py": BASE, "app/__init__.py": "", "app/sums.py": "def total(prices): ...\n"})
    repo.write({"paths.py": SLIP, "app/sums.py": "def total(prices):\n    return sum(pirces)\n"})
    report = repo.json("analyze")
    assert [found["message"].rpartition("; ")[2] for found in report["findings"]] == [
        "did you mean 'prices'?",
        "did you mean 'makedirs'?",
    ]
    assert report == repo.json("analyze", "--no-cache")
    repo.run("fix")
    assert (repo.path / "paths.py").read_text() == BASE
    assert "sum(prices)" in (repo.path / "app/sums.py").read_text()


def test_the_repository_cannot_configure_the_checker_or_have_code_run(repo, tmp_path):
    canary = tmp_path / "canary"
    trap = f"#!/bin/sh\necho >> '{canary}'\n"
    settings = 'python-interpreter-path = "bin/python"\npreset = "off"\n'
    programs = ("bin/python", "bin/python3", "bin/pyrefly")
    repo.commit({"paths.py": BASE, "pyrefly.toml": settings, **dict.fromkeys(programs, trap)})
    repo.commit(
        {
            "pyproject.toml": f"[tool.pyrefly]\n{settings}",
            "pyrefly/__init__.py": f"open({str(canary)!r}, 'a')",
        }
    )
    for program in programs:
        (repo.path / program).chmod(0o755)
    repo.write({"paths.py": SLIP})
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    variables = {
        "PATH": f"{repo.path}/bin:{os.environ['PATH']}",
        "PYREFLY_CONFIG": str(repo.path / "pyrefly.toml"),
    }
    report = repo.json("analyze", env=os.environ | variables | {"TMPDIR": str(scratch)})
    assert [found["pattern"] for found in report["findings"]] == ["library-api-misuse"]
    assert not canary.exists() and not any(scratch.iterdir())


@pytest.mark.parametrize(
    "name", ["a [b] *.py", "-x.py", "caf\N{LATIN SMALL LETTER E WITH ACUTE}/.hidden/venv/a.py"]
)
def test_any_file_name_is_checked(name):
    assert [found.path for found in analyze_files({name: BASE}, {name: SLIP}).findings] == [name]


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (None, "could not be started"),
        ("exit 101", "failed with status 101"),
        ("exec sleep 60", "took longer"),
    ],
)
def test_a_checker_that_fails_is_named_and_the_rest_stands(script, said, tmp_path, monkeypatch):
    program = tmp_path / "pyrefly"
    if script:
        program.write_text(f"#!/bin/sh\nPATH=/bin:/usr/bin\n{script}\n")
        program.chmod(0o755)
    monkeypatch.setattr(checker, "_executable", lambda: str(program))
    monkeypatch.setattr(checker, "_HUNG_AFTER_SECONDS", 2)
    report = analyze_files({"paths.py": BASE}, {"paths.py": SLIP + "    return sys\n"})
    assert [found.pattern for found in report.findings] == ["undefined-name"]
    (notice,) = report.notices
    assert notice.kind == "blind-spot" and "pyrefly" in notice.message and said in notice.message


def test_each_service_is_checked_against_its_own_modules():
    files = {}
    for service, result in (("billing", "str"), ("shipping", "list[str]")):
        files[f"{service}/pyproject.toml"] = files[f"{service}/app/__init__.py"] = ""
        files[f"{service}/app/names.py"] = f"def name(text: str) -> {result}:\n    return {result}(text)\n"
    use = "from app.names import name\n\ndef shout():\n    return name('a').uper()\n"
    head = files | {"billing/app/use.py": use, "shipping/app/use.py": use.replace("uper", "copy")}
    assert [found.path for found in analyze_files(files, head).findings] == ["billing/app/use.py"]
