"""Edits and slips that a first day with the tool brought up."""

import pytest

from tests.cases import analyze_files
from tests.frontends.cli.test_ordinary_use import run_with

FLAG = "def flag(name):\n    value = name.strip()\n    return value.lower() == 'yes'\n"
USER = "from util import flag\ndef run():\n    return flag('a')\n"


@pytest.mark.parametrize(
    "bystander", ["import sys\ndef root(name):\n    return sys.modules[name]\n", "# Used by docker exec.\n"]
)
def test_a_module_that_only_mentions_dynamic_features_still_loses_names(bystander):
    base = {"util.py": bystander + FLAG, "cli.py": USER}
    report = analyze_files(base, {**base, "util.py": bystander})
    assert [(it.pattern, it.level, it.path) for it in report.findings] == [
        ("symbol-removed", "error", "cli.py")
    ]


def test_a_half_done_rename_is_blamed_on_the_definition_and_can_be_fixed():
    base = {"util.py": FLAG, "app.py": USER, "cli.py": "import app\n" + USER}
    head = {**base, **{it: base[it].replace("flag", "switch") for it in ("util.py", "app.py")}}
    (error,) = (it for it in analyze_files(base, head).findings if it.level == "error")
    assert error.cause.startswith("util.py::") and "switch" in error.message and error.edits


def test_a_target_names_the_file_of_a_finding_in_a_test():
    base = {
        "util.py": FLAG,
        "test_util.py": "from util import flag\ndef test_it():\n    assert flag(name='')\n",
    }
    target = analyze_files(base, {**base, "util.py": FLAG.replace("name", "text")}).targets[0]
    assert "error at test_util.py:3" in target.reason
    assert "Run test_it as far as" in target.check


@pytest.mark.parametrize(("path", "advice"), [("util.py", "not files"), (".", "not folders")])
def test_a_path_in_place_of_a_change_is_explained(repo, path, advice):
    repo.commit({"util.py": FLAG})
    assert advice in repo.run("analyze", path).stderr


def test_ctrl_c_during_the_start_is_no_traceback(repo):
    interrupt = (
        "import sys\nclass Finder:\n    def find_spec(self, name, *_):\n"
        "        if name == 'typer':\n            raise KeyboardInterrupt\nsys.meta_path.insert(0, Finder())"
    )
    done = run_with(interrupt, repo, "analyze")
    assert (done.returncode, done.stderr) == (130, "")
