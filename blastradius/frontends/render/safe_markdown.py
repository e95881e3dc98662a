"""Keeps repository text inert in Markdown.

Backslashes are not enough: forges find mentions, issue numbers and addresses after the Markdown is parsed,
everywhere but in code. So whatever is not a plain word goes into a code span.
"""

import re
from dataclasses import dataclass

from blastradius.frontends.render.merged_lines import committed_place
from blastradius.frontends.render.safe_text import url_path
from blastradius.frontends.render.wording import name_of
from blastradius.model.report import Report, Side
from blastradius.model.text import clipped, visible

_MAX_CODE = 240
_MAX_PROSE = 700
# A route, or a word, which may hold a quotation or the arguments of a call.
_TOKEN = re.compile(r"[A-Z|]+ /\S*|(?:`[^`]+`|(?<![^\s(])'[^'`]+'(?!\w)|(?<=\w)\([^()]*\)|\S)+")
_PLAIN_WORD = re.compile(
    r"""[("]*(?:[^\W_]+(?:[-',][^\W_]+)*'?|[0-9]+\+|[^\x00-\x7f]+|e\.g|i\.e)[)",.;:!?]*"""
)
_REFERENCE = re.compile(r"(?i)\b[0-9a-f]{7,}\b|[a-z]-[0-9]")  # a commit, GH-12 or a tracker's key
_LIST_MARKER = re.compile(r"[0-9]+[.)]")


def code(text: str) -> str:
    shown = clipped(visible(text).strip(), _MAX_CODE) or " "
    ticks = _longer_fence(shown, 1)
    padding = " " if "`" in shown else ""
    return f"{ticks}{padding}{shown}{padding}{ticks}"


def prose(text: str) -> str:
    tokens = _TOKEN.findall(clipped(visible(text), _MAX_PROSE))
    return " ".join(_inert(token, opens_line=not number) for number, token in enumerate(tokens))


@dataclass(frozen=True)
class Permalinks:
    """Places as links under `files_url`, which a commit and a path complete. Without it, as plain code."""

    report: Report
    files_url: str = ""

    def to(self, path: str, line: int, side: Side = "head", text: str = "") -> str:
        path, line, side = committed_place(self.report, path, line, side)
        label = code(text or f"{path}:{line}")
        commit = (self.report.base if side == "base" else self.report.head).commit or ""
        # A forged path could climb to another repository, and `]:` would start a link definition.
        linkable = (
            not {"", ".", ".."}.intersection(path.split("/")) and "]" not in path + text and len(path) < 500
        )
        is_elsewhere = path.startswith("@")  # in a downstream checkout
        if self.files_url and linkable and not is_elsewhere and re.fullmatch(r"[0-9a-f]{40,64}", commit):
            label = f"[{label}]({self.files_url}/{commit}/{url_path(path)}#L{line})"
        return label + (" (in the base)" if side == "base" else "")

    def named(self, symbol_id: str, path: str, line: int, side: Side = "head") -> str:
        """The symbol and its place, which says all of a file."""
        name, place = name_of(symbol_id), self.to(path, line, side)
        return place if name == path else f"{code(name)} at {place}"


def _inert(token: str, opens_line: bool) -> str:
    starts_list = opens_line and _LIST_MARKER.fullmatch(token)
    if _PLAIN_WORD.fullmatch(token) and not _REFERENCE.search(token) and not starts_list:
        return token
    opening, word, closing = _unwrapped(token)
    return opening + code(re.sub(r"`([^`]+)`", r"\1", word)) + closing


def _unwrapped(token: str) -> tuple[str, str, str]:
    """The word, between the punctuation that belongs to the sentence around it."""
    start, end = int(token[0] in '("' and len(token) > 1), len(token)
    while end - start > 1 and not (word := token[start:end]).endswith("^!"):
        unpaired = {")": word.count(")") > word.count("("), '"': word.count('"') % 2}
        if word.endswith("'s") and word.count("'") % 2 and len(word) > 2:
            end -= 2
        elif word[-1] in ",.;:!?" or unpaired.get(word[-1]):
            end -= 1
        else:
            break
    return token[:start], token[start:end], token[end:]


def _longer_fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
