"""What a release wrote or read must open whole in every later one.

A folder here holds one release's files. Never edit or regenerate them: a new format gets a new folder.
"""

import json
from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest

import blastradius
from blastradius.engine.policy.baseline import extended
from blastradius.engine.policy.loading import settings_file
from blastradius.frontends.forge.comment_text import comment_text
from blastradius.frontends.render.formats import FORMATS, render
from blastradius.frontends.render.json_report import from_json, to_data
from blastradius.model.report import Revision
from blastradius.model.settings import PathLevels, Settings
from tests.released.project import BASE, HEAD
from tests.support import run

STORED = Path(__file__).with_name("0.1")


def holds(now, stored):
    """Later releases may add fields, and nothing else."""
    if isinstance(stored, dict):
        return all(key in now and holds(now[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(now) == len(stored) and all(map(holds, now, stored))
    return now == stored


@pytest.mark.parametrize(
    ("stored", "name"), [("settings.toml", "blastradius.toml"), ("tool-table.toml", "pyproject.toml")]
)
def test_settings_keep_their_meaning(stored, name):
    assert settings_file(name, (STORED / stored).read_bytes()).settings() == Settings(
        exclude=("vendor", "*_pb2.py"),
        import_roots=("src",),
        test_paths=("checks",),
        baseline="accepted.json",
        guards=("staff_only",),
        write_calls=("store.put",),
        event_senders=("bus.emit",),
        cache_calls=("forget_*",),
        levels={"auth-check-missing": "error", "boundary-untested": "off", "default-changed": "warning"},
        per_path=(PathLevels(("src/legacy",), {"required-param-added": "note"}),),
    )


def test_a_baseline_and_an_ignore_comment_still_accept_their_findings(repo):
    stored = {"blastradius.toml": "settings.toml", "accepted.json": "accepted.json"}
    repo.commit(BASE | {name: (STORED / file).read_bytes() for name, file in stored.items()})
    repo.write(HEAD)
    report = blastradius.analyze(repo=repo.path)
    entries = json.loads((STORED / "accepted.json").read_bytes())["accepted"]
    accepted = {(it.finding.fingerprint, it.reason) for it in report.suppressed if it.by == "baseline"}
    assert accepted == {(it["fingerprint"], it["reason"]) for it in entries}
    assert [it.reason for it in report.suppressed if it.by == "comment"] == ["never exported"]
    # The unparsable draft, which the stored report lists as skipped, is the only error left.
    assert [it.pattern for it in report.findings if it.level == "error"] == ["syntax-error"]


def test_a_baseline_that_is_written_again_loses_nothing():
    stored = (STORED / "accepted.json").read_bytes()
    written, _ = extended("accepted.json", stored, [], "")
    assert holds(json.loads(written)["accepted"], json.loads(stored)["accepted"])


def test_a_saved_report_opens_whole_fits_the_schema_and_renders():
    text = (STORED / "report.json").read_bytes()
    report, stored = from_json(text), json.loads(text)
    assert all(stored.values()) and holds(to_data(report), stored)
    jsonschema.validate(stored, json.loads(run("schema").stdout))
    assert all("required-param-added" in render(report, format) for format in FORMATS)


def test_a_saved_report_of_a_merge_a_bump_and_a_checkout_opens_whole():
    text = (STORED.with_name("0.2") / "report.json").read_bytes()
    report, stored = from_json(text), json.loads(text)
    assert report.edges and report.dependencies and report.merged_lines and holds(to_data(report), stored)
    jsonschema.validate(stored, json.loads(run("schema").stdout))
    assert all("dependency-break" in render(report, format) for format in FORMATS)
    assert "@plugin/extra.py:4" in render(report, "text")


def test_a_saved_report_still_becomes_a_comment():
    done = run("comment", "--dry-run", "--report", STORED / "report.json")
    assert done.returncode == 1 and done.stdout.startswith("<!-- blastradius -->")
    assert "src/shop/cart.py:4" in done.stdout


def test_a_recording_still_selects(repo):
    folder = STORED.with_name("recording-1")
    files = json.loads((folder / "project.json").read_bytes())
    repo.commit(files)
    repo.write({"calc.py": files["calc.py"].replace("n / 2", "n * 0.5")})
    selection = repo.json("tests", "--recording", folder / "recording.json.gz")
    assert selection["tests"] == ["test_calc.py::test_first"]


def test_a_posted_comment_is_still_remembered():
    old = (STORED.with_name("comment-1") / "comment.md").read_text(encoding="utf-8")
    report = from_json((STORED / "report.json").read_bytes())
    mended = replace(report, head=Revision("HEAD", "f" * 40), findings=(), skipped=(), notices=())
    assert "resolved: `required-param-added at src/shop/cart.py:4`" in comment_text(mended, "", old=old)
