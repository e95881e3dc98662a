"""Runs `synth`, and then pytest on what it wrote, as a user would."""

import os
import re
import subprocess
import sys

from tests.execution.verify.support import CHANGE, SHALLOW


def synthesize(repo, *options, out="tests"):
    # The search ends by itself; the budget is only too large to be met on a busy machine.
    return repo.json("synth", CHANGE, "--out", out, "--budget", 600, "--repeat", 0, *SHALLOW, *options)


def written_for(synthesis, name):
    return [it for it in synthesis["results"] if it["target"].endswith(f"::{name}")]


def reason_for(synthesis, name):
    return " ".join(it["reason"] for it in synthesis["untested"] if it["target"].endswith(f"::{name}"))


def pytest_outcomes(folder, *arguments):
    """Each test function's name, with PASSED, FAILED or ERROR."""
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-rA",
        "--tb=no",
        "-p",
        "no:cacheprovider",
        *map(str, arguments),
    ]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    output = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True).stdout
    return {name: outcome for outcome, name in re.findall(r"(?m)^(PASSED|FAILED|ERROR) \S*::(\w+)", output)}


def assert_verdicts_hold(synthesis, outcomes):
    for result in synthesis["results"]:
        assert outcomes[result["test"].rpartition("::")[2]] == (
            "PASSED" if result["on_head"] == "passed" else "FAILED"
        )
