"""Downloads one wheel with pip, so that the user's own index, proxy and credentials apply."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from packaging.specifiers import SpecifierSet
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from blastradius.model.limits import MAX_WHEEL_BYTES
from blastradius.storage.packages.release import Unavailable

_COMMAND = ["-P", "-m", "pip", "download", "-vv", "--no-input", "--disable-pip-version-check"]
_ONE_WHEEL = ["--no-deps", "--only-binary=:all:", "--ignore-requires-python"]
# These settings are about what the user installs, and would forbid the release that is on its way out.
_OVERRULED = {"PIP_CONSTRAINT": os.devnull, "PIP_REQUIRE_HASHES": "0", "PIP_REQUIRE_VIRTUALENV": "0"}
_SECONDS_BETWEEN_LOOKS = 0.1


def download(package: str, allowed: SpecifierSet, folder: Path) -> Path:
    """The newest allowed wheel, for whichever Python. `folder` must be empty."""
    log = _run([f"{package}{allowed}"], folder)
    # Its Python files are the same on every platform, so a wheel that cannot be installed here will do.
    here = [parse_wheel_filename(wheel.name)[1] for wheel in folder.glob("*.whl")]
    if elsewhere := _other_platform(log, package, allowed & f">{here[0]}" if here else allowed):
        for older in folder.glob("*.whl"):
            older.unlink()
        log = _run(elsewhere, folder)
    if wheel := next(folder.glob("*.whl"), None):
        return wheel
    if re.search(r"Could not fetch URL .*: (?!404)|Retrying \(|[Cc]onnection (?:error|broken)", log):
        raise Unavailable("the package index could not be reached, or refused")
    if "No matching distribution" in log:
        raise Unavailable(f"the package index has no wheel of {package}{allowed}")
    raise Unavailable(f"pip failed; `pip download --no-deps '{package}{allowed}'` shows why")


def _run(arguments: list[str], folder: Path) -> str:
    """pip starts in the empty folder, where no file of the analyzed repository can configure it."""
    environment = os.environ | _OVERRULED | dict.fromkeys(("TMPDIR", "TEMP"), str(folder))
    command = [sys.executable, *_COMMAND, *_ONE_WHEEL, *arguments]
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        ) as process,
    ):
        while process.poll() is None and not _holds_too_much(folder):
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_BETWEEN_LOOKS)
        is_stopped = process.poll() is None
        process.kill()
    if is_stopped or _holds_too_much(folder):
        raise Unavailable(f"its wheel is larger than {MAX_WHEEL_BYTES >> 20} MiB")
    return (folder / "log").read_text(encoding="utf-8", errors="replace")


def _holds_too_much(folder: Path) -> bool:
    with suppress(OSError):  # pip moves its files about
        return any(file.stat().st_size > MAX_WHEEL_BYTES for file in folder.rglob("*"))
    return False


def _other_platform(log: str, package: str, allowed: SpecifierSet) -> list[str]:
    """The arguments that ask for the newest of the allowed wheels that pip passed over."""
    passed = []
    for name in re.findall(r"[\w.+%!-]+\.whl\b", log):
        with suppress(InvalidWheelFilename):
            its_package, version, _, tags = parse_wheel_filename(unquote(name))
            passed += [
                (version, int(python[2]), int(python[3] or 0), "linux" in tag.platform, python[1], str(tag))
                for tag in tags
                if its_package == package
                and allowed.contains(version, prereleases=allowed.prereleases or False)
                if (python := re.fullmatch(r"([a-z]+)(\d)(\d*)", tag.interpreter))
            ]
    if not passed:
        return []
    version, major, minor, _, implementation, best = max(passed)
    _, abi, platform = best.split("-")
    return [
        f"--python-version={major}.{minor}",
        f"--implementation={implementation}",
        f"--abi={abi}",
        f"--platform={platform}",
        f"{package}=={version}",
    ]
