"""How policy files are read: from a snapshot or from disk, in whichever encoding an editor saved them."""

import codecs
import re
import unicodedata
from typing import Literal, Protocol

from blastradius.model.errors import BlastradiusError
from blastradius.model.limits import MAX_FILE_BYTES
from blastradius.storage.snapshot.tree import CUT_BYTES, Snapshot

Trust = Literal["head", "base"]


class WorkingTree(Protocol):
    """What policy needs of a repository."""

    @property
    def prefix(self) -> str: ...

    def read_working_file(self, path: str, limit: int | None = None) -> bytes | None: ...


def content_in(snapshot: Snapshot, path: str) -> bytes | None:
    if path in snapshot.symlinks:
        raise BlastradiusError(f"{path} is a symlink, and none is followed. Put the file itself there.")
    return _within_limit(path, snapshot.read(path) if path in snapshot.files else None)


def content_on_disk(repository: WorkingTree, path: str) -> bytes | None:
    return _within_limit(path, repository.read_working_file(path, CUT_BYTES))


def _within_limit(path: str, content: bytes | None) -> bytes | None:
    if content and len(content) > MAX_FILE_BYTES:
        raise BlastradiusError(
            f"{path} is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB. Shorten it."
        )
    return content


def text_of(content: bytes, errors: str = "replace") -> str:
    """The text, with every line ending in a line feed."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif b"\0" in content[:2]:
        encoding = "utf-16-be" if content[0] == 0 else "utf-16-le"
    else:
        encoding = "utf-8-sig"
    return content.decode(encoding, errors).replace("\r\n", "\n").replace("\r", "\n")


def syntax_fault(text: str, error: Exception) -> str:
    """A TOML or JSON parser's complaint, with its cause where the place alone would not show that."""
    place = re.search(r"line (\d+),? column (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1] if place else ""
    character = line[int(place[2]) - 1 :][:1] if place else ""
    if re.search(r"(?m)^<{7}(?: |$)", text):
        cause = "it holds merge conflict markers"
    elif not character.isascii():
        cause = f"the character there is {unicodedata.name(character, ascii(character))}"
    elif "\\" in line:
        cause = "a backslash starts an escape, so write paths with /"
    else:
        return str(error)
    return f"{error}; {cause}"
