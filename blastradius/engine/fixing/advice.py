"""What to do when the working tree does not hold the change that was analyzed."""

from blastradius.storage.snapshot.selection import ChangeSpec
from blastradius.storage.snapshot.tree import Snapshot


def how_to_get(spec: ChangeSpec, head: Snapshot) -> str:
    """The step that brings the analyzed change into the working tree."""
    if spec.patch is not None:
        return "apply the patch with `git apply`"
    if spec.staged:
        return "stage or set aside the unstaged edits, so that the working tree equals the index"
    if spec.revisions and head.commit:
        return f"check out {head.label} ({head.commit[:12]}) with no uncommitted edits"
    return "wait until the files have stopped changing"
