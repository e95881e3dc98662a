"""The text of the files that are not read as Python: configuration, SQL, templates and scripts."""

import re

from blastradius.semantic.program import Program


def file_text(program: Program, path: str) -> str:
    """Empty if the revision has no such file."""
    return file_texts(program, [path])[path] if path in program.snapshot.files else ""


def file_texts(program: Program, paths: list[str]) -> dict[str, str]:
    available = {path: _as_text(content) for path, content in program.snapshot.read_available(paths)}
    return dict.fromkeys(paths, "") | available


def uncommented_lines(text: str) -> list[str]:
    return [re.sub(r"(?:^|\s)#.*", "", part) for part in text.split("\n")]


def _as_text(content: bytes) -> str:
    """Without a byte order mark, and with line feeds alone."""
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
