import json
import os
import re
import subprocess
import tomllib

import pytest
import yaml

from blastradius.engine.policy.validation import settings_from
from tests.support import PRODUCT, Repo

WORKFLOW = ".github/workflows/blastradius.yml"


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Leaves the record that an installer would."""
    folder = tmp_path / "site/blastradius-1.dist-info"
    folder.mkdir(parents=True)
    (folder / "METADATA").write_text("Name: blastradius\n")
    monkeypatch.setenv("PYTHONPATH", str(folder.parent), prepend=os.pathsep)
    return lambda record: (folder / "direct_url.json").write_text(json.dumps(record))


def action_in(repo):
    return yaml.safe_load((repo.path / WORKFLOW).read_text())["jobs"]["blastradius"]["steps"][-1]["uses"]


@pytest.mark.parametrize(
    "url", ["https://me:secret@github.com/acme/blastradius.git", "ssh://git@github.com:22/acme/blastradius"]
)
def test_the_source_is_the_url_that_we_were_installed_from(repo, installed, url):
    installed({"url": url, "vcs_info": {"vcs": "git", "commit_id": "ab" * 20, "requested_revision": "main"}})
    done = repo.run("init")
    assert action_in(repo) == f"acme/blastradius@{'ab' * 20}"
    assert "secret" not in done.stdout and "To do" not in done.stdout


def test_the_source_is_what_the_clones_remote_has(repo, installed, tmp_path):
    clone = Repo.create(tmp_path / "a clone")
    clone.git("remote", "add", "origin", "git@github.com:acme/blastradius.git")
    pushed = clone.commit({"vendored/pyproject.toml": ""})
    installed({"url": clone.path.as_uri(), "dir_info": {}})
    assert repo.run("init").returncode == 2
    clone.git("update-ref", "refs/remotes/origin/main", pushed)
    clone.commit({"unpushed": ""})
    installed({"url": (clone.path / "vendored").as_uri(), "dir_info": {}})
    assert repo.run("init").returncode == 2
    installed({"url": clone.path.as_uri(), "dir_info": {}})
    assert repo.run("init").returncode == 0
    assert action_in(repo) == f"acme/blastradius@{pushed}"


@pytest.mark.parametrize(
    "record",
    [
        [],
        {"url": "file:///gone/blastradius-1-py3-none-any.whl", "archive_info": {}},
        {"url": "https://git.example/tools/blastradius", "vcs_info": {"commit_id": "ab" * 20}},
    ],
)
def test_without_an_address_nothing_is_written(repo, installed, record):
    installed(record)
    done = repo.run("init")
    assert (done.returncode, "--source" in done.stderr) == (2, True)
    assert repo.git("status", "--porcelain") == ""


def test_a_person_is_asked_for_the_address(repo, installed):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"acme/blastradius@v2\n")
    subprocess.run([*PRODUCT, "init"], cwd=repo.path, stdin=terminal, stderr=terminal, check=True)
    assert b"Which git repository" in os.read(keyboard, 1000)
    assert action_in(repo) == "acme/blastradius@v2"
    for end in keyboard, terminal:
        os.close(end)


def test_forks_on_a_companys_server_get_a_warning(repo):
    repo.git("remote", "add", "origin", "git@git.example:o/r.git")
    assert "Enterprise Server" in repo.run("init", "--source", "acme/blastradius", "--forks").stdout


def test_the_examples_in_the_settings_are_valid(repo):
    assert repo.run("init", "--source", "acme/blastradius").returncode == 0
    examples = re.sub(r"(?m)^# (?=\[|[\w-]+ = )", "", (repo.path / "blastradius.toml").read_text())
    assert settings_from(tomllib.loads(examples), "", "blastradius.toml").levels == {"default-changed": "off"}


def test_nothing_is_overwritten_or_hidden(repo):
    files = {WORKFLOW: "mine\n", "pyproject.toml": "[tool.blastradius]\nexclude = ['old']\n"}
    repo.commit({**files, "backend/app.py": ""})
    for folder in ".", "backend":
        assert repo.run("init", "--repo", folder).stdout.count("kept") == 2
    assert repo.git("status", "--porcelain") == ""


def test_a_project_in_a_folder_and_the_remotes_default_branch(repo):
    repo.git("update-ref", "refs/remotes/origin/trunk", repo.commit({"back end/app.py": ""}))
    repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
    done = repo.run("init", "--repo", "back end", "--source", "https://github.com/acme/blastradius.git@v1")
    assert "To do" not in done.stdout
    assert (repo.path / "back end/blastradius.toml").exists()
    text = (repo.path / WORKFLOW).read_text()
    assert 'branches: ["trunk"]' in text
    step = yaml.safe_load(text)["jobs"]["blastradius"]["steps"][-1]
    assert (step["uses"], step["with"]["project"]) == ("acme/blastradius@v1", "back end")


def test_gitlab_is_recognised_and_installs_by_git_url(repo):
    repo.write({".gitlab-ci.yml": "mine: {}\n"})
    assert "include:" in repo.run("init", "--source", "https://git.example/a/b/blastradius@v1").stdout
    job = (repo.path / ".gitlab/ci/blastradius.yml").read_text()
    assert '"git+https://git.example/a/b/blastradius.git@v1"' in job
    assert not (repo.path / ".github").exists()


@pytest.mark.parametrize(
    "source",
    [
        "blastradius",
        "https://me:secret@git.example/a/b",
        "a/b\nrun: x",
        "git.example/a/b",
        "OWNER/blastradius@REF",
    ],
)
def test_a_bad_source_writes_nothing(repo, source):
    done = repo.run("init", "--source", source)
    assert done.returncode == 2
    assert "OWNER/blastradius@REF" in done.stderr
    assert "secret" not in done.stderr
    assert repo.git("status", "--porcelain") == ""


def test_no_link_leads_a_file_out_of_the_repository(repo, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (repo.path / "blastradius.toml").symlink_to(outside / "settings")
    (repo.path / ".github").symlink_to(outside)
    done = repo.run("init", "--source", "acme/blastradius")
    assert (done.returncode, "a link leads" in done.stderr) == (2, True)
    assert list(outside.iterdir()) == []


@pytest.mark.parametrize(
    ("origin", "status"), [(None, 2), ("https://github.com/o/r", 2), ("git@git.example:o/r.git", 0)]
)
def test_an_action_on_another_host_never_becomes_a_strangers(repo, origin, status):
    if origin:
        repo.git("remote", "add", "origin", origin)
    done = repo.run("init", "--source", "https://git.example/tools/blastradius@v1")
    assert done.returncode == status
    assert "git.example" in done.stdout + done.stderr
    assert (repo.path / WORKFLOW).exists() == (status == 0)
