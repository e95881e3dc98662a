"""`--downstream`: what a library's patch does to the checkouts that depend on it.

A checkout's files are laid into both revisions under `@NAME/`, where every rule finds them as users.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.engine.findings import detect
from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Finding, Notice
from blastradius.model.text import count, some
from blastradius.semantic.layout import PYTHON_SUFFIXES
from blastradius.storage.snapshot.disk import Disk
from blastradius.storage.snapshot.repository import Repository
from blastradius.storage.snapshot.tree import CUT_BYTES, Comparison

# They mark a folder as a project's root. Their content is the checkout's own affair.
_MARKERS = ("pyproject.toml", "setup.cfg")
_READ = (*PYTHON_SUFFIXES, *_MARKERS)
# What another project's code can show. The other kinds judge the patch's own routes, migrations and tests.
_KINDS = ("contract-change", "type-widening", "broken-code")


class Checkout(NamedTuple):
    name: str
    # By their paths under `folder`.
    files: dict[str, bytes]

    @property
    def folder(self) -> str:
        return f"@{self.name}/"


def read_checkouts(folders: Sequence[Path], library: Repository) -> list[Checkout]:
    places = list(dict.fromkeys(folder.resolve() for folder in folders))
    names = [place.name for place in places]
    return [
        _read(
            place,
            place.name if names.count(place.name) == 1 else f"{place.parent.name}-{place.name}",
            library,
        )
        for place in places
    ]


def downstream_findings(
    checkouts: Sequence[Checkout], own: Patch, comparison: Comparison, patch_of: Callable[[Comparison], Patch]
) -> Iterator[Finding]:
    """What was searched, and what could not be seen, goes into the notices of the library's own patch."""
    for checkout in checkouts:
        laid = {checkout.folder + path: content for path, content in checkout.files.items()}
        laid[f"{checkout.folder}pyproject.toml"] = b""
        base, head = (side.overlaid(laid, side.label) for side in (comparison.base, comparison.head))
        patch = patch_of(Comparison(base, head))
        found = [
            it for it in detect(patch) if it.path.startswith(checkout.folder) and it.change_type in _KINDS
        ]
        yield from (replace(finding, checkout=checkout.name, edits=()) for finding in found)
        own.notices += [notice for notice in patch.notices if notice.kind == "failure"]
        own.notices += _account(checkout, patch)
        own.cuts.made += patch.cuts.made


def _read(place: Path, name: str, library: Repository) -> Checkout:
    if not place.is_dir():
        raise BlastradiusError(f"{place} is no folder. Give --downstream a checkout that uses this project.")
    is_clone = (place / ".git").exists()
    if place == library.root.resolve() or (not is_clone and place.is_relative_to(library.root.resolve())):
        raise BlastradiusError(
            f"{place} is a part of the analyzed repository. Give --downstream a checkout of its own."
        )
    files = _in_clone(place) if is_clone else _in_folder(place)
    return Checkout(name, {path: b"" if path.endswith(_MARKERS) else files[path] for path in files})


def _in_clone(place: Path) -> dict[str, bytes]:
    with Repository.open(place) as repository:
        tree = repository.working_tree()
        return dict(tree.read_available([path for path in tree.files if path.endswith(_READ)]))


def _in_folder(place: Path) -> dict[str, bytes]:
    """Without hidden folders and environments, which git would have been told to ignore."""
    disk, found = Disk(place), {}
    for folder, inner, names in os.walk(place):
        inner[:] = [] if "pyvenv.cfg" in names else sorted(name for name in inner if not name.startswith("."))
        for path in (Path(folder, name).relative_to(place).as_posix() for name in sorted(names)):
            with suppress(OSError):
                if path.endswith(_READ) and (content := disk.read(path, CUT_BYTES)) is not None:
                    found[path] = content
    return found


def _account(checkout: Checkout, patch: Patch) -> Iterator[Notice]:
    program = patch.base
    paths = [path for path in program.files.blobs if path.startswith(checkout.folder)]
    tops = {
        program.layout.module_name(path).partition(".")[0] for path in program.files.blobs.keys() - {*paths}
    }
    candidates = {path for top in tops for path in program.files.containing(top)}.intersection(paths)
    users = [
        module
        for module in program.files.modules(sorted(candidates))
        if any(
            not found.stem.startswith(checkout.folder)
            for source in module.outline.imports
            for found in program.layout.find(source.partition(":")[0], module.path)
        )
    ]
    if users:
        yield Notice(
            "info", f"{checkout.name}: searched the {count(len(users), 'file')} importing this project"
        )
    else:
        yield Notice(
            "blind-spot", f"{checkout.name}: no file imports this project, so nothing was checked there"
        )
    if unread := sorted(path for path in patch.head.files.unreadable if path.startswith(checkout.folder)):
        yield Notice("blind-spot", f"{checkout.name}: could not read {some(unread)}")
