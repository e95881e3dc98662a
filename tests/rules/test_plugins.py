"""The example of docs/plugins.md, taken from the page and run through the command line."""

import json
import os
import re
import tomllib
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs/plugins.md").read_text(encoding="utf-8")
EXAMPLE = dict(re.findall(r"(?s)```(toml|python)\n(.*?)```", PAGE))


@pytest.fixture
def analyze(repo, tmp_path):
    repo.commit(
        {
            "sums.py": "def add_up(): ...\n",
            "cart.py": "import sums\n\ndef price():\n    return sums.add_up()\n",
            "tests/test_sums.py": "from sums import add_up\n\ndef test_sum():\n    assert not add_up()\n",
        }
    )
    repo.commit({"sums.py": "from warnings import deprecated\n\n@deprecated('old')\ndef add_up(): ...\n"})
    metadata = tmp_path / "site/house_rules-1.0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: house-rules\nVersion: 1.0\n")
    ((group, points),) = tomllib.loads(EXAMPLE["toml"])["project"]["entry-points"].items()
    ((pattern, module),) = points.items()
    (metadata / "entry_points.txt").write_text(f"[{group}]\n{pattern} = {module}\n")

    def with_plugin(appended=""):
        (metadata.parent / f"{module}.py").write_text(EXAMPLE["python"] + appended)
        environment = {**os.environ, "PYTHONPATH": str(metadata.parent), "BLASTRADIUS_DEBUG": ""}
        report = json.loads(repo.run("analyze", "HEAD~1..HEAD", "--format", "json", env=environment).stdout)
        return [it for it in report["findings"] if it["pattern"] == pattern], report

    return with_plugin


def test_the_example_reports_the_call_outside_the_tests(analyze):
    (found,), report = analyze()
    assert (found["path"], found["line"], found["level"]) == ("cart.py", 4, "warning")
    assert (found["message"], found["cause"]) == ("add_up() is now deprecated", "sums.py::add_up")
    assert "house-rules" in report["change_types"]


def test_a_plugin_can_print_and_point_at_the_old_revision(analyze):
    (found,), _ = analyze(
        "def detect(patch):\n"
        "    print('looking')\n"
        "    return [finding(it.old.node, it.old.id, it) for it in patch.changes if it.old and it.old.node]\n"
    )
    assert (found["side"], found["line"], found["message"]) == ("base", 1, "sums.py::add_up")


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("raise SystemExit(0)", "tried to exit"),
        ("yield 'text'", "must yield"),
        ("yield finding(ast.parse('x').body[0], 'x', patch.changes[0])", "came from the patch"),
    ],
)
def test_a_faulty_plugin_is_named_in_the_report(analyze, body, said):
    found, report = analyze(f"def detect(patch):\n    {body}\n")
    assert not found
    assert said in json.dumps(report)
    assert "deprecated-call crashed" in json.dumps(report)
