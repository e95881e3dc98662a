"""Between the repository's paths and code points, and the protocol's URIs and code units."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from blastradius.frontends.lsp.buffers import Buffer, text_in
from blastradius.model.report import Edit, Finding
from blastradius.storage.snapshot.tree import Snapshot


class Paths:
    """`folder` is the editor's own spelling of a folder in the repository, perhaps through a symlink."""

    def __init__(self, root: Path, folder: Path) -> None:
        self._root = root
        folder = Path(os.path.abspath(folder))
        self._spelled = next((path for path in (folder, *folder.parents) if path.resolve() == root), root)

    def path(self, uri: str) -> str | None:
        """None for anything but a file of the working tree."""
        name = to_fs_path(uri)
        file = Path(os.path.realpath(name)) if name and "\0" not in name else None
        inside = file.relative_to(self._root) if file and file.is_relative_to(self._root) else None
        return inside.as_posix() if inside and ".git" not in inside.parts else None

    def uri(self, path: str) -> str:
        return (self._spelled / path).as_uri()


class Places:
    """Positions in the texts that one analysis read."""

    def __init__(
        self, head: Snapshot, paths: Paths, buffers: Mapping[str, Buffer], codec: PositionCodec
    ) -> None:
        self._head = head
        self._paths = paths
        self._buffers = buffers
        self._codec = codec
        self._lines: dict[str, list[str]] = {}

    def exists(self, path: str) -> bool:
        return path in self._head.files

    def uri(self, path: str) -> str:
        return self._buffers[path].uri if path in self._buffers else self._paths.uri(path)

    def range(self, span: Finding | Edit) -> types.Range:
        if isinstance(span, Finding) and span.side == "base":
            return self.line(span.path, 1).range
        return types.Range(
            self._position(span.path, span.line, span.column),
            self._position(span.path, span.end_line, span.end_column),
        )

    def line(self, path: str, line: int) -> types.Location:
        """The line without its indentation."""
        text = self._text(path, line)
        start, end = len(text) - len(text.lstrip()) + 1, len(text) + 1
        ends = self._position(path, line, start), self._position(path, line, end)
        return types.Location(self.uri(path), types.Range(*ends))

    def _position(self, path: str, line: int, column: int) -> types.Position:
        before = self._text(path, line)[: max(column - 1, 0)]
        return types.Position(max(line - 1, 0), self._codec.client_num_units(before))

    def _text(self, path: str, line: int) -> str:
        if path not in self._lines:
            self._lines[path] = (text_in(self._head, path) or "").split("\n")
        return "".join(self._lines[path][line - 1 : line])
