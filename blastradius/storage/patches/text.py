"""Undoes what terminals, shells, mail and web pages do to a patch on its way."""

from __future__ import annotations

import codecs
import re
from contextlib import suppress

from blastradius.model.limits import MAX_PATCH_BYTES
from blastradius.storage.patches.limits import MAX_PATCH_LINES, too_large

_HEADER = rb"(?:diff --git |@@ -\d)"
_FIRST_HEADER = re.compile(rb"^%b[^\n]*" % _HEADER, re.MULTILINE)
_MARGIN = re.compile(rb"^([ \t>]{1,40})%b" % _HEADER, re.MULTILINE)
_COLOUR = rb"\x1b\[[0-9;:]{0,40}[mK]"
_COLOURED_HEADER = re.compile(rb"^[ \t>]{0,40}(?:%b){1,4}%b" % (_COLOUR, _HEADER), re.MULTILINE)
_MAIL_START = re.compile(rb"From |[\w-]+: ")
_MAIL_ENCODING = re.compile(rb"^Content-Transfer-Encoding: *(?:quoted-printable|base64)", re.M | re.I)
_NEXT_MAIL = re.compile(rb"^(?=From \S+ +\w{3} \w{3} [ \d]\d \d\d:)", re.MULTILINE)


def patch_lines(patch: bytes) -> list[bytes]:
    """The lines of the patch as its author's tool wrote them, each ending in a newline."""
    if len(patch) > MAX_PATCH_BYTES:
        raise too_large(f"is larger than {MAX_PATCH_BYTES // 2**20} MiB")
    text = _unmailed(_as_utf8(patch))
    if b"\n" not in text.rstrip():
        text = text.replace(b"\r", b"\n")
    if b"\x1b" in text and _COLOURED_HEADER.search(text):
        text = re.sub(_COLOUR, b"", text)
    if not _FIRST_HEADER.search(text) and (margin := _MARGIN.search(text)):
        text = re.sub(rb"(?m)^(?:%b|%b(?=\r?$))" % (margin[1], margin[1].rstrip()), b"", text)
    # Only a converted patch has CRLF on its headers; elsewhere a CR is part of the patched file.
    if (header := _FIRST_HEADER.search(text)) and header[0].endswith(b"\r"):
        text = text.replace(b"\r\n", b"\n").removesuffix(b"\r")
    if text.count(b"\n") > MAX_PATCH_LINES:
        raise too_large(f"has more than {MAX_PATCH_LINES:,} lines")
    return [line + b"\n" for line in text.removesuffix(b"\n").split(b"\n")]


def _as_utf8(patch: bytes) -> bytes:
    if not patch.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return patch.removeprefix(codecs.BOM_UTF8)
    text = patch.decode("utf-32" if patch.startswith(codecs.BOM_UTF32_LE) else "utf-16", "replace")
    # PowerShell reads git's UTF-8 in the console's code page before it writes UTF-16.
    for code_page in ("cp437", "cp850"):
        with suppress(UnicodeError):
            return text.encode(code_page).decode().encode()
    return text.encode()


def _unmailed(text: bytes) -> bytes:
    if not _MAIL_START.match(text) or not _MAIL_ENCODING.search(text):
        return text
    import email

    parts = []
    for number, mail in enumerate(filter(None, _NEXT_MAIL.split(text))):
        parts.append(b"From %040x \n" % number)  # keeps the commits of a series apart
        with suppress(RecursionError):
            bodies = [part.get_payload(decode=True) for part in email.message_from_bytes(mail).walk()]
            parts += [body + b"\n" for body in bodies if isinstance(body, bytes)]
    return b"".join(parts)
