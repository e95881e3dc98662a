"""pytest itself judges the selection, on projects that mix the ways of writing a test in `shapes.txt`."""

import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cases import Case

SHAPES = re.split(r"^== .*\n", Path(__file__).with_name("shapes.txt").read_text(), flags=re.MULTILINE)[1:]
if pytest.version_tuple < (8, 3):  # which cannot collect a project that has an abstract test class
    SHAPES = [shape for shape in SHAPES if "abstractmethod" not in shape]
RATES = "def low():\n    return {}\ndef high():\n    return {}\n"
SETTINGS = """[pytest]
pythonpath = .
testpaths = test*
norecursedirs = old __pycache__
addopts = --ignore tests/live --ignore-glob=*_slow.py --deselect tests/test_dropped.py::test_dropped
"""
DOCTESTS = "  --doctest-modules --ignore-glob=*conftest.py\n"


def project(seed):
    """Each shape calls one of two functions. Some share a file with another shape."""
    chance = random.Random(seed)
    files = {"rates.py": RATES.format(1, 1), "pytest.ini": SETTINGS + DOCTESTS * (seed % 2)}
    for number, shape in enumerate(SHAPES):
        shares = seed > 1 and "--" not in shape and chance.random() < 0.5
        place = chance.randrange(8) + len(SHAPES) if shares else number
        text = f"-- tests/d{place}/test_{place}.py --\n" + re.sub(r"N\b|(?<=_)N(?=_)", str(number), shape)
        text = text.replace("DIR", f"tests/d{number}")
        text = text.replace("CALL", f"rates.{chance.choice(['low', 'high'])}() == 1")
        for path, body in Case(text).head.items():
            imports = "import abc, sys, unittest, pytest, rates\n" if path.endswith(".py") else ""
            files[path] = files.get(path, imports) + body
    return files


def outcomes(repo, *arguments):
    command = [sys.executable, "-B", "-m", "pytest", "-qrA", "--tb=no", "--assert=plain", *arguments]
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": ""}
    done = subprocess.run(command, cwd=repo.path, env=environment, capture_output=True, text=True)
    assert done.returncode == 1, done.stdout + done.stderr
    return {test: outcome for outcome, test in re.findall(r"^(PASSED|FAILED|ERROR) (\S+)", done.stdout, re.M)}


@pytest.mark.parametrize("seed", range(int(os.environ.get("SELECTION_SEEDS", "3"))))
def test_selection_collects_and_holds_every_failure_and_nothing_that_is_ignored(repo, seed):
    repo.commit({**project(seed), ".gitignore": ".pytest_cache"})
    for rates in ((2, 1), (1, 2)):
        repo.write({"rates.py": RATES.format(*rates)})
        selected = repo.run("tests").stdout.splitlines()
        assert selected and not {".", "tests"} & {*selected}
        whole, part = outcomes(repo), outcomes(repo, *selected)
        assert {test for test, outcome in whole.items() if outcome != "PASSED"} - {*part} == set()
        assert {*part} - {*whole} == set()
        assert "tests/d0/test_0.py::test_0_apart" not in part


def test_doctest_run_with_two_loose_conftests_collects(repo):
    test = "import rates\ndef test_it():\n    assert rates.low() == 1\n"
    files = {"rates.py": RATES.format(1, 1), "pytest.ini": SETTINGS + "  --doctest-modules\n"}
    for name in "ab":
        files[f"tests/{name}/conftest.py"] = "collect_ignore = list()\n"
        files[f"tests/{name}/test_{name}.py"] = test
    repo.commit(files)
    repo.write({"rates.py": RATES.format(2, 1)})
    assert [*outcomes(repo, *repo.run("tests").stdout.splitlines()).values()] == ["FAILED", "FAILED"]
