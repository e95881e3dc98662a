import os
import subprocess

import pytest

from tests.support import PRODUCT


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("command", ["analyze", "--version", "--help", "analyze --help"])
def test_a_full_disk_is_a_plain_error(repo, command):
    repo.commit({"a.py": ""})
    with open("/dev/full", "wb") as full:
        arguments = [*PRODUCT, *command.split()]
        done = subprocess.run(arguments, cwd=repo.path, stdout=full, stderr=subprocess.PIPE, text=True)
        assert subprocess.run(arguments, cwd=repo.path, stdout=full, stderr=full).returncode == 2
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2
    assert line.startswith("blastradius: error: cannot write") and "No space left" in line


@pytest.mark.parametrize("format", ["dot", "graphml"])
def test_file_names_stay_text_in_graphs_and_diagnostics(repo, format):
    code = "def f():\n    f()\n"
    repo.commit({"a\u202eb##[error]c.py": code, "bad\nline\u202e.py": "def ("})
    done = repo.run("graph", "--format", format)
    (line,) = done.stderr.splitlines()
    assert "bad\\nline\\u202e.py" in line
    assert "u202eb" in done.stdout
    assert "\u202e" not in done.stdout and "##[" not in done.stdout
