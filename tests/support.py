"""A real git repository, and the product run on it as a user would run it."""

import json
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

PRODUCT = [sys.executable, "-P", "-m", "blastradius"]


def run(*arguments, cwd=None, stdin="", env=None):
    return subprocess.run(
        [*PRODUCT, *map(str, arguments)], cwd=cwd, input=stdin, env=env, capture_output=True, encoding="utf-8"
    )


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, *init_options):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "-q", "-b", "main", *init_options)
        return repo

    def git(self, *arguments, check=True):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        no_upkeep = ["-c", "maintenance.auto=false"]  # or each commit starts a second process
        command = ["git", "-C", str(self.path), *identity, *no_upkeep, *map(str, arguments)]
        return subprocess.run(command, check=check, capture_output=True, encoding="utf-8").stdout

    def write(self, files):
        """Text is dedented, bytes are written as they are, and None deletes the file."""
        for name, content in files.items():
            file = self.path / name
            if content is None:
                file.unlink()
                continue
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())

    def commit(self, files=None, message="change"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD").strip()

    def run(self, *arguments, **options):
        return run(*arguments, cwd=self.path, **options)

    def json(self, *arguments, **options):
        done = self.run(*arguments, "--format", "json", **options)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout)


def install(folder, files):
    """A virtual environment of Python 3.12 that holds these files, and no interpreter."""
    Repo(folder / "lib/python3.12/site-packages").write(files)
    (folder / "pyvenv.cfg").write_text("version = 3.12.1\n")
    return folder
