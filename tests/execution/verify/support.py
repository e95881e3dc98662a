"""A small project with a fix, and ways to read what `verify` says of it."""

import os
import shutil
import subprocess

import pytest

# Plug-ins that happen to be installed here would double the time of each run.
SHALLOW = ("--env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
CHANGE = "HEAD~1..HEAD"

BEFORE = {"calc/__init__.py": "", "calc/core.py": "def half(n):\n    return n // 2\n"}
FIX = {"calc/core.py": "def half(n):\n    return n / 2\n"}
PROOF = {"tests/test_half.py": "from calc.core import half\n\ndef test_odd():\n    assert half(3) == 1.5\n"}


def commit_fix(repo, files=PROOF):
    repo.commit(BEFORE)
    repo.commit({**FIX, **files})


def by_name(verification, tests_from="head"):
    results = (it for it in verification["results"] if it["tests_from"] == tests_from)
    return {result["test"].rpartition("::")[2]: result for result in results}


def verdicts(verification, tests_from="head"):
    return {name: result["verdict"] for name, result in by_name(verification, tests_from).items()}


def oldest_python():
    """Python 3.8 with pytest: BLASTRADIUS_TEST_PYTHON, or python3.8 on the PATH."""
    python = os.environ.get("BLASTRADIUS_TEST_PYTHON") or shutil.which("python3.8")
    if not python or subprocess.run([python, "-c", "import pytest"], capture_output=True).returncode:
        pytest.skip("needs Python 3.8 with pytest: set BLASTRADIUS_TEST_PYTHON")
    return python
