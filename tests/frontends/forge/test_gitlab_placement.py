"""The job that `init` writes joins the project's own pipeline, and starts none of its own."""

import textwrap

import pytest
import yaml

from blastradius.frontends.forge.scaffold import set_up
from blastradius.model.errors import BlastradiusError
from blastradius.storage.snapshot.repository import Repository

TESTS = "tests: {script: pytest}\n"
IN_REQUESTS = """{if: '$CI_PIPELINE_SOURCE == "merge_request_event"'}"""
NEVER_IN_REQUESTS = "{if: $CI_MERGE_REQUEST_IID, when: never}, {when: always}"


def init(repo, config, included=""):
    repo.write({".gitlab-ci.yml": config, "ci/more.yml": included})
    with Repository.open(repo.path) as repository:
        said = "\n".join(set_up(repository, None, "acme/blastradius@v1", False, input))
    file = repo.path / ".gitlab/ci/blastradius.yml"
    job = yaml.safe_load(file.read_text())["blastradius"]
    file.unlink()
    return job, said


@pytest.mark.parametrize(
    ("config", "in_requests"),
    [
        (TESTS, False),
        ("# merge_request_event\nworkflow: {name: mine}\n" + TESTS, False),
        (f"workflow: {{rules: [{NEVER_IN_REQUESTS}]}}\n" + TESTS, False),
        (f"tests: {{rules: [{NEVER_IN_REQUESTS}]}}", False),
        (f"preview: {{rules: [{IN_REQUESTS}]}}\n" + TESTS, False),
        (f".unused: {{rules: [{IN_REQUESTS}]}}\n" + TESTS, False),
        ("workflow: {rules: [{when: always}]}\ntests: {only: [branches]}", False),
        ("""tests: {rules: [{if: '$CI_PIPELINE_SOURCE != "merge_request_event"'}]}""", False),
        (f"workflow: {{rules: [{IN_REQUESTS}]}}\n" + TESTS, True),
        ("tests: {only: [merge_requests, main]}\ndeploy: {only: [main]}", True),
        (f".base: {{rules: [{IN_REQUESTS}]}}\ntests: {{extends: .base}}", True),
        (f".base: {{rules: [{IN_REQUESTS}]}}\ntests:\n  rules:\n    - !reference [.base, rules]", True),
        ("tests: {rules: [{if: '$CI_COMMIT_TAG || ($CI_PIPELINE_SOURCE =~ /^merge/ && $A == null)'}]}", True),
        ("include: ci/*.yml\n" + TESTS, True),
    ],
)
def test_the_job_runs_for_requests_only_where_the_projects_jobs_do(repo, config, in_requests):
    job, said = init(repo, config, f"workflow: {{rules: [{IN_REQUESTS}]}}")
    assert ("merge_request_event" in str(job.get("rules"))) == in_requests
    assert ("workflow:" in said) != in_requests


def test_the_printed_workflow_moves_the_job_to_requests(repo):
    _, said = init(repo, TESTS)
    block = textwrap.dedent("\n".join(line for line in said.splitlines() if line.startswith("    ")))
    job, _ = init(repo, f"{block}\n{TESTS}")
    assert "merge_request_event" in job["rules"][0]["if"]


@pytest.mark.parametrize(
    ("config", "stage", "is_sure"),
    [
        (TESTS, "test", True),
        ("stages: [lint, test, deploy]", "test", True),
        ("stages: [.pre, lint, 'ship: it', .post]", "ship: it", True),
        ("spec: {inputs: {}}\n---\ninclude: [{local: /ci/more.yml}]", "check", True),
        ("include: {project: a/b, file: c.yml}\ntests: {stage: verify}", "verify", True),
        ("include: {project: a/b, file: c.yml}", "test", False),
    ],
)
def test_the_stage_is_one_that_the_project_has(repo, config, stage, is_sure):
    job, said = init(repo, config, "stages: [check]")
    assert job["stage"] == stage
    assert ("no stage `test`" in said) != is_sure


@pytest.mark.parametrize("config", ["a: [", "a: {extends: a}"])
def test_a_broken_configuration_is_named_and_nothing_is_written(repo, config):
    with pytest.raises(BlastradiusError, match=r"\.gitlab-ci\.yml"):
        init(repo, config)
    assert not (repo.path / "blastradius.toml").exists()
