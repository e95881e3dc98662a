"""What the commands say to someone who is new to them."""

import os
import pty
import signal
import subprocess

import pytest

from tests.cases import analyze_files
from tests.support import PRODUCT, run

CALLER = "from tax import rate\ndef total():\n    return rate(kind=1)\n"


@pytest.fixture
def renamed(repo):
    repo.commit({"tax.py": "def rate(kind): ...\n", "cart.py": CALLER})
    repo.commit({"tax.py": "def rate(category): ...\n"})
    return repo


@pytest.mark.parametrize("group", [[], ["catalog"], ["cache"]])
def test_no_summary_of_a_command_is_cut_off(group):
    listing = run(*group, "--help").stdout.partition("Commands:")[2]
    assert listing and "..." not in listing


@pytest.mark.parametrize("command", ["fix", "baseline", "verify", "synth --out tests"])
def test_a_forgotten_range_is_named(renamed, command):
    done = renamed.run(*command.split())
    assert "give a range such as main...HEAD" in done.stderr
    assert "No errors" not in done.stdout


def test_fix_says_that_a_range_does_not_hold_its_edits_yet(renamed):
    assert "commit them" in renamed.run("fix", "HEAD^!").stdout


def test_comment_takes_a_patch_as_analyze_does(renamed):
    done = renamed.run("comment", "--dry-run", "--diff", "-", "--base", "HEAD^", stdin=renamed.git("show"))
    assert done.returncode == 1 and "params-renamed" in done.stdout


def test_tests_that_cannot_start_leave_no_gap_and_name_the_option(renamed):
    renamed.write({"tax.py": "def rate(kind):\n    return 2\n"})
    renamed.write({"test_tax.py": "import not_installed\ndef test_rate():\n    assert not_installed\n"})
    done = renamed.run("verify")
    assert done.returncode == 2 and "Give --python" in done.stderr
    assert "inconclusive" in done.stdout and "The gap" not in done.stdout


def test_history_prints_no_empty_table(repo):
    repo.commit({"notes.txt": "Hello"})
    text = repo.run("history", "HEAD").stdout
    assert "1 commit analyzed" in text and "pattern" not in text


@pytest.mark.parametrize("server", ["lsp", "mcp"])
def test_a_server_on_a_terminal_explains_itself_and_ends_on_ctrl_c(repo, server):
    ours, theirs = pty.openpty()
    with subprocess.Popen([*PRODUCT, server], cwd=repo.path, stdin=theirs, stderr=subprocess.PIPE) as process:
        try:
            assert b"Ctrl-C ends it" in process.stderr.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == -signal.SIGINT and not process.stderr.read()
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


@pytest.mark.parametrize("edit", ["def rate(category): ...\n", "def levy(): ...\n"])
def test_the_advice_for_broken_top_level_code_is_a_sentence(edit):
    base = {"tax.py": "def rate(kind): ...\n", "cart.py": "from tax import rate\nrate(kind=1)\n"}
    target = analyze_files(base, {**base, "tax.py": edit}).targets[0]
    assert target.check.startswith("Run the top level of cart.py as far as the ")


def test_the_ready_overview_is_the_one_that_typer_prints():
    through_typer = run("--help", "--help", env={"COLUMNS": "120"})
    assert run("--help").stdout == through_typer.stdout, "update blastradius/frontends/cli/overview.py"
