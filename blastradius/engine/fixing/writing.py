"""Replaces working files atomically: each is whole and old, or whole and new."""

import os
import secrets
import stat
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

from blastradius.model.errors import BlastradiusError
from blastradius.storage.snapshot.disk import Disk
from blastradius.storage.snapshot.listing import stays_inside


@dataclass(frozen=True)
class Rewrite:
    """`before` is None for a file that is created."""

    path: str
    before: bytes | None
    after: bytes

    def diff_lines(self) -> list[str]:
        old, new = (
            [line.decode(errors="replace") for line in content.splitlines()]
            for content in (self.before or b"", self.after)
        )
        return list(unified_diff(old, new, f"a/{self.path}", f"b/{self.path}", n=1, lineterm=""))


def write_files(root: Path, rewrites: Sequence[Rewrite]) -> None:
    """Everything is staged first, so that a full disk or a locked folder changes no file at all."""
    done: list[str] = []
    with ExitStack() as clean_up:
        try:
            staged = []
            for rewrite in rewrites:
                staged.append(_stage(root, rewrite, clean_up))
            for rewrite in rewrites:
                if Disk(root).read(rewrite.path) != rewrite.before:
                    raise BlastradiusError(
                        f"{rewrite.path} changed while blastradius ran. Nothing was written; run it again."
                    )
            for rewrite, temporary in zip(rewrites, staged, strict=True):
                os.replace(temporary, root / rewrite.path)
                done.append(rewrite.path)
        except OSError as error:
            written = f"Only {', '.join(done)} changed" if done else "Nothing was written"
            raise BlastradiusError(
                f"cannot write {rewrite.path}: {error.strerror}. {written}; "
                "check the folder's permissions and free space, and run it again."
            ) from error


def _stage(root: Path, rewrite: Rewrite, clean_up: ExitStack) -> Path:
    file = root / rewrite.path
    steps = (Path(rewrite.path), *Path(rewrite.path).parents[:-1])
    if not stays_inside(rewrite.path) or any((root / step).is_symlink() for step in steps):
        raise BlastradiusError(
            f"{rewrite.path} lies behind a symlink or outside the repository, so nothing was written. "
            "Use a regular file in the repository."
        )
    file.parent.mkdir(parents=True, exist_ok=True)
    temporary = file.with_name(f".blastradius-{secrets.token_hex(8)}.tmp")
    with open(temporary, "xb") as stream:
        clean_up.callback(temporary.unlink, missing_ok=True)
        if rewrite.before is not None:
            status = file.stat()
            if hasattr(os, "chown"):
                with suppress(PermissionError):  # only root may give a file away
                    os.chown(temporary, status.st_uid, status.st_gid)
            temporary.chmod(stat.S_IMODE(status.st_mode))
        stream.write(rewrite.after)
        stream.flush()
        os.fsync(stream.fileno())
    return temporary
