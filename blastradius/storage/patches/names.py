"""File names as patch headers spell them."""

from __future__ import annotations

import re

from blastradius.storage.patches.limits import MAX_NAME_BYTES, too_large
from blastradius.storage.snapshot.listing import path_text

_QUOTED = rb'"(?:[^"\\]|\\.)*+"'
_ESCAPES = dict(zip(b"abtnvfr", b"\a\b\t\n\v\f\r", strict=True))
_SPACED_STAMP = re.compile(rb" (?=\d{4}-\d\d-\d\d[ T]\d\d:|\((?:revision \d+|working copy|nonexistent)\))")


def unquoted(name: bytes) -> str:
    if len(name) > MAX_NAME_BYTES:
        raise too_large(f"has a file name of more than {MAX_NAME_BYTES} bytes")
    if re.fullmatch(_QUOTED, name):
        name = re.sub(rb"\\([0-3][0-7]{2}|.)", _unescaped, name[1:-1])
    return path_text(name)


def _unescaped(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    return bytes([int(code, 8) if len(code) == 3 else _ESCAPES.get(code[0], code[0])])


def name_and_stamp(label: bytes) -> tuple[str, bytes]:
    """What follows `--- ` or `+++ `. A copy from a terminal has spaces in place of the tab."""
    name, tab, stamp = label.partition(b"\t")
    if not tab:
        name, *rest = _SPACED_STAMP.split(label, maxsplit=1)
        name, stamp = name.rstrip(), b"".join(rest)
    return unquoted(name), stamp


def git_header_names(pair: bytes, source: bytes | None) -> tuple[str, str]:
    """What follows `diff --git `. Spaces are not quoted, so the old name is found by how it must end."""
    if quoted := re.match(rb"(%b) " % _QUOTED, pair):
        end = quoted.end(1)
    elif pair.endswith(b'"') and b' "' in pair:
        end = pair.index(b' "')
    else:
        end = _end_of_old_name(pair, source)
    return unquoted(pair[:end]), unquoted(pair[end + 1 :])


def _end_of_old_name(pair: bytes, source: bytes | None) -> int:
    middle = len(pair) // 2
    if source is None and pair[middle : middle + 1] == b" " and pair[2:middle] == pair[middle + 3 :]:
        return middle
    ending = source or pair[pair.rfind(b"/") :]
    start = pair.find(ending + b" ")
    return start + len(ending) if start >= 0 else max(pair.find(b" "), 0)
