"""Where the cache lies, how large it may grow, and which files there are ours."""

import hashlib
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from blastradius.model.errors import BlastradiusError

MEGABYTE = 2**20
_DEFAULT_MAX_MB = 1024
_OUR_FILE = re.compile(r"[0-9a-f]{20}\.sqlite(-journal)?")
_MARKERS = {".gitignore": "*\n", "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n"}


def cache_folder() -> Path:
    """Always a subfolder of our own, since the user may name a folder that holds other things."""
    chosen = os.environ.get("BLASTRADIUS_CACHE_DIR") or os.path.join(_user_caches(), "blastradius")
    return Path(os.path.expanduser(chosen)).absolute() / "store-v1"


def _user_caches() -> str:
    if os.path.isabs(xdg := os.environ.get("XDG_CACHE_HOME", "")):
        return xdg
    by_platform = {"darwin": "~/Library/Caches", "win32": os.environ.get("LOCALAPPDATA")}
    folder = os.path.expanduser(by_platform.get(sys.platform) or "~/.cache")
    # With no home folder the path would land in the working directory. Below devnull nothing is stored.
    return folder if os.path.isabs(folder) else os.devnull


def max_bytes() -> int:
    written = os.environ.get("BLASTRADIUS_CACHE_MAX_MB", "").strip()
    if not written:
        return _DEFAULT_MAX_MB * MEGABYTE
    if not re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", written):
        raise BlastradiusError(
            f"BLASTRADIUS_CACHE_MAX_MB is {written!r}. Set it to a number of megabytes, such as 500."
        )
    return int(float(written) * MEGABYTE)


def database_file(folder: Path, digest: str) -> Path:
    return folder / f"{hashlib.sha256(digest.encode()).hexdigest()[:20]}.sqlite"


def prepare(folder: Path) -> None:
    """Create the folder, marked so that git and backup programs pass over it."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in _MARKERS.items():
        with suppress(FileExistsError), open(folder / name, "x", encoding="ascii") as marker:
            marker.write(text)


def our_files(folder: Path) -> dict[Path, int]:
    """The size of each database and journal, least recently written first."""
    found = []
    with suppress(OSError):
        for name in filter(_OUR_FILE.fullmatch, os.listdir(folder)):
            with suppress(OSError):  # another run may have removed it meanwhile
                status = os.lstat(folder / name)
                found.append((status.st_mtime_ns, folder / name, status.st_size))
    return {file: size for _, file, size in sorted(found)}


def clear(folder: Path) -> int:
    """Delete our files and nothing else. Returns the bytes freed."""
    files = our_files(folder)
    for file in files:
        try:
            file.unlink(missing_ok=True)
        except OSError as error:
            raise BlastradiusError(
                f"cannot delete {file}: {error.strerror}. "
                "Make the folder writable, or set BLASTRADIUS_CACHE_DIR to another one."
            ) from error
    return sum(files.values())
