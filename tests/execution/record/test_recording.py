"""`record`, and what `tests` and `analyze` make of its file."""

import gzip
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import coverage
import pytest
import yaml

from blastradius.frontends.cli.app import build_app
from tests.execution.verify.support import SITE
from tests.support import PRODUCT, Repo

# `run` picks its handler by a string, so that calls alone cannot tell the tests apart.
APP = {
    "app/__init__.py": "",
    "app/ops.py": """
        def double(n):
            return n * 2

        def negate(n):
            return -n

        def unused(n):
            return n

        TABLE = {"double": double, "negate": negate, "unused": unused}

        def run(name, n):
            return TABLE[name](n)
    """,
    "app/kept.py": """
        import functools
        import pathlib

        _words = {}

        def slow():
            return 7

        @functools.lru_cache
        def cached():
            return slow()

        def first():
            return cached()

        def second():
            return cached()

        def read():
            return pathlib.Path(__file__).with_name("words.txt").read_text()

        def words():
            if "all" not in _words:
                _words["all"] = read()
            return _words["all"]

        def connect():
            return "db"
    """,
    "app/words.txt": "a b",
    "app/late.py": "def make():\n    return 1\n\nVALUE = make()\n",
    "app/pages.py": """
        import pathlib
        import jinja2

        FOLDER = pathlib.Path(__file__).with_name("templates")
        ENGINE = jinja2.Environment(loader=jinja2.FileSystemLoader(FOLDER))

        def page(name):
            return ENGINE.get_template(name + ".html").render()
    """,
    "app/templates/frame.html": "<p>{% block body %}{% endblock %}</p>",
    "app/templates/home.html": "{% extends 'frame.html' %}{% block body %}home{% endblock %}",
    "app/templates/bare.html": "bare",
    "tests/test_ops.py": """
        import pytest
        from app.ops import run

        @pytest.mark.parametrize("n", [1, 2])
        def test_double(n):
            assert run("double", n) == 2 * n

        def test_negate():
            assert run("negate", 1) == -1
    """,
    "tests/test_kept.py": """
        import pytest
        from app import kept

        @pytest.fixture(scope="module")
        def db():
            return kept.connect()

        def test_first(): assert kept.first()
        def test_second(): assert kept.second()
        def test_words(): assert kept.words()
        def test_words_again(): assert kept.words()
        def test_db(db): assert db
        def test_db_again(request): assert request.getfixturevalue("db")
    """,
    "tests/test_late_a.py": "def test_a():\n    from app.late import VALUE\n",
    "tests/test_late_b.py": "def test_b():\n    from app.late import VALUE\n",
    "tests/test_pages.py": """
        from app.pages import page

        def test_home(): assert page("home")
        def test_home_again(): assert page("home")
        def test_bare(): assert page("bare")
    """,
}
QUIET = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def record(repo, *options, **variables):
    file = repo.path.with_name("recording")
    return repo.run("record", "-o", file, *options, env=os.environ | QUIET | variables), file


def edit(repo, path, old, new):
    file = repo.path / path
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def listed(repo, file, *options):
    """The command in this process, which spares each question a start of Python."""
    output = repo.path.with_name("selection")
    arguments = ["tests", "--repo", repo.path, "--recording", repo.path / file, "-o", output, *options]
    build_app("tests")(list(map(str, arguments)), standalone_mode=False)
    return output.read_text().split()


def selected(repo, file, *options):
    return {test.rpartition("/")[2].rpartition("::")[2] for test in listed(repo, file, *options)}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("recorded") / "project")
    repo.commit(APP)
    done, file = record(
        repo, "--python", sys.executable, BLASTRADIUS_CACHE_DIR=str(repo.path.with_name("cache"))
    )
    assert done.returncode == 0 and not done.stdout, done.stderr
    assert not repo.git("status", "--porcelain", "--ignored")
    return repo, file


@pytest.fixture
def clone(original, tmp_path):
    """The recording serves another checkout, in another place."""
    original[0].git("clone", "-q", ".", tmp_path / "clone")
    return Repo(tmp_path / "clone"), original[1]


@pytest.mark.parametrize(
    ("path", "old", "new", "tests"),
    [
        ("app/ops.py", "n * 2", "n + n", "test_double"),
        ("app/ops.py", "return n\n", "return +n\n", ""),
        ("app/kept.py", "return 7", "return 8", "test_first test_second"),
        ("app/kept.py", '"db"', '"other"', "test_db test_db_again"),
        ("app/words.txt", "a b", "c", "test_words test_words_again"),
        ("app/late.py", "return 1", "return 2", "test_late_a.py test_late_b.py"),
        ("app/templates/frame.html", "<p>", "<p >", "test_home test_home_again"),
    ],
)
def test_a_change_selects_the_tests_that_live_on_it(clone, path, old, new, tests):
    repo, file = clone
    edit(repo, path, old, new)
    assert selected(repo, file) == set(tests.split())


def test_what_changed_since_the_recording_goes_through_the_static_graph(clone):
    repo, file = clone
    edit(repo, "app/ops.py", "return -n", "return n - double(n)")
    repo.commit({"tests/test_new.py": "from app.ops import double\n\ndef test_new():\n    double(1)\n"})
    edit(repo, "app/ops.py", "n * 2", "n + n")
    assert selected(repo, file) == {"test_double", "test_negate", "test_new"}
    assert "differs in 2 files" in repo.run("tests", "--recording", file).stderr


def test_a_shallow_clone_without_the_recorded_commit_stays_safe(clone, tmp_path):
    repo, file = clone
    edit(repo, "app/ops.py", "return -n", "return n - double(n)")
    repo.commit()
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), tmp_path / "shallow")
    shallow = Repo(tmp_path / "shallow")
    edit(shallow, "app/ops.py", "n * 2", "n + n")
    done = shallow.run("tests", "--recording", file)
    assert "test_ops.py::test_negate" in done.stdout and "fetch that commit" in done.stderr


def test_quick_takes_the_tests_that_ran_the_change_from_afar(clone):
    repo, file = clone
    edit(repo, "app/kept.py", '"db"', '"other"')
    assert "test_db_again" in selected(repo, file, "--quick")


def test_a_recording_in_the_checkout_is_no_change(clone):
    repo, file = clone
    repo.write({"saved.bin": file.read_bytes()})
    edit(repo, "app/ops.py", "n * 2", "n + n")
    assert selected(repo, "saved.bin") == {"test_double"}


def rewritten(content, **fields):
    return gzip.compress(json.dumps(json.loads(gzip.decompress(content)) | fields).encode())


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda content: content[:-40], "damaged"),
        (lambda content: rewritten(content, sets=[]), "damaged"),
        (lambda content: rewritten(content, tests=["../outside.py"] * 20), "damaged"),
        (lambda content: rewritten(content, version=2), "Upgrade"),
        (lambda content: b"SQLite format 3", "not a recording"),
        (lambda content: content, "another project"),
        (lambda content: None, "cannot read"),
    ],
)
def test_a_bad_recording_is_refused(original, repo, spoil, said):
    repo.commit({"other.py": "x = 1\n"})
    file = repo.path.with_name("bad")
    if content := spoil(original[1].read_bytes()):
        file.write_bytes(content)
    done = repo.run("tests", "--recording", file)
    assert done.returncode == 2 and said in done.stderr and "Traceback" not in done.stderr


def test_failures_crashes_and_other_processes_under_xdist(repo):
    tests = """
        import os, subprocess, sys
        from app import ops

        def test_fails_early():
            assert False
            ops.double(1)

        def test_crashes():
            os._exit(3)
            ops.double(1)

        def test_spawns():
            subprocess.run([sys.executable, "-c", "import app.ops"], check=True)

        def test_drops_the_tracer():
            sys.settrace(None)
            ops.double(1)

        def test_double(): ops.double(1)
        def test_negate(): ops.negate(1)
    """
    repo.commit({"app/__init__.py": "", "app/ops.py": APP["app/ops.py"], "tests/test_all.py": tests})
    done, file = record(repo, PYTEST_ADDOPTS="-p xdist -n 1")
    assert done.returncode == 1 and "recorded 6 tests" in done.stderr, done.stderr
    edit(repo, "app/ops.py", "n * 2", "n + n")
    assert selected(repo, file) == {
        f"test_{name}" for name in ("fails_early", "crashes", "spawns", "drops_the_tracer", "double")
    }


@pytest.mark.parametrize("broken", ["import missing_library", "import os\ndef test_b(): os._exit(3)"])
def test_a_file_that_does_not_load_or_a_crash_is_a_failure(repo, broken):
    repo.commit({"test_a.py": "def test_a(): pass\n", "test_b.py": broken})
    done, file = record(repo)
    assert done.returncode == 1 and file.exists()


def test_a_suite_that_cannot_start_leaves_the_old_recording(repo):
    repo.commit({"conftest.py": "import missing_library\n", "test_a.py": "def test_a(): pass\n"})
    repo.path.with_name("recording").write_text("old")
    done, file = record(repo)
    assert done.returncode == 2 and "missing_library" in done.stderr and file.read_text() == "old"


def test_an_interpreter_with_neither_pytest_nor_coverage(repo, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    tests = """
        import unittest
        from app.ops import run

        class Ops(unittest.TestCase):
            def test_double(self): run("double", 1)
            def test_negate(self): run("negate", 1)
    """
    repo.commit({"app/__init__.py": "", "app/ops.py": APP["app/ops.py"], "tests/test_all.py": tests})
    done, file = record(repo, "--python", tmp_path / "bare", PYTHONPATH="")
    assert done.returncode == 0, done.stderr
    edit(repo, "app/ops.py", "n * 2", "n + n")
    assert selected(repo, file) == {"test_double"}


def test_a_django_site_is_recorded_with_its_own_runner(repo):
    repo.commit(SITE)
    done, file = record(repo)
    assert done.returncode == 0, done.stderr

    def labels(path, old, new):
        edit(repo, path, old, new)
        tests = listed(repo, file, "--runner", "django")
        repo.git("checkout", ".")
        return {label.removeprefix("shop.tests") for label in tests}

    pages = {".Pages.test_page", ".Pages.test_page_again"}
    assert labels("site/shop/templates/frame.html", "<p>", "<p >") == pages
    assert labels("site/shop/models.py", "cls.objects.create(", "cls.objects.get_or_create(") == pages
    assert labels("site/shop/models.py", "// 2", "/ 2") == {".Prices.test_even"}
    assert labels("site/conf/settings.py", '"secret"', '"other"') == {""}


def test_analyze_lists_the_tests_that_really_ran_a_function(clone):
    repo, file = clone

    def existing_tests(old, new):
        edit(repo, "app/ops.py", old, new)
        report = repo.json("analyze", "--recording", file)
        repo.git("checkout", ".")
        assert any("recording of 13 tests" in notice["message"] for notice in report["notices"])
        (changed,) = (it for it in report["targets"] if it["id"] == report["changes"][0]["id"])
        assert not changed["tests_unknown"]
        return changed["existing_tests"], report["tests"]

    assert existing_tests("n * 2", "n + n") == (["tests/test_ops.py::test_double"],) * 2
    assert existing_tests("return n\n", "return +n\n") == ([], [])


def test_the_ci_recipe_selects_with_and_without_a_recording(clone, tmp_path):
    repo, file = clone
    page = (Path(__file__).parents[3] / "docs/ci.md").read_text()
    workflow = page.partition("## Selecting tests with a recording")[2].split("```")[1].removeprefix("yaml")
    script = yaml.safe_load(workflow)["jobs"]["tests"]["steps"][-1]["run"]
    edit(repo, "app/ops.py", "n * 2", "n + n")
    repo.commit()
    commands = f'blastradius() {{ {shlex.join(PRODUCT)} "$@"; }}; pytest() {{ cat "${{1#@}}"; }}\n'
    for recording, selects_negate in ((file, False), (tmp_path / "absent", True)):
        variables = {"RECORDING": str(recording), "GITHUB_BASE_REF": "main", "RUNNER_TEMP": str(tmp_path)}
        run = subprocess.run(
            ["bash", "-ec", commands + script], cwd=repo.path, env=os.environ | variables, capture_output=True
        )
        assert (
            b"test_ops.py" in run.stdout
            and (run.stdout != b"tests/test_ops.py::test_double\n") == selects_negate
        )


def test_a_coverage_without_its_c_part_is_announced(repo, tmp_path):
    shutil.copytree(
        Path(coverage.__file__).parent, tmp_path / "pure/coverage", ignore=shutil.ignore_patterns("*.so")
    )
    repo.commit({"test_a.py": "def test_a(): pass\n"})
    done, _ = record(repo, PYTHONPATH=str(tmp_path / "pure"))
    assert done.returncode == 0 and "install `coverage`" in done.stderr
