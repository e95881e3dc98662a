"""Bounds on the work that a patch can ask for. A short one can copy or search a large file without end."""

from blastradius.model.errors import BlastradiusError

MAX_PATCH_LINES = 2_000_000
MAX_NAME_BYTES = 4096
MAX_PATCHED_BYTES = 512 * 2**20


def too_large(excess: str) -> BlastradiusError:
    return BlastradiusError(
        f"the patch {excess}. Leave generated and data files out of it, or commit it and give the range."
    )


class Effort:
    def __init__(self) -> None:
        self._bytes = 0

    def spend(self, size: int) -> None:
        self._bytes += size
        if self._bytes > MAX_PATCHED_BYTES:
            raise too_large(f"goes through more than {MAX_PATCHED_BYTES // 2**20} MiB of files")
