"""The action, the pre-commit hook and the GitLab job, each run on a real repository."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest
import yaml

from tests.frontends.forge.runner import Runner
from tests.frontends.forge.server import TOKEN
from tests.frontends.render.tools import tool
from tests.support import Repo, install

PROJECT = Path(__file__).parents[3]
SHIPPED = ("blastradius", "catalog", "sample_repos", "pyproject.toml", "README.md", "LICENSE")
INSTALL = "Install blastradius"
SOURCE = "acme/blastradius@v1"


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """This project as a git repository that others install from."""
    folder = tmp_path_factory.mktemp("published")
    for name in *SHIPPED, "action.yml", "requirements.lock", ".pre-commit-hooks.yaml", ".gitignore":
        (shutil.copytree if (PROJECT / name).is_dir() else shutil.copy)(PROJECT / name, folder / name)
    return folder


@pytest.fixture
def dependencies(tmp_path):
    """Those of the test environment. An install that sees them still builds blastradius, and is quick."""
    folder = tmp_path / "dependencies"
    folder.mkdir()
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if "blastradius" not in package.name and not package.name.startswith("pip"):
            (folder / package.name).symlink_to(package)
    return folder


@pytest.fixture
def python(dependencies, tmp_path):
    """A Python that lends the dependencies to the virtual environment that the action makes."""
    site = sysconfig.get_path("purelib", "venv", {"base": tmp_path / "blastradius/venv"})
    script = tmp_path / "bin/python"
    script.parent.mkdir()
    needs_library = f'[ "${{LD_LIBRARY_PATH%%:*}}" = "{tmp_path}/lib" ]'  # as on a self-hosted runner
    lend = f'echo "{dependencies}" >"{site}/lent.pth"'
    script.write_text(f'#!/bin/sh\n{needs_library} && "{sys.executable}" "$@" && {lend}\n')
    script.chmod(0o755)
    return script


@pytest.fixture
def shallow_checkout(repo, broken_branch, tmp_path):
    """As actions/checkout leaves it: the trial merge alone, with a file that poses as each of our tools."""
    repo.git("checkout", "-q", "--detach", "main")
    repo.git("merge", "-q", "--no-edit", "feature")
    repo.git("update-ref", "refs/pull/7/merge", "HEAD")
    checkout = Repo.create(tmp_path / "checkout")
    checkout.git("remote", "add", "origin", repo.path.as_uri())
    checkout.git("fetch", "-q", "--depth=1", "origin", "refs/pull/7/merge")
    checkout.git("checkout", "-q", "FETCH_HEAD")
    checkout.write({f"{name}.py": "raise SystemExit('ran')" for name in ("pip", "venv", "blastradius")})
    return checkout


def action_inputs(repo, workflow):
    (job,) = yaml.safe_load((repo.path / ".github/workflows" / workflow).read_text())["jobs"].values()
    return next(step["with"] for step in job["steps"] if step["uses"] == SOURCE)


def test_the_action_in_a_shallow_clone(
    published, shallow_checkout, broken_branch, forge, repo, python, tmp_path
):
    def runner(event_name, event):
        environment = forge.github(tmp_path, event) | {"PYTHONPATH": ".", "PIP_COMPILE": "0"}
        return Runner(published, shallow_checkout.path, tmp_path, python, environment, event_name, event)

    head = broken_branch["head"]
    stale = {"sha": broken_branch["start"], "ref": "main"}
    event = {"pull_request": {"number": 7, "base": stale, "head": {"sha": head}}}
    environment = install(tmp_path / "the env", {"kit.py": ""})
    job = runner("pull_request", event).run({"sarif": True, "python": str(environment)})
    assert job.status == 1, job.log
    assert json.loads((tmp_path / "blastradius/report.json").read_text())["environment"]["python"] == "3.12"
    assert "::error file=cart.py,line=3" in job.log
    assert TOKEN not in job.log
    assert f"{head}/cart.py#L3" in (tmp_path / "summary.md").read_text()
    assert f"{head}/cart.py#L3" in forge.comments[0]["body"]
    assert f"{broken_branch['base']}/later.py#L5" in forge.comments[0]["body"]
    assert list((tmp_path / "blastradius/venv").glob("lib/*/site-packages/pip")), "--fetch needs it"
    assert any(Path(job.used["actions/cache"]["path"]).iterdir())
    sarif = json.loads(Path(job.used["github/codeql-action/upload-sarif"]["sarif_file"]).read_text())
    assert sarif["runs"][0]["results"][0]["ruleId"] == "required-param-added"

    # The two workflows for forks: the first posts nothing, the second posts what the first saved.
    forge.comments.clear()
    repo.run("init", "--source", SOURCE, "--forks")
    first = runner("pull_request", event).run(action_inputs(repo, "blastradius.yml"), skip=[INSTALL])
    assert (first.status, forge.comments) == (1, []), first.log
    (tmp_path / "untrusted").mkdir()
    shutil.move(tmp_path / "blastradius/report.json", tmp_path / "untrusted")
    forge.pulls = [{"number": 7, "head": {"label": "fork:feature", "sha": head}}]
    run = {"head_sha": head, "head_branch": "feature", "head_repository": {"full_name": "fork/r"}}
    second = runner("workflow_run", {"workflow_run": run})
    second.run(action_inputs(repo, "blastradius-comment.yml"), skip=[INSTALL])
    assert (second.status, len(forge.comments)) == (0, 1), second.log

    push = runner("push", {"ref": "refs/heads/main"}).run({}, skip=[INSTALL])
    assert push.status == 0, push.log
    assert "no patch to analyze" in push.log

    # As in a container: a partial clone of the branch alone, which belongs to another user.
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("config", "--file", tmp_path / "gitconfig", "safe.directory", repo.path / ".git")
    only_branch = ["--depth=1", "--filter=blob:none", "--branch=feature"]
    repo.git("clone", "-q", *only_branch, repo.path.as_uri(), tmp_path / "partial")
    contained = runner("pull_request", event)
    contained.workspace = tmp_path / "partial"
    contained.environment["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"
    contained.environment["GIT_CONFIG_GLOBAL"] = str(tmp_path / "gitconfig")
    contained.run({}, skip=[INSTALL])
    assert (contained.status, "::error file=later.py" in contained.log) == (1, True), contained.log


def test_the_action_refuses_a_windows_runner(tmp_path):
    job = Runner(
        PROJECT, tmp_path, tmp_path, "", {"GITHUB_TOKEN": "", "RUNNER_OS": "Windows"}, "push", {}
    ).run({})
    assert (job.status, "ubuntu-latest" in job.log) == (2, True)


def test_the_recipes_pass_fetch_on(repo, broken_branch, forge, tmp_path):
    command = tmp_path / "blastradius/venv/bin/blastradius"
    command.parent.mkdir(parents=True)
    command.write_text('#!/bin/sh\necho "$@"\n')
    command.chmod(0o755)
    (tmp_path / "blastradius/env").touch()
    repo.run("init", "--source", SOURCE, "--forge", "gitlab")
    job = yaml.safe_load((repo.path / ".gitlab/ci/blastradius.yml").read_text())["blastradius"]
    event = {"pull_request": {side: {"sha": broken_branch[side]} for side in ("base", "head")}}
    for is_on in False, True:
        action = Runner(
            PROJECT, repo.path, tmp_path, "", forge.github(tmp_path, event), "pull_request", event
        )
        assert action.run({"fetch": True} if is_on else {}, skip=[INSTALL]).log.count("--fetch") == is_on
        variables = job["variables"] | ({"BLASTRADIUS_FETCH": "true"} if is_on else {})
        variables |= {"PATH": str(command.parent), "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": "main"}
        log = subprocess.check_output([shutil.which("bash"), "-ec", *job["script"]], env=variables, text=True)
        assert log.count("--fetch") == 2 * is_on


def test_the_hook_under_pre_commit(published, dependencies, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(dependencies))
    monkeypatch.setenv("VIRTUALENV_NO_PERIODIC_UPDATE", "1")  # a download that would outlive the test
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    hooks = Repo(published)
    hooks.git("init", "-q")
    config = {"repos": [{"repo": str(published), "rev": hooks.commit(), "hooks": [{"id": "blastradius"}]}]}
    files = {"tax.py": "def rate(kind):\n    return 1\n", "cart.py": "from tax import rate\n\nrate('book')\n"}
    repo.commit({**files, ".pre-commit-config.yaml": json.dumps(config)})

    def pre_commit(*arguments):
        command = [sys.executable, "-m", "pre_commit", "run", *arguments]
        return subprocess.run(command, cwd=repo.path, capture_output=True, encoding="utf-8")

    idle = pre_commit("--all-files")
    assert idle.returncode == 0, idle.stdout
    assert "Nothing is staged" in idle.stdout
    repo.write({"tax.py": "def rate(kind, region):\n    return region\n"})
    repo.git("add", "tax.py")
    broken = pre_commit()
    assert broken.returncode == 1
    assert "cart.py:3" in broken.stdout


@pytest.mark.parametrize("token", [TOKEN, ""])
def test_the_gitlab_jobs_script(repo, broken_branch, forge, token):
    repo.run("init", "--source", SOURCE, "--forge", "gitlab")
    job = yaml.safe_load((repo.path / ".gitlab/ci/blastradius.yml").read_text())["blastradius"]
    own = {"GITLAB_TOKEN": token, "CI_PROJECT_ID": "5", "PROJECT": "the group's own"}
    environment = job["variables"] | os.environ | forge.gitlab() | own
    repo.git("remote", "add", "origin", str(repo.path))
    environment["PATH"] = f"{sysconfig.get_path('scripts')}{os.pathsep}{environment['PATH']}"

    def quality_after(status, **variables):
        command = ["bash", "-eo", "pipefail", "-c", *job["script"]]
        done = subprocess.run(command, cwd=repo.path, env=environment | variables, capture_output=True)
        assert done.returncode == status, done.stderr
        return json.loads((repo.path / job["artifacts"]["reports"]["codequality"]).read_text())

    detached = {"DIFF_BASE_SHA": broken_branch["start"], "TARGET_BRANCH_NAME": "main"}
    entries = quality_after(1, **{f"CI_MERGE_REQUEST_{name}": value for name, value in detached.items()})
    assert entries[0]["location"] == {"path": "cart.py", "lines": {"begin": 3}}
    assert entries[1]["location"]["path"] == "later.py"
    if not token:  # a pipeline for merged results
        assert quality_after(1, CI_MERGE_REQUEST_TARGET_BRANCH_SHA=broken_branch["base"]) == entries
    assert len(forge.comments) == bool(token)
    assert quality_after(0, CI_MERGE_REQUEST_IID="") == []

    # A branch pipeline finds its base and its request by itself.
    forge.comments.clear()
    branch = {"CI_COMMIT_BRANCH": "feature", "CI_DEFAULT_BRANCH": "main", "CI_PROJECT_PATH": "o/r"}
    assert (
        quality_after(1, CI_MERGE_REQUEST_IID="", CI_OPEN_MERGE_REQUESTS="o/r!7,o/r!8", **branch) == entries
    )
    assert len(forge.comments) == bool(token)
    if token:  # a release branch is not merged
        assert (
            quality_after(1, CI_MERGE_REQUEST_IID="", CI_COMMIT_REF_PROTECTED="true", **branch) == entries[:1]
        )


def test_the_recipes_install_the_locked_versions(repo, tmp_path):
    source = Repo.create(tmp_path / "blastradius.git")
    source.commit({"requirements.lock": "httpx==0.28.1\n"})
    repo.run("init", "--forge", "gitlab", "--source", "https://git.example/a/blastradius")
    job = yaml.safe_load((repo.path / ".gitlab/ci/blastradius.yml").read_text())["blastradius"]
    script = job["before_script"][0].replace("https://git.example/a", tmp_path.as_uri())
    pip = 'pip() { [ "$3" = --constraint ] && cat "$4"; }'
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    done = subprocess.run(
        ["bash", "-ec", f"{pip}\n{script}"], env=environment, capture_output=True, text=True
    )
    assert done.stdout == "httpx==0.28.1\n", done.stderr
    assert '--constraint "$GITHUB_ACTION_PATH/requirements.lock"' in (PROJECT / "action.yml").read_text()


def test_every_library_that_we_call_has_an_upper_bound():
    required = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["dependencies"]
    only_run = {"hypothesis", "pip", "pytest"}
    assert {line.partition(">")[0] for line in required if "<" not in line} == only_run
    locked = {line.partition("==")[0] for line in (PROJECT / "requirements.lock").read_text().splitlines()}
    assert {line.partition(">")[0] for line in required} <= locked


@pytest.mark.parametrize("options", [[], ["--forks"]])
def test_actionlint_accepts_the_workflows(repo, options):
    """Through a local path, so that it checks the workflows' inputs against action.yml too."""
    actionlint = tool("ACTIONLINT", "actionlint")
    repo.run("init", "--source", SOURCE, *options)
    repo.write({"action/action.yml": (PROJECT / "action.yml").read_bytes()})
    workflows = list((repo.path / ".github/workflows").iterdir())
    assert len(workflows) == 1 + len(options)
    assert "merge_group:" in (repo.path / ".github/workflows/blastradius.yml").read_text()
    for source in SOURCE, "./action":
        for workflow in workflows:
            workflow.write_text(workflow.read_text().replace(SOURCE, source))
        done = subprocess.run([actionlint], cwd=repo.path, capture_output=True, encoding="utf-8")
        assert (done.returncode, done.stdout) == (0, "")
