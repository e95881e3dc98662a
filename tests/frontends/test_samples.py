import json
import shutil
import sys

import pytest

from blastradius.frontends.samples import Sample, sample_named, samples
from tests.execution.synth.support import assert_verdicts_hold, pytest_outcomes, synthesize
from tests.support import Repo, run

CHANGE_TYPES = {
    "contract-change",
    "cascade",
    "new-write-endpoint",
    "schema-migration",
    "type-widening",
    "config-drift",
    "test-tampering",
}
# The test that `synth` must write for each sample's fault. `demo --verify` covers the default sample.
EXPOSED_BY = {
    "cascade": "test_attachment_header_still_returns",
    "config-drift": "test_destination_still_returns",
    "new-write-endpoint": "test_cancel_needs_credentials",
    "new-write-endpoint-fastapi": "test_move_stock_is_all_or_nothing",
    "schema-migration": "test_migrations_match_the_models",
    "test-tampering": "test_parse_row_still_returns",
    "type-widening": "test_stop_display_countdown_still_returns",
}


def test_demo_analyzes_the_default_sample_and_lists_the_others():
    done = run("demo")
    assert done.returncode == 0
    assert "billing/reminders.py:10" in done.stdout
    listed = {it["name"] for it in json.loads(run("demo", "--list", "--format", "json").stdout)["samples"]}
    assert CHANGE_TYPES <= listed == {"contract-change", *EXPOSED_BY}
    assert all(name in done.stdout for name in EXPOSED_BY)


@pytest.mark.parametrize("name", sorted(CHANGE_TYPES))
def test_a_sample_is_classified_as_its_name_says(name):
    assert name in json.loads(run("demo", name, "--format", "json").stdout)["change_types"]


def test_demo_verify_tells_the_whole_story(tmp_path):
    done = run("demo", "--verify", "--repo", tmp_path / "kept", "--fail-on", "error")
    assert done.returncode == 1
    assert "def test_reminder_still_returns():" in done.stdout
    assert "The patch's tests pass." in done.stdout
    outcomes = pytest_outcomes(tmp_path / "kept")
    assert outcomes["test_reminder_still_returns"] == "FAILED"
    assert {it for name, it in outcomes.items() if "still_returns" not in name} == {"PASSED"}


@pytest.mark.parametrize("name", EXPOSED_BY)
def test_the_patchs_tests_pass_and_a_generated_one_exposes_the_fault(name, tmp_path):
    sample_named(name).build(tmp_path / name)
    synthesis = synthesize(Repo(tmp_path / name))
    ours = {it["test"].rpartition("::")[2]: it["verdict"] for it in synthesis["results"]}
    assert ours[EXPOSED_BY[name]] == "regression"
    assert not any("from 404" in it["about"] for it in synthesis["results"])  # a new route is no regression
    outcomes = pytest_outcomes(tmp_path / name)
    assert_verdicts_hold(synthesis, outcomes)
    assert {outcome for test, outcome in outcomes.items() if test not in ours} == {"PASSED"}


def test_bytecode_that_pip_leaves_in_a_sample_is_not_committed(tmp_path):
    folder = shutil.copytree(samples()[0].folder, tmp_path / "installed")
    (folder / "project/billing/__pycache__").mkdir(exist_ok=True)
    (folder / "project/billing/__pycache__/money.pyc").write_bytes(b"\0")
    Sample("installed", folder, "A title", "A story").build(tmp_path / "built")
    assert ".pyc" not in Repo(tmp_path / "built").git("ls-files")


def test_a_folder_that_holds_anything_is_left_alone(repo):
    commit = repo.commit({"mine.py": "x = 1\n"})
    done = run("demo", "--repo", repo.path)
    assert (done.returncode, repo.git("rev-parse", "HEAD").strip()) == (0, commit)
    assert "not empty" in done.stderr
    assert repo.git("status", "--short") == ""


def test_an_unknown_sample():
    done = run("demo", "nope")
    assert done.returncode == 2
    assert "type-widening" in done.stderr


def test_a_missing_framework_is_named(monkeypatch):
    from blastradius.frontends.cli.demo_story import check_provable
    from blastradius.model.errors import BlastradiusError

    monkeypatch.setitem(sys.modules, "flask", None)
    with pytest.raises(BlastradiusError, match="pip install flask"):
        check_provable(sample_named("new-write-endpoint"), "text")
