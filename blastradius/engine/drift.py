"""Holds a recording against a comparison: whether it is this project's, and what changed since."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from blastradius.model.errors import BlastradiusError
from blastradius.storage.recording import Recording
from blastradius.storage.snapshot.repository import Repository
from blastradius.storage.snapshot.tree import Comparison, Snapshot, blob_id, differing_paths

_EMPTY = {blob_id(b""), blob_id(b"", "sha256")}


def without_file(file: Path | None, comparison: Comparison, root: Path) -> Comparison:
    """A file of ours that lies in the working tree is no part of the change."""
    real = file.resolve() if file else None
    path = real.relative_to(root).as_posix() if real and real.is_relative_to(root) else ""
    if path in comparison.head.files and path not in comparison.base.files and not comparison.head.commit:
        return replace(comparison, head=comparison.head.overlaid({path: None}, comparison.head.label))
    return comparison


def drift_of(
    recording: Recording, file: Path, comparison: Comparison, repository: Repository
) -> tuple[Comparison, list[str]]:
    """Also the files that had to be left as they are now."""
    sides = comparison.base, comparison.head
    near = min(sides, key=lambda side: len(differing_paths(recording.files, side.files)))
    at_hand = {blob: (side, path) for side in sides for path, blob in side.files.items()}
    wanted = [path for path in differing_paths(recording.files, near.files) if path in recording.files]
    held = repository.holds([recording.files[path] for path in wanted] + [recording.commit or ""])
    sources = {blob for path, blob in recording.files.items() if path.endswith(".py")} - _EMPTY
    if recording.commit not in held and sources.isdisjoint(at_hand):
        raise BlastradiusError(
            f"{file} was recorded in another project: this one has neither its commit nor any of its code. "
            "Make one here with `blastradius record`."
        )
    unseen = [
        path for path in wanted if recording.files[path] not in held and recording.files[path] not in at_hand
    ]
    files = dict(recording.files)
    for path in unseen:
        del files[path]
    files |= {path: near.files[path] for path in unseen if path in near.files}

    def read(asked: Sequence[tuple[str, str]]) -> Iterator[bytes]:
        for path, blob in asked:
            side, place = at_hand.get(blob, (None, ""))
            yield side.read(place) if side else repository.read_blob(path, blob)

    return Comparison(Snapshot("recording", files, read), near), unseen
