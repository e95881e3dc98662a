"""Each command on a Python that calls itself Windows, and lacks what that lacks."""

import subprocess
import sys

import pytest

AS_ON_WINDOWS = """
import os, platform, signal, sys
platform.system = lambda: "Windows"
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pwd", "resource", "termios"]))
del os.fork, os.killpg, os.O_NOFOLLOW, os.O_NONBLOCK, signal.SIGHUP
os.supports_dir_fd.clear()
from blastradius.frontends.cli.main import main
main()
"""


@pytest.fixture
def on_windows(repo):
    repo.commit({"tax.py": "def rate(kind): pass\n", "cart.py": "import tax\ntax.rate(1)\n"})
    repo.write({"tax.py": "def rate(kind, region): pass\n"})
    command = [sys.executable, "-P", "-c", AS_ON_WINDOWS]
    return lambda *words: subprocess.run([*command, *words], cwd=repo.path, capture_output=True, text=True)


@pytest.mark.parametrize("command", ["verify", "synth --out tests", "record", "demo --verify"])
def test_a_command_that_runs_code_says_that_it_cannot(on_windows, command):
    done = on_windows(*command.split())
    assert done.returncode == 2
    assert "WSL" in done.stderr and "Traceback" not in done.stderr


def test_the_analysis_needs_none_of_it(on_windows):
    done = on_windows("analyze")
    assert (done.returncode, "cart.py:2" in done.stdout) == (1, True), done.stderr
