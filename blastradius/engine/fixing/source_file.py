"""A file's text, addressed as edits address it, that turns back into the very same bytes."""

import io
import re
import tokenize
from collections.abc import Iterable
from dataclasses import dataclass

from blastradius.model.report import Edit

_LINE_END = re.compile(r"\r\n?|\n")


class UnsafeEdit(Exception):
    """Says why an edit is left out."""


@dataclass(frozen=True, order=True)
class Replacement:
    start: int
    end: int
    text: str

    def collides(self, other: "Replacement") -> bool:
        """Two insertions at one place collide too, since their order would be a guess."""
        overlaps = self.start < other.end and other.start < self.end
        return self != other and (overlaps or (self.start, self.end) == (other.start, other.end))


class SourceFile:
    def __init__(self, content: bytes) -> None:
        try:
            first_lines = io.BytesIO(content.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
            self._encoding, _ = tokenize.detect_encoding(first_lines.readline)
            self.text = content.decode(self._encoding)
            is_faithful = self.text.encode(self._encoding) == content
        except (SyntaxError, UnicodeError, LookupError):
            is_faithful = False
        if not is_faithful:
            raise UnsafeEdit("the file's encoding cannot be kept")
        self._lines = _LINE_END.split(self.text)
        self._starts = [0, *(found.end() for found in _LINE_END.finditer(self.text))]

    def lines_of(self, edit: Edit) -> list[str]:
        return self._lines[edit.line - 1 : edit.end_line]

    def replacement(self, edit: Edit) -> Replacement | None:
        """None unless the edit's old text stands at its span."""
        if not 1 <= edit.line <= edit.end_line <= len(self._lines):
            return None
        start = self._starts[edit.line - 1] + edit.column - 1
        end = self._starts[edit.end_line - 1] + edit.end_column - 1
        if _LINE_END.split(self.text[start:end]) != _LINE_END.split(edit.old_text):
            return None
        line_end = _LINE_END.search(self.text, start) or _LINE_END.search(self.text)
        return Replacement(start, end, _LINE_END.sub(line_end[0] if line_end else "\n", edit.new_text))

    def with_replacements(self, replacements: Iterable[Replacement]) -> str:
        chunks = []
        position = 0
        for replacement in sorted(replacements):
            chunks += [self.text[position : replacement.start], replacement.text]
            position = replacement.end
        return "".join([*chunks, self.text[position:]])

    def encoded(self, text: str) -> bytes:
        try:
            return text.encode(self._encoding)
        except UnicodeError as error:
            raise UnsafeEdit(f"the new text cannot be written in {self._encoding}") from error
