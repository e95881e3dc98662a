import json
import shlex
import sys

from tests.execution.synth.support import pytest_outcomes, reason_for, synthesize
from tests.execution.verify.support import BEFORE

NEW = {"calc/core.py": BEFORE["calc/core.py"] + "\ndef third(n):\n    return n / 3\n"}
SCRIPT = """
import json, pathlib, sys
folder = pathlib.Path(__file__).parent
asked = len(list(folder.glob("question*")))
(folder / f"question{asked}").write_text(sys.stdin.read())
print(json.loads((folder / "answers").read_text())[asked])
"""


def generator(folder, answers):
    """A stand-in for a model, which gives these answers in turn and keeps the questions."""
    (folder / "answers").write_text(json.dumps(answers))
    (folder / "generator.py").write_text(SCRIPT)
    return shlex.join([sys.executable, str(folder / "generator.py")])


def test_a_failed_attempt_is_retried_with_its_error(repo, tmp_path):
    repo.commit(BEFORE)
    repo.commit(NEW)
    good = "def test_third():\n    assert third(6) == 2\n"
    wrong = "def test_wrong():\n    assert third(6) == 5, 'six'\n"
    imports = "from calc.core import third\n\n"
    answers = ["def test_(:", imports + wrong, f"Here it is:\n```python\n{imports}{wrong}\n{good}```\nEnjoy!"]
    synthesis = synthesize(repo, "--generator", generator(tmp_path, answers))
    first, second, third = ((tmp_path / f"question{number}").read_text() for number in range(3))
    assert "calc/core.py::third" in first
    assert "+    return n / 3" in first
    assert "syntax error" in second
    assert "AssertionError: six" in third
    assert [(it["strategy"], it["on_head"]) for it in synthesis["results"]] == [("generator", "passed")]
    assert "# Verdict:" in (repo.path / synthesis["files"][0]).read_text()
    assert pytest_outcomes(repo.path) == {"test_third": "PASSED"}


def test_attempts_are_bounded_and_a_placeholder_is_never_kept(repo, tmp_path):
    repo.commit(BEFORE)
    repo.commit(NEW)
    answers = ["from calc.core import third\n\ndef test_nothing():\n    assert True\n"] * 9
    synthesis = synthesize(repo, "--generator", generator(tmp_path, answers))
    assert len(list(tmp_path.glob("question*"))) == 3
    assert "no test function with an assertion" in reason_for(synthesis, "third")
    assert synthesis["files"] == []
    assert repo.git("status", "--short") == ""
