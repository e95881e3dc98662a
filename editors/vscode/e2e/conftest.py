"""code-server on loopback with the built extension in it, and a browser that can reach no other host."""

import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from editors.vscode.e2e.workbench import Workbench
from tests.conftest import isolated_environment, repo  # noqa: F401
from tests.support import Repo

VSIX = Path(__file__).parents[1] / "blastradius.vsix"
_PATIENCE_SECONDS = 60
_SETTINGS = {
    # What would ask another host.
    "chat.disableAIFeatures": True,
    "extensions.autoCheckUpdates": False,
    "extensions.autoUpdate": False,
    "js/ts.tsserver.automaticTypeAcquisition.enabled": False,
    "json.schemaDownload.enable": False,
    "npm.fetchOnlinePackageInfo": False,
    "telemetry.telemetryLevel": "off",
    "typescript.disableAutomaticTypeAcquisition": True,
    "workbench.enableExperiments": False,
    # What would get in the way.
    "editor.minimap.enabled": False,
    "editor.quickSuggestions": {"other": "off"},
    "files.autoSave": "off",
    "files.refactoring.autoSave": False,
    "git.blame.statusBarItem.enabled": False,
    "remote.autoForwardPorts": False,
    "security.workspace.trust.startupPrompt": "never",
    "workbench.editor.useModal": "off",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}
_CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def pytest_addoption(parser):
    parser.addoption("--picture", type=Path, help="Where to save the manual's picture.")


@pytest.fixture
def extensions(tmp_path):
    """The folder of installed extensions."""
    return Repo(tmp_path / "extensions")


@pytest.fixture
def open_editor(tmp_path, extensions):
    """Opens a folder or a workspace file, which is not trusted yet."""
    password = secrets.token_hex()
    expect.set_options(timeout=_PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_CHROMIUM_FLAGS)
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(_PATIENCE_SECONDS * 1000)

        @contextmanager
        def opened(path):
            with _code_server(tmp_path / "home", extensions.path, password) as address:
                page.request.post(f"{address}/login", form={"password": password})
                page.goto(f"{address}/?{'folder' if path.is_dir() else 'workspace'}={path}")
                try:
                    yield Workbench(page)
                finally:
                    page.screenshot(path=tmp_path / "last.png")

        yield opened


@contextmanager
def _code_server(home, extensions, password):
    Repo(home).write({"data/User/settings.json": json.dumps(_SETTINGS)})
    program = Path(os.environ["CODE_SERVER"])
    command = [program, "--user-data-dir", home / "data", "--extensions-dir", extensions]
    command += ["--disable-telemetry", "--disable-update-check"]
    folders = [program.parent, Path(sys.executable).parent, os.defpath]
    env = {
        **{name: value for name, value in os.environ.items() if name.startswith(("BLASTRADIUS_", "GIT_"))},
        "HOME": str(home),
        "PATH": os.pathsep.join(map(str, folders)),
        "PASSWORD": password,
        "EXTENSIONS_GALLERY": "{}",
        "VSCODE_CLI": "1",  # so that no login shell replaces the PATH
    }
    subprocess.run([*command, "--install-extension", VSIX], env=env, check=True)
    log = home / "log"
    with log.open("w") as output:
        serving = [*command, "--disable-proxy", "--bind-addr", "127.0.0.1:0"]
        server = subprocess.Popen(serving, env=env, stdout=output, stderr=output, start_new_session=True)
    try:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (address := re.search(r"listening on (http://127.0.0.1:\d+)", log.read_text())):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield address[1]
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
