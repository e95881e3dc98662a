import os
import re
import ssl
import subprocess
from dataclasses import replace

import pytest

from blastradius.frontends.forge.job import host_of, write_summary
from blastradius.frontends.render.json_report import to_json
from blastradius.model.report import Notice
from tests.frontends.forge.server import TOKEN, Mishap
from tests.frontends.render import reports
from tests.frontends.render.tools import tool
from tests.support import run


@pytest.fixture
def saved(tmp_path):
    file = tmp_path / "report.json"
    file.write_text(to_json(reports.ordinary()))
    return file


@pytest.mark.parametrize("told", ["github", "github, stale", "gitlab, stale", "gitlab"])
def test_the_merge_comes_from_cis_variables(forge, repo, broken_branch, tmp_path, told):
    start, target, head = broken_branch.values()
    if "stale" in told:
        repo.git("update-ref", "refs/remotes/origin/main", target)
    sides = {"base": {"sha": start if "stale" in told else target, "ref": "main"}, "head": {"sha": head}}
    gitlab = {
        "CI_PROJECT_ID": "5",
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": start,
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
        "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": "" if "stale" in told else target,
    }
    github = forge.github(tmp_path, {"pull_request": {"number": 7, **sides}})
    done = repo.run("comment", env=os.environ | (github if "github" in told else forge.gitlab() | gitlab))
    assert done.returncode == 1, done.stderr
    (comment,) = forge.comments
    assert f"/blob/{head}/cart.py#L3" in comment["body"]
    assert f"/blob/{target}/later.py#L5" in comment["body"]
    assert TOKEN not in done.stdout + done.stderr


def test_each_place_in_a_merge_is_shown_where_it_can_be_opened(forge, repo, tmp_path):
    filler = "".join(f"value_{number} = {number}\n" for number in range(9))
    old, new = (f"def rate({names}):\n    return 1\n" for names in ("kind", "kind, region"))
    start = repo.commit({"tax.py": f"{old}{filler}def total():\n    return rate('book')\n{filler}"})
    text = (repo.path / "tax.py").read_text()
    target = repo.commit(
        {"tax.py": text.replace("def total", "def pen():\n    return rate('pen')\ndef total")}
    )
    repo.git("checkout", "-q", "-b", "feature", start)
    head = repo.commit({"tax.py": "one = 1\n" * 20 + text.replace(old, new)})
    event = {"pull_request": {"number": 7, "base": {"sha": target}, "head": {"sha": head}}}
    done = repo.run("comment", env=os.environ | forge.github(tmp_path, event))

    links = re.findall(r"\[`tax.py:(\d+)`\]\(\S+/blob/(\w+)/tax.py#L\1\)", forge.comments[0]["body"])
    opened = {
        repo.git("show", f"{commit}:tax.py").split("\n")[int(line) - 1].strip() for line, commit in links
    }
    calls = {"return rate('book')", "return rate('pen')"}
    assert calls <= opened <= {*calls, "def rate(kind, region):", "def pen():", "def total():", "one = 1"}
    assert "::error file=tax.py,line=33," in done.stdout
    assert "(line 13 of the base)" in done.stdout


def test_a_rerun_after_the_merge_still_sees_the_patch(forge, repo, broken_branch, tmp_path):
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    sides = {"base": {"sha": broken_branch["start"], "ref": "main"}, "head": {"sha": broken_branch["head"]}}
    environment = forge.github(tmp_path, {"pull_request": {"number": 7, **sides}})
    assert repo.run("comment", "--no-post", env=os.environ | environment).returncode == 1


@pytest.mark.parametrize(
    "variable", ["SSL_CERT_FILE", "CI_SERVER_TLS_CA_FILE", "NODE_EXTRA_CA_CERTS", "UNUSED"]
)
def test_a_companys_own_certificate(forge, saved, tmp_path, variable):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -nodes -newkey rsa:2048 -subj /CN=forge -addext subjectAltName=IP:127.0.0.1".split()
    command = [tool("OPENSSL", "openssl"), *request, "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    forge.socket = context.wrap_socket(forge.socket, server_side=True)
    forge.url = forge.url.replace("http:", "https:")
    done = run("comment", "--report", saved, env=os.environ | forge.gitlab() | {variable: str(certificate)})
    if variable == "UNUSED":
        assert (done.returncode, "Set SSL_CERT_FILE" in done.stderr) == (2, True)
    else:
        assert len(forge.comments) == 1, done.stderr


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
