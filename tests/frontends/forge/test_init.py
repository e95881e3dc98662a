import re
import tomllib

import pytest
import yaml

from blastradius.engine.policy.validation import settings_from

WORKFLOW = ".github/workflows/blastradius.yml"


def test_init_writes_settings_and_a_workflow_and_says_what_to_fill_in(repo):
    done = repo.run("init")
    assert done.returncode == 0
    assert f"in {WORKFLOW}, replace OWNER and REF" in done.stdout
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
    "source", ["blastradius", "https://me:secret@git.example/a/b", "a/b\nrun: x", "git.example/a/b"]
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
    assert repo.run("init").returncode == 2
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
