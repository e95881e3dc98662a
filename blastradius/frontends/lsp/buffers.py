"""The files that are open in the editor, and which of their texts stand in for the files on disk."""

from __future__ import annotations

import io
import re
import tokenize
from collections.abc import Mapping
from dataclasses import dataclass

from blastradius.semantic.layout import PYTHON_SUFFIXES
from blastradius.storage.snapshot.tree import Snapshot
from blastradius.syntax.facts.outline import UnreadableError
from blastradius.syntax.facts.reading import read
from blastradius.syntax.facts.source import decode

_KEPT_TEXTS = 8


@dataclass(frozen=True)
class Buffer:
    """`texts` run newest first, so that a good state is found again even if it was never analyzed."""

    uri: str
    version: int
    texts: tuple[str, ...]

    @property
    def text(self) -> str:
        return self.texts[0]

    def edited(self, version: int, text: str) -> Buffer:
        return Buffer(self.uri, version, (text, *self.texts)[:_KEPT_TEXTS])


def encoded(text: str) -> bytes | None:
    """The bytes that saving would write, if the text fits its coding line."""
    try:
        head = io.BytesIO(_with_line_feeds(text).encode("ascii", "replace"))
        return text.removeprefix("\ufeff").encode(tokenize.detect_encoding(head.readline)[0])
    except (SyntaxError, UnicodeError, LookupError):
        return None


def text_in(snapshot: Snapshot, path: str) -> str | None:
    try:
        return decode(snapshot.read(path)) if path in snapshot.files else None
    except UnreadableError:
        return None


class Overlay:
    """Follows the buffers from one analysis to the next."""

    def __init__(self) -> None:
        self._states: dict[str, _State] = {}

    def contents(self, buffers: Mapping[str, Buffer], disk: Snapshot) -> dict[str, bytes]:
        self._states = {path: self._states.get(path) or _State() for path in buffers}
        found = {path: self._states[path].content(path, buffer, disk) for path, buffer in buffers.items()}
        return {path: content for path, content in found.items() if content is not None}

    def held(self) -> frozenset[str]:
        """The buffers that do not parse now, so that an earlier text speaks for them."""
        return frozenset(path for path, state in self._states.items() if not state.parses)


class _State:
    def __init__(self) -> None:
        self.parses = True
        self._examined: set[str] = set()
        self._newest = ""
        self._good: str | None = None
        self._blob: str | None = None
        self._on_disk: str | None = None
        self._is_saved = False

    def content(self, path: str, buffer: Buffer, disk: Snapshot) -> bytes | None:
        """None leaves the file on disk in place."""
        is_python = path.endswith(PYTHON_SUFFIXES)
        if buffer.text != self._newest or self._good is None:
            self._take(buffer, is_python)
        if disk.files.get(path) != self._blob:
            self._blob, self._on_disk = disk.files.get(path), text_in(disk, path)
        # Without a coding line there is no telling how the editor read a file that we cannot decode.
        if self._good is None or (not is_python and self._blob and self._on_disk is None):
            return None
        # A saved buffer stays saved when a checkout replaces the file, and must not undo that checkout.
        self._is_saved |= self._good == self._on_disk
        return None if self._is_saved and self.parses else encoded(self._good)

    def _take(self, buffer: Buffer, is_python: bool) -> None:
        unseen = [text for text in buffer.texts if text is buffer.text or text not in self._examined]
        good = next(filter(_parses, unseen), None) if is_python else buffer.text
        self._newest, self._examined, self._is_saved = buffer.text, set(buffer.texts), False
        self.parses = good == buffer.text
        if good is not None:
            self._good = _with_line_feeds(good)


def _parses(text: str) -> bool:
    try:
        return (content := encoded(text)) is not None and bool(read(content))
    except UnreadableError:
        return False


def _with_line_feeds(text: str) -> str:
    """The protocol ends lines at CR, LF and CRLF only, as Python does and `str.splitlines` does not."""
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
