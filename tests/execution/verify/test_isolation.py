import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import venv
from pathlib import Path

import pytest

from tests.execution.verify.support import (
    BEFORE,
    CHANGE,
    FIX,
    PROOF,
    SHALLOW,
    by_name,
    commit_fix,
    oldest_python,
    verdicts,
)
from tests.support import PRODUCT

BWRAP = (
    "bwrap --ro-bind / / --dev /dev --proc /proc --bind {scratch} {scratch} --unshare-all --die-with-parent"
)
LEAVE_CHILDREN = """
import subprocess, sys

def leave_children(log):
    for detached in (False, True):
        sleeper = [sys.executable, "-c", "import time; time.sleep(600)"]
        child = subprocess.Popen(sleeper, start_new_session=detached)
        with open(log, "a") as file:
            print(child.pid, file=file)
"""


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """The folder in which blastradius makes its scratch folders."""
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    return tmp_path / "temporary"


def living(log):
    return [pid for pid in log.read_text().split() if Path("/proc", pid).exists()]


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc")
def test_unruly_tests_get_a_verdict_and_leave_nothing_behind(repo, tmp_path, temporary):
    log = tmp_path / "children"
    tests = f"""{LEAVE_CHILDREN}
import os, signal, time

def test_hangs():
    time.sleep(600)

def test_leaves_children_and_litter():
    leave_children({str(log)!r})
    os.makedirs("locked/inner")
    os.chmod("locked", 0)

def test_floods():
    while True:
        print("x" * 10**6)

def test_kills_its_interpreter():
    os.kill(os.getpid(), signal.SIGKILL)

def test_exits_quietly():
    os._exit(0)

def test_hoards():
    bytearray(2**30)

def test_last():
    pass
"""
    commit_fix(
        repo, {"tests/test_unruly.py": tests, "tests/test_a.py": "import os\nos._exit(0)\ndef test_a(): ..."}
    )
    before = contents(repo.path)
    results = by_name(repo.json("verify", CHANGE, "--timeout", 2, "--memory", 512, *SHALLOW))
    reasons = {
        "test_a": "exited with status 0",
        "test_hangs": "within 2 s",
        "test_floods": "printed more than",
        "test_kills_its_interpreter": "SIGKILL",
        "test_exits_quietly": "exited with status 0",
        "test_hoards": "MemoryError",
    }
    for name, reason in reasons.items():
        assert results[name]["verdict"] == "inconclusive"
        assert reason in results[name]["reason"]
    assert (
        results["test_last"]["verdict"]
        == results["test_leaves_children_and_litter"]["verdict"]
        == "passes-both"
    )
    assert len(log.read_text().split()) == 4
    assert living(log) == []
    assert list(temporary.iterdir()) == []
    assert contents(repo.path) == before


@pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc")
@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_nothing_behind(repo, tmp_path, temporary, interruption):
    log = tmp_path / "children"
    log.touch()
    test = f"""{LEAVE_CHILDREN}
import os, signal, time

def test_stubborn():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    leave_children({str(log)!r})
    with open({str(log)!r}, "a") as file:
        print(os.getpid(), file=file)
    time.sleep(600)
"""
    commit_fix(repo, {"tests/test_slow.py": test})
    process = subprocess.Popen(
        [*PRODUCT, "verify", CHANGE, *SHALLOW],
        cwd=repo.path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # a background job inherits it ignored
    )
    while len(log.read_text().split()) < 3:
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(interruption)
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 128 + interruption
    assert living(log) == []
    assert list(temporary.iterdir()) == []


def test_only_named_variables_and_files_are_brought(repo, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "made-up")
    monkeypatch.setenv("REGION", "north")
    test = """
        import os, subprocess

        def test_surroundings():
            assert "DEPLOY_TOKEN" not in os.environ
            assert (os.environ["REGION"], os.environ["MODE"]) == ("north", "a=b")
            assert open(".env").read() == open("built/lib").read() == "x"
            assert not os.path.exists("notes.txt")
            assert subprocess.check_output("./link") == b"hello\\n"
    """
    repo.write({"tool": "#!/bin/sh\necho hello\n", ".gitignore": ".env\nbuilt\nnotes.txt\n"})
    (repo.path / "tool").chmod(0o755)
    (repo.path / "link").symlink_to("tool")
    commit_fix(repo, {"tests/test_env.py": test, ".env": "x", "built/lib": "x", "notes.txt": "x"})
    options = ["--env", "REGION", "--env", "MODE=a=b", "--copy", ".env", "--copy", "built"]
    assert verdicts(repo.json("verify", CHANGE, *options, *SHALLOW)) == {"test_surroundings": "passes-both"}


def environment_with(folder, path_file):
    """An interpreter that has our pytest, and one more .pth file."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "project.pth").write_text(f"{Path(pytest.__file__).parents[1]}\n{path_file}\n")
    return packages


FINDER = """
import sys
from importlib.util import spec_from_file_location

class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return spec_from_file_location(name, {init!r}) if name == "calc" else None

sys.meta_path.insert(0, Finder)
"""


@pytest.mark.parametrize("install", ["path", "finder", "imported at start-up"])
def test_an_editable_install_never_stands_in_for_a_side(repo, tmp_path, install):
    repo.commit({f"src/{path}": text for path, text in BEFORE.items()})
    repo.commit({**{f"src/{path}": text for path, text in FIX.items()}, **PROOF})
    line = {
        "path": repo.path / "src",
        "finder": "import finder",
        "imported at start-up": "import finder, calc",
    }
    packages = environment_with(tmp_path / "venv", line[install])
    (packages / "finder.py").write_text(FINDER.format(init=str(repo.path / "src/calc/__init__.py")))
    done = repo.run("verify", CHANGE, "--python", tmp_path / "venv/bin/python", "--repeat", 0, *SHALLOW)
    if install == "imported at start-up":
        assert done.returncode == 2
        assert "not from the scratch copy" in done.stderr
    else:
        assert "1 proves-change" in done.stdout


def test_the_oldest_interpreter(repo):
    commit_fix(repo)
    verification = repo.json("verify", CHANGE, "--python", oldest_python(), "--repeat", 0)
    assert verdicts(verification) == {"test_odd": "proves-change"}
    assert verification["gap"]["changes"][0]["executed"] == [2]


def test_bubblewrap_cuts_the_network_and_makes_the_root_read_only(repo, tmp_path):
    trial = [*BWRAP.format(scratch=tmp_path).split(), "true"]
    if not shutil.which("bwrap") or subprocess.run(trial, capture_output=True).returncode:
        pytest.skip("needs bubblewrap, on a machine that allows namespaces")
    with socket.create_server(("127.0.0.1", 0)) as server:
        tests = f"""
            import socket

            def test_connects():
                socket.create_connection({server.getsockname()}, timeout=5).close()

            def test_writes_outside():
                open({str(tmp_path / "outside")!r}, "w").close()

            def test_writes_inside(tmp_path):
                (tmp_path / "file").touch()
        """
        commit_fix(repo, {**PROOF, "tests/test_reach.py": tests})
        boxed = verdicts(repo.json("verify", CHANGE, "--sandbox", BWRAP, "--repeat", 0, *SHALLOW))
        assert not (tmp_path / "outside").exists()
        free = verdicts(repo.json("verify", CHANGE, "--repeat", 0, *SHALLOW))
    assert free["test_connects"] == free["test_writes_outside"] == "passes-both"
    assert boxed == free | {"test_connects": "fails-both", "test_writes_outside": "fails-both"}
    assert boxed["test_odd"] == "proves-change"


@pytest.mark.parametrize(
    ("option", "value", "advice"),
    [
        ("--python", "no/such/python", "Give --python"),
        ("--python", "bare", "cannot import pytest"),
        ("--env", "NOT_SET_ANYWHERE", "no such variable"),
        ("--copy", "../elsewhere", "no such file"),
        ("--sandbox", "no-such-sandbox --flag", "names no program"),
        ("--sandbox", "false", "Check --sandbox"),
        ("--test", "tests/test_absent.py", "no such file"),
    ],
)
def test_bad_options(repo, tmp_path, temporary, option, value, advice):
    commit_fix(repo)
    (tmp_path / "elsewhere").touch()
    if value == "bare":
        venv.create(tmp_path / "bare", symlinks=True)
        value = os.fspath(tmp_path / "bare")
    done = repo.run("verify", CHANGE, option, value)
    assert done.returncode == 2
    assert advice in done.stderr
    assert list(temporary.iterdir()) == []
