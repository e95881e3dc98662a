"""Runs the recipe in docs/agents.md as Claude Code would: the command in a shell, the event on its input."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import Repo

PAGE = (Path(__file__).parents[3] / "docs" / "agents.md").read_text(encoding="utf-8")
RECIPE = PAGE.partition("## A stop hook")[2]
FIRST_STOP = {"hook_event_name": "Stop", "stop_hook_active": False}


def block(language):
    return re.search(rf"```{language}\n(.*?)```", RECIPE, re.DOTALL)[1]


@pytest.fixture
def project(repo):
    calls = "".join(f"tax.rate({number})\n" for number in range(45))
    repo.commit(
        {
            ".claude/hooks/broken_callers.py": block("python"),
            "tax.py": "def rate(kind): ...\n",
            "cart\x1b.py": f"import tax\n{calls}",
        }
    )
    return repo


def stop(project, event, arguments=""):
    (hook,) = json.loads(block("json"))["hooks"]["Stop"][0]["hooks"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        f"{hook['command']} {arguments}",
        shell=True,
        input=json.dumps({"cwd": str(project.path), **event}),
        env={**os.environ, "PATH": path, "CLAUDE_PROJECT_DIR": str(project.path)},
        cwd=project.path.parent,
        capture_output=True,
        encoding="utf-8",
    )


def test_agent_is_handed_its_broken_callers_once(project):
    assert stop(project, FIRST_STOP).returncode == 0
    project.write({"tax.py": "def rate(kind, region): ...\n"})
    held = stop(project, FIRST_STOP)
    assert held.returncode == 2
    assert "cart\\x1b.py:2: rate() now requires 'region'" in held.stderr and "and 5 more" in held.stderr
    assert stop(project, {**FIRST_STOP, "stop_hook_active": True}).returncode == 0
    assert stop(project, {"hook_event_name": "Stop"}).returncode == 0


def test_failure_of_the_tool_goes_to_the_user_and_holds_nobody(project):
    project.write({"blastradius.toml": "not toml"})
    done = stop(project, FIRST_STOP)
    assert done.returncode == 1 and "blastradius.toml" in done.stderr


def test_hook_follows_the_agent_into_a_worktree_but_not_out_of_the_repository(project, tmp_path):
    worktree = Repo(tmp_path / "work tree")
    project.git("worktree", "add", "-q", "-b", "task", worktree.path)
    worktree.commit({"tax.py": "def rate(kind, region): ...\n", "docs/notes.txt": ""})
    held = stop(project, {**FIRST_STOP, "cwd": str(worktree.path / "docs")}, "main")
    assert held.returncode == 2 and "requires 'region'" in held.stderr

    project.write({"tax.py": "def rate(kind, year): ...\n"})
    elsewhere = Repo.create(tmp_path / "elsewhere")
    assert "requires 'year'" in stop(project, {**FIRST_STOP, "cwd": str(elsewhere.path)}).stderr
