"""`--downstream`: a library's patch, held against the checkouts that use it."""

import pytest

from tests.support import Repo

LIBRARY = """
    def attach(file{more}): ...
    class Plugin:
        def start(self):
            self.ready({passed})
        def ready(self{more}): ...
"""
USER = """
    from paperclip import Plugin, attach

    class Mailer(Plugin):
        def ready(self):
            attach("a.pdf")
"""


@pytest.fixture
def library(repo):
    repo.commit({"pyproject.toml": "", "src/paperclip/__init__.py": LIBRARY.format(more="", passed="")})
    repo.write({"src/paperclip/__init__.py": LIBRARY.format(more=", folder", passed="1")})
    return repo


def checkout(tmp_path, name, files):
    made = Repo.create(tmp_path / name)
    made.commit(files)
    return made.path


def test_each_checkouts_broken_lines_carry_its_name(library, tmp_path):
    mailer = checkout(tmp_path, "mailer", {"mailer/plugin.py": USER, "broken.py": "print(undefined)\n"})
    Repo(tmp_path / "plain").write({"use.py": USER, ".venv/lib/use.py": USER})
    stranger = checkout(tmp_path, "stranger", {"a.py": "def attach(file): ...\nattach(1)\n"})
    options = [part for folder in (mailer, tmp_path / "plain", stranger) for part in ("--downstream", folder)]
    report = library.json("analyze", *options)
    there = [finding for finding in report["findings"] if not finding["path"].startswith("src/")]
    assert [(it["checkout"], it["path"], it["line"], it["pattern"]) for it in there] == [
        (name, f"@{name}/{path}", line, pattern)
        for name, path in (("mailer", "mailer/plugin.py"), ("plain", "use.py"))
        for line, pattern in ((4, "override-mismatch"), (5, "required-param-added"))
    ]
    said = [notice["message"] for notice in report["notices"] if notice["kind"] == "blind-spot"]
    assert said == ["stranger: no file imports this project, so nothing was checked there"]
    assert report["changed_files"] == ["src/paperclip/__init__.py"]


@pytest.mark.parametrize("format", ["text", "markdown", "sarif", "github", "gitlab", "html"])
def test_every_format_names_the_checkout(library, tmp_path, format):
    done = library.run(
        "analyze", "--downstream", checkout(tmp_path, "mailer", {"a.py": USER}), "--format", format
    )
    assert done.returncode == 1 and "mailer/a.py" in done.stdout


@pytest.mark.parametrize(
    ("folder", "cause"), [("nowhere", "is no folder"), ("src", "a part of the analyzed")]
)
def test_a_folder_that_is_no_other_checkout_is_refused(library, folder, cause):
    done = library.run("analyze", "--downstream", folder)
    assert done.returncode == 2 and cause in done.stderr and "Traceback" not in done.stderr


def test_the_baseline_accepts_a_checkouts_findings(library, tmp_path):
    options = "--downstream", checkout(tmp_path, "mailer", {"a.py": USER})
    assert library.run("baseline", *options).returncode == 0
    report = library.json("analyze", *options)
    assert not report["findings"] and "mailer" in {it["finding"]["checkout"] for it in report["suppressed"]}
