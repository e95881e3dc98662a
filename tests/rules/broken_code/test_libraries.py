"""Installed packages: how an environment is found, and what its source must bear out."""

import json
import os
import re

import pytest

import blastradius
from blastradius.frontends.render.json_report import from_json, to_json
from tests.support import install

PACKAGES = {
    "kit/__init__.py": "from kit.web import *\nfrom kit import models, plugins\nfrom ._fast import crunch",
    "kit/web.py": """
        import dataclasses, functools
        def tolerant(function):
            @functools.wraps(function)
            def wrapper(*args, old=None, **kwargs): return function(*args, **kwargs)
            return wrapper
        class Reply:
            def __init__(self): self.status = 200
            def json(self, strict=False): ...
            def close(self): ...
        class Stream(Reply):
            def chunks(self): ...
            def close(self, drain=False): ...
        class View:
            def __init__(self, name): self.name = name
            def render(self): ...
            def run(self, options): return vars(options)
        @dataclasses.dataclass
        class Point:
            x: int
        def fetch(url, timeout=None) -> Reply: ...
        def title() -> str: ...
        @tolerant
        def send(body): ...
        def serve(view): view.request = 1
        def size(count: int): ...
    """,
    "kit/models.py": """
        class Meta(type):
            def __call__(cls, **fields): ...
        class Model(metaclass=Meta):
            def __init__(self): ...
        class Text: ...
        class Bag:
            def __getattr__(self, name): ...
    """,
    "kit/plugins.py": "globals().update(dict.fromkeys(['a', 'b']))",
    "kit/_fast.cpython-312-x86_64-linux-gnu.so": "",
    "kit/_fast.pyi": "def crunch(a): ...",
    "kit-1.0.dist-info/RECORD": "kit/__init__.py,,",
    "spaced/one/__init__.py": "",
    "yaml/__init__.py": "def newer(): ...\ndef safe_load(stream, strict=False): ...",
    "shop/__init__.py": "def stale(): ...",
    "shop/tax.py": "def rate(): ...",
}
USES = """
    import kit, yaml, spaced.two, not_installed
    import kit.wob  # error: the installed kit has no 'wob'
    from kit.nope import thing  # error: the installed kit has no 'nope'
    from kit.web import fetsh  # error: the installed kit.web has no 'fetsh'; did you mean 'fetch'?
    from kit import models, _fast
    from shop.tax import rate
    try:
        from kit import later
    except ImportError:
        later = None

    class Page(kit.View):
        def show(self):
            self.rendr()  # warning: a Page has no attribute 'rendr'; did you mean 'render'?
            return self.render(), self.name, self.request

    class Row(models.Model):
        text = models.Text()
        def shout(self): return self.text.upper(), self.pk

    def faults():
        kit.web.serv  # error: the installed kit.web has no 'serv'; did you mean 'serve'?
        kit.fetch("a", timeot=1)  # error: fetch() has no parameter 'timeot'; did you mean 'timeout'?
        kit.fetch()  # error: fetch() requires 'url'; this call does not pass it
        Page()  # error: Page() requires 'name'; this call does not pass it
        kit.Point(1, 2)  # error: Point() gets 1 more by position than it takes
        kit.fetch("a").statuss  # warning: a Reply has no attribute 'statuss'; did you mean 'status'?
        kit.fetch("a").json(lax=1)  # warning: json() has no parameter 'lax'
        kit.title().uper()  # warning: a str has no attribute 'uper'; did you mean 'upper'?

    def no_faults():
        kit.fetch("a").chunks(), kit.fetch("a").close(drain=True), kit.send(1, old=2), kit.size("3")
        kit.plugins.a, _fast.anything, kit.crunch(1, 2), models.Bag().thing, Row(text="a")
        yaml.newer(), yaml.safe_load("", strict=True), rate("book")
"""
SLIP = "import kit\n\ndef load():\n    return kit.fetch('a', timeot=1)\n"


@pytest.fixture
def venv(tmp_path):
    return install(tmp_path / "venv", PACKAGES)


@pytest.fixture
def slip(repo):
    repo.commit({"app.py": ""})
    repo.write({"app.py": SLIP})
    return repo


def test_only_what_the_source_bears_out_is_reported(repo, venv):
    old = "import kit\n\ndef old():\n    return kit.gone\n"
    repo.commit({"shop/__init__.py": "", "shop/tax.py": "def rate(kind): ...", "shop/old.py": old})
    repo.write({"shop/uses.py": USES, "shop/old.py": f"{old}\ndef new(): ...\n"})
    lines = repo.path.joinpath("shop/uses.py").read_text().splitlines()
    marks = [(number, line.partition("  # ")[2]) for number, line in enumerate(lines, 1) if "  # " in line]
    report = blastradius.analyze(repo=repo.path, python=venv)
    found = [one for one in report.findings if one.level != "note"]
    assert sorted((one.line, f"{one.level}: {one.message}") for one in found) == marks
    assert from_json(to_json(report)) == report and str(venv) not in to_json(report)
    assert not blastradius.analyze(repo=repo.path).has_findings("warning")


def test_another_version_than_the_project_asks_for_is_not_judged(slip, venv):
    slip.write({"requirements.txt": "kit>=2\n"})
    report = blastradius.analyze(repo=slip.path, python=venv)
    assert not report.has_findings("warning")
    assert "kit 1.0 is installed, but the project asks for >=2" in report.notices[0].message


@pytest.mark.parametrize(
    ("files", "given"),
    [
        (
            {"pyvenv.cfg": "version_info = 3.12.1", "Scripts/python.exe": "", "Lib/site-packages/": ""},
            "Scripts/python.exe",
        ),
        ({"conda-meta/python-3.12.1-h1.json": "", "python.exe": "", "Lib/site-packages/": ""}, "python.exe"),
        ({"conda-meta/python-3.12.1-h1.json": "", "lib/python3.12/site-packages/": ""}, ""),
        ({"bin/python3.12": "", "lib/python3.11/": "", "lib/python3/dist-packages/": ""}, "bin/python3.12"),
    ],
)
def test_layouts(repo, tmp_path, files, given):
    repo.commit()
    for name, text in files.items():
        file = tmp_path / "env" / (f"{name}kit-1.0.dist-info" if name.endswith("/") else name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    installed = blastradius.analyze(repo=repo.path, python=tmp_path / "env" / given).environment
    assert (installed.python, installed.distributions) == ("3.12", 1)


@pytest.mark.parametrize(("path", "cause"), [("nowhere", "does not exist"), (".", "has no site-packages")])
def test_a_path_that_is_no_environment(slip, path, cause):
    done = slip.run("analyze", "--python", path)
    assert done.returncode == 2 and cause in done.stderr and "Traceback" not in done.stderr


def test_the_activated_environment_counts_unless_it_is_tracked_or_only_ours(
    repo, venv, tmp_path, monkeypatch
):
    def is_used(folder, variable="VIRTUAL_ENV"):
        with monkeypatch.context() as patched:
            patched.setenv(variable, str(folder))
            return blastradius.analyze(repo=repo.path).environment is not None

    (repo.path / "linked").symlink_to(venv)
    install(repo.path / "tracked", {"a.py": ""})
    repo.commit({".gitignore": "ignored/"})
    assert (
        is_used(venv) and is_used(venv, "CONDA_PREFIX") and is_used(install(repo.path / "ignored", PACKAGES))
    )
    assert not any(map(is_used, (repo.path / "tracked", repo.path / "linked", tmp_path / "gone")))
    ours = {"blastradius-1.dist-info/METADATA": "Requires-Dist: PyYAML>=6", "pyyaml-6.dist-info/METADATA": ""}
    assert not is_used(install(tmp_path / "ours", ours))
    assert is_used(install(tmp_path / "shared", ours | PACKAGES))


def test_its_python_counts_only_where_the_project_declares_none(repo, venv):
    repo.commit({"app.py": ""})
    repo.write({"app.py": "import imp\n"})
    (finding,) = blastradius.analyze(repo=repo.path, python=venv).findings
    assert finding.message == "Python 3.12 has no module imp"
    repo.write({".python-version": "3.11\n"})
    assert not blastradius.analyze(repo=repo.path, python=venv).findings


def test_nothing_in_the_environment_runs(slip, venv, tmp_path):
    canary = tmp_path / "canary"
    trap = f"import os; open({str(canary)!r}, 'a')\n"
    install(
        venv, {"trap.pth": trap, "sitecustomize.py": trap, "kit/__init__.py": f"{trap}from kit.web import *"}
    )
    interpreter = venv / "bin/python"
    interpreter.parent.mkdir()
    interpreter.write_text(f"#!/bin/sh\necho >> '{canary}'\n")
    interpreter.chmod(0o755)
    before = sorted(venv.rglob("*"))
    named = slip.run("analyze", "--python", interpreter)
    variables = {"VIRTUAL_ENV": str(venv), "PATH": f"{interpreter.parent}:{os.environ['PATH']}"}
    assert named.stdout == slip.run("analyze", env=os.environ | variables).stdout
    assert named.returncode == 1 and re.search(
        r"environment: Python 3.12, 1 package \(digest \w+\)", named.stdout
    )
    assert not canary.exists() and sorted(venv.rglob("*")) == before


def test_every_command_takes_the_environment(slip, venv):
    assert "timeot" in slip.run("comment", "--dry-run", "--python", venv).stdout
    assert "timeout=1" in slip.run("fix", "--dry-run", "--python", venv).stdout
    slip.run("baseline", "--python", venv)
    baseline = slip.path / "blastradius-baseline.json"
    assert "library-api-misuse" in [
        entry["pattern"] for entry in json.loads(baseline.read_text())["accepted"]
    ]
    baseline.unlink()
    slip.commit()
    assert "timeot" in slip.run("history", "HEAD^..HEAD", "--python", venv).stdout
