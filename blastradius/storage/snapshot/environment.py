"""A Python environment, known by its files alone: neither its interpreter nor a `.pth` file is ever run."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Installed
from blastradius.storage.snapshot.repository import Repository

_DISTRIBUTION = re.compile(r"([^-]+)-([^-]+)(?:-.*)?\.(?:dist|egg)-info")
_VERSION_IN_NAME = re.compile(r"(?:python|pypy)-?3\.?(\d{1,2})(?!\d)")
_SEEDED = {"pip", "setuptools", "wheel"}


class Distribution(NamedTuple):
    name: str
    version: str
    folder: Path

    def text(self, name: str) -> str:
        """One of its metadata files; empty if there is none."""
        return _text(self.folder / name)


class Environment(NamedTuple):
    # In the order of `sys.path`.
    site_packages: tuple[Path, ...]
    version: tuple[int, int] | None

    def distributions(self) -> list[Distribution]:
        """Those that are installed at this moment, by name."""
        return sorted(
            Distribution(_normalized(found[1]), found[2], folder / name)
            for folder in self.site_packages
            for name in names_in(folder)
            if (found := _DISTRIBUTION.fullmatch(name))
        )

    def record(self) -> Installed:
        """What a report says of it, which is the same wherever it lies."""
        pins = [f"{found.name}=={found.version}\n" for found in self.distributions()]
        digest = hashlib.sha256(os.fsencode("".join(pins))).hexdigest()[:16]
        return Installed("{}.{}".format(*self.version) if self.version else None, len(pins), digest)


def named_environment(python: str | os.PathLike[str]) -> Environment:
    """The environment of an interpreter, or in a folder."""
    written = os.path.expanduser(python)
    path = written if os.path.lexists(written) else shutil.which(written)
    if found := path and _environment_at(Path(os.path.abspath(path))):
        return found
    cause = "has no site-packages folder" if path else "does not exist"
    raise BlastradiusError(
        f"{written or 'the empty path'} is no Python environment: it {cause}. Give --python the folder of a "
        "virtual or conda environment, or its interpreter, as in .venv/bin/python."
    )


def activated_environment(repository: Repository) -> Environment | None:
    """The shell's, unless a patch could have written it or it holds nothing but blastradius."""
    folder = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
    found = _environment_at(Path(os.path.abspath(folder))) if folder else None
    if not folder or not found or _is_merely_ours(found):
        return None
    places = (Path(os.path.abspath(folder), "pyvenv.cfg"), *found.site_packages)
    return None if any(_is_tracked(repository, place) for place in places) else found


def names_in(folder: Path) -> list[str]:
    """Sorted; empty for what is no readable folder."""
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []


def _environment_at(path: Path) -> Environment | None:
    if os.path.isdir(path):
        return _environment_in(path, None)
    if not path.name.lower().startswith(("python", "pypy")):
        return None
    # A virtual environment's interpreter is a link that must not be followed; any other link must.
    real = Path(os.path.realpath(path))
    is_virtual = os.path.isfile(path.parent.parent / "pyvenv.cfg")
    folder = (path if is_virtual else real).parent
    return _environment_in(
        folder.parent if folder.name in ("bin", "Scripts") else folder, _version(real.name)
    )


def _environment_in(prefix: Path, hint: tuple[int, int] | None) -> Environment | None:
    stated = re.search(r"(?m)^version(?:_info)?\s*=\s*3\.(\d{1,2})\b", _text(prefix / "pyvenv.cfg"))
    versioned = [name for name in names_in(prefix / "lib") if not os.path.islink(prefix / "lib" / name)]
    named = [*names_in(prefix / "conda-meta"), *versioned, *names_in(prefix)]  # last, python312.dll
    version = (3, int(stated[1])) if stated else hint or next(filter(None, map(_version, named)), None)
    libraries = [name for name in versioned if version and _version(name) == version]
    candidates = [
        *(f"local/lib/{name}/dist-packages" for name in libraries),
        *(f"{lib}/{name}/site-packages" for lib in ("lib", "lib64") for name in libraries),
        "lib/python3/dist-packages",
        "Lib/site-packages",
    ]
    folders: dict[str, Path] = {}
    for folder in filter(os.path.isdir, map(prefix.joinpath, candidates)):
        folders.setdefault(os.path.realpath(folder), folder)
    return Environment(tuple(folders.values()), version) if folders else None


def _version(name: str) -> tuple[int, int] | None:
    found = _VERSION_IN_NAME.match(name)
    return (3, int(found[1])) if found else None


def _is_tracked(repository: Repository, place: Path) -> bool:
    """Whether git tracks the place, a file in it, or a link or submodule on the way to it."""
    root = Path(os.path.realpath(repository.root))
    spellings = {Path(os.path.realpath(step), place.relative_to(step)) for step in (place, *place.parents)}
    for real in spellings if repository.has_work_tree else ():
        if real.is_relative_to(root) and real != root:
            inside = real.relative_to(root)
            listed = repository.git("ls-files", "-z", "--", inside.parts[0])
            tracked = (f"{os.fsdecode(name)}/" for name in listed.split(b"\0") if name)
            wanted = f"{inside.as_posix()}/"
            if any(name.startswith(wanted) or wanted.startswith(name) for name in tracked):
                return True
    return False


def _is_merely_ours(environment: Environment) -> bool:
    installed = {found.name: found for found in environment.distributions()}
    needed = [("blastradius", "")] if "blastradius" in installed else []
    for name, extras in needed:
        metadata = installed[name].text("METADATA")
        for required, its_extras, rest in re.findall(
            r"(?m)^Requires-Dist: ([\w.-]+) ?(\[.*?\])?(.*)", metadata
        ):
            extra = re.search(r"""extra == ["'](.*?)["']""", rest)
            entry = _normalized(required), its_extras
            if (not extra or extra[1] in extras) and entry[0] in installed and entry not in needed:
                needed.append(entry)
    return bool(needed) and installed.keys() <= {*dict(needed), *_SEEDED}


def _normalized(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
    except OSError:
        return ""
