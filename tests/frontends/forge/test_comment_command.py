import os
from dataclasses import replace

import pytest

from blastradius.frontends.forge.job import host_of, write_summary
from blastradius.frontends.render.json_report import to_json
from blastradius.model.report import Notice
from tests.frontends.forge.server import TOKEN, Mishap
from tests.frontends.render import reports
from tests.support import run


@pytest.fixture
def saved(tmp_path):
    file = tmp_path / "report.json"
    file.write_text(to_json(reports.ordinary()))
    return file


def test_the_range_comes_from_the_github_event(forge, repo, broken_branch, tmp_path):
    sides = {side: {"sha": broken_branch[side]} for side in ("base", "head")}
    environment = forge.github(tmp_path, {"pull_request": {"number": 7, **sides}})
    done = repo.run("comment", env=os.environ | environment)
    assert done.returncode == 1, done.stderr
    (comment,) = forge.comments
    assert f"{forge.url}/o/r/blob/{broken_branch['head']}/cart.py#L3" in comment["body"]
    assert "later" not in comment["body"]
    assert TOKEN not in done.stdout + done.stderr


def test_a_dry_run_prints_the_body_and_sends_nothing(forge, saved, tmp_path):
    assert run("comment", "--report", saved, "--dry-run", cwd=tmp_path).stdout.startswith("<!-- blastradius")
    environment = os.environ | forge.gitlab()
    printed = run("comment", "--report", saved, "--dry-run", env=environment).stdout
    assert forge.requests == []
    assert run("comment", "--report", saved, "--fail-on", "never", env=environment).returncode == 0
    assert forge.comments[0]["body"] + "\n" == printed


def test_an_incomplete_report_is_posted_and_fails_the_job(forge, saved):
    saved.write_text(to_json(replace(reports.clean(), notices=(Notice("failure", "a detector broke"),))))
    assert run("comment", "--report", saved, env=os.environ | forge.gitlab()).returncode == 2
    assert "incomplete" in forge.comments[0]["body"].splitlines()[0]


@pytest.mark.parametrize(("source", "status"), [("fork/r", 1), ("o/r", 2)])
def test_a_read_only_token_still_gets_the_summary_and_the_annotations(forge, saved, tmp_path, source, status):
    event = {"pull_request": {"number": 7, "head": {"repo": {"full_name": source}}}}
    forge.mishaps.append(Mishap("POST", 403, message="Resource not accessible by integration"))
    done = run("comment", "--report", saved, env=os.environ | forge.github(tmp_path, event))
    assert done.returncode == status
    assert "pull-requests: write" in done.stderr
    assert "::error file=shop/cart.py,line=22" in done.stdout
    assert "now requires" in (tmp_path / "summary.md").read_text()


def test_the_summary_stays_under_the_size_at_which_it_is_dropped(forge, tmp_path):
    summary = tmp_path / "summary.md"
    summary.write_text("earlier\n" * 100_000)
    report = reports.huge()
    report = replace(report, findings=tuple(replace(one, source="長" * 200) for one in report.findings))
    write_summary(host_of(forge.github(tmp_path)), report)
    assert summary.stat().st_size < 2**20
    assert "#### Error" in summary.read_text().split("earlier\n")[100_000]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--report", "report.json"], "--dry-run"),
        (["--report", "missing.json", "--dry-run"], "cannot read the report"),
        (["--report", __file__, "--dry-run"], "not JSON"),
        (["--report", "report.json", "--dry-run", "main"], "only one"),
    ],
)
def test_bad_input_exits_2_with_the_fix(saved, arguments, advice):
    done = run("comment", *arguments, cwd=saved.parent)
    assert (done.returncode, done.stdout) == (2, "")
    assert advice in done.stderr
