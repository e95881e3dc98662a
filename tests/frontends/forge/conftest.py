import os

import pytest

from tests.frontends.forge.server import Forge


@pytest.fixture(autouse=True)
def no_real_forge(monkeypatch):
    """Even inside a real CI job, a test sees only the loopback server."""
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "GITLAB_", "GH_", "CI_")):
            monkeypatch.delenv(name)
    exempt = ",".join(filter(None, [os.environ.get("no_proxy", os.environ.get("NO_PROXY")), "127.0.0.1"]))
    monkeypatch.setenv("no_proxy", exempt)


@pytest.fixture
def forge():
    server = Forge()
    yield server
    server.close()


@pytest.fixture
def broken_branch(repo):
    """The commits of a request that breaks a caller outside its diff, and one that its target has gained."""
    files = {"tax.py": "def rate(kind):\n    return 1\n", "cart.py": "import tax\n\ntax.rate('book')\n"}
    start = repo.commit(files)
    base = repo.commit({"later.py": "import tax\n\n\ndef later():\n    tax.rate('pen')\n"})
    repo.git("checkout", "-q", "-b", "feature", start)
    repo.commit({"tax.py": "def rate(kind, region):\n    return region\n"})
    return {"start": start, "base": base, "head": repo.commit({"README": "words\n"})}
