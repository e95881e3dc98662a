"""One run of pyrefly on a temporary copy of some files, under our configuration alone."""

import json
import os
import re
import subprocess
import sysconfig
from collections.abc import Sequence
from importlib.util import find_spec
from shutil import which
from tempfile import TemporaryDirectory
from typing import NamedTuple

from blastradius.semantic.witness.staging import Stage
from blastradius.syntax.ancestry import Span

_HUNG_AFTER_SECONDS = 30
# Comments can reconfigure the checker for a whole file. Overwritten, they leave every column in place.
_DIRECTIVE = re.compile(rb"(?i)(#[ \t]*)(?:pyre|mypy)")
_SETTINGS = {
    "skip-interpreter-query": True,
    "disable-search-path-heuristics": True,
    "disable-project-excludes-heuristics": True,
    "use-ignore-files": False,
    "enabled-ignores": [],
    "python-platform": "all",
    "check-unannotated-defs": True,
    "infer-return-types": "checked",
    # Otherwise the first `append` fixes the type of a list, which Python does not do.
    "infer-with-first-use": False,
}


class WitnessError(Exception):
    """The checker is missing, hung or crashed. The message says which."""


class Diagnostic(NamedTuple):
    span: Span
    kind: str
    text: str


class Check:
    """Starts at once, and runs beside us until `diagnostics` is asked for."""

    def __init__(
        self, stage: Stage, paths: Sequence[str], version: tuple[int, int], site_packages: Sequence[str] = ()
    ) -> None:
        program = _executable()
        self._process: subprocess.Popen[bytes] | None = None
        try:
            self._folder = TemporaryDirectory(prefix="blastradius-witness-", ignore_cleanup_errors=True)
            tree = os.path.join(self._folder.name, "tree")
            _write(stage, tree, paths)
            settings = _SETTINGS | {
                "project-includes": [os.path.join("tree", _escaped(path)) for path in paths],
                "search-path": [os.path.join("tree", root) for root in stage.roots],
                "site-package-path": list(site_packages),
                "python-version": "{}.{}".format(*version),
            }
            with open(
                os.path.join(self._folder.name, "pyrefly.toml"), "w", encoding="utf-8", errors="replace"
            ) as file:
                file.writelines(
                    f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items()
                )
            options = ["--config=../pyrefly.toml", "--threads=1", "--summary=none", "--min-severity=info"]
            self._process = subprocess.Popen(
                [
                    program,
                    "check",
                    *options,
                    "--output-format=json",
                    "--output=../diagnostics.json",
                    f"--relative-to={os.path.realpath(tree)}",
                ],
                cwd=tree,
                env={name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            raise WitnessError(f"could not be started ({error.strerror})") from error

    def diagnostics(self) -> list[Diagnostic]:
        """Waits for the end. In the order of the files' text."""
        assert self._process is not None
        try:
            self._process.communicate(timeout=_HUNG_AFTER_SECONDS)
            with open(os.path.join(self._folder.name, "diagnostics.json"), "rb") as file:
                return sorted(map(_diagnostic, json.load(file)["errors"]))
        except subprocess.TimeoutExpired as error:
            raise WitnessError(f"took longer than {_HUNG_AFTER_SECONDS} s") from error
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise WitnessError(f"failed with status {self._process.returncode}") from error
        finally:
            self.close()

    def close(self) -> None:
        """Ends the checker, and removes the copy."""
        if self._process and self._process.returncode is None:
            self._process.kill()
            self._process.communicate()
        self._folder.cleanup()


def _executable() -> str:
    """The one that was installed with us. The PATH may lead into the analyzed repository."""
    package = find_spec("pyrefly")
    beside = os.path.dirname(os.path.dirname(package.origin)) if package and package.origin else None
    folders = [sysconfig.get_path("scripts")]
    if beside:  # `pip install --target`, or another prefix than this interpreter's
        folders += [
            os.path.join(beside, *steps)
            for steps in (["bin"], ["..", "..", "..", "bin"], ["..", "..", "Scripts"])
        ]
    for folder in folders:
        if found := which(os.path.join(folder, "pyrefly" + sysconfig.get_config_var("EXE"))):
            return found
    raise WitnessError("is not installed; install blastradius again, with its dependencies")


def _write(stage: Stage, tree: str, checked: Sequence[str]) -> None:
    for folder in {*map(os.path.dirname, stage.contents), *stage.roots}:
        os.makedirs(os.path.join(tree, folder), exist_ok=True)
    for path, content in stage.contents.items():
        with open(os.path.join(tree, path), "wb") as file:
            file.write(_DIRECTIVE.sub(rb"\1----", content) if path in checked else content)


def _escaped(path: str) -> str:
    return re.sub(r"[*?\[\]]", r"[\g<0>]", path)


def _diagnostic(row: dict[str, str]) -> Diagnostic:
    place = (int(row[field]) for field in ("line", "column", "stop_line", "stop_column"))
    return Diagnostic(Span(row["path"].replace(os.sep, "/"), *place), row["name"], row["description"])
