import os
import uuid

import pytest

from tests.index import Index
from tests.support import Repo


@pytest.fixture(autouse=True)
def isolated_environment(tmp_path_factory, monkeypatch):
    """No test sees the developer's cache, git settings, environment or CI variables."""
    # A numbered name would list the folders of all earlier tests.
    cache = tmp_path_factory.mktemp(f"cache-{uuid.uuid4().hex}", numbered=False)
    monkeypatch.setenv("BLASTRADIUS_CACHE_DIR", str(cache))
    monkeypatch.setenv("BLASTRADIUS_DEBUG", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for name in ("GIT_DIR", "GIT_INDEX_FILE", "GITHUB_ACTIONS", "GITLAB_CI", "FORCE_COLOR", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "project")


@pytest.fixture
def index(tmp_path, monkeypatch):
    """The only place from which pip can get anything."""
    for name in [name for name in os.environ if name.startswith("PIP_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    served = Index(tmp_path / "index")
    settings = {"CONFIG_FILE": os.devnull, "INDEX_URL": served.url, "RETRIES": "0", "NO_CACHE_DIR": "1"}
    for name, value in settings.items():
        monkeypatch.setenv(f"PIP_{name}", value)
    yield served
    served.close()
