"""The words of a blob, found without parsing it, so that a search parses only the files that can matter.

A mark before a word tells how it stands in the text. Comments and strings count too: a word too many
costs one parse, a word too few would hide a caller.
"""

import re
from enum import Enum

from blastradius.syntax.facts.notebooks import is_notebook
from blastradius.syntax.facts.source import UnreadableError, decode, normalized


class WordContext(Enum):
    BARE = b""
    AFTER_DOT = b"."
    AFTER_QUOTE = b'"'
    DEFINED = b"="
    IMPORTED = b"<"
    INHERITED = b"^"

    def word(self, name: str) -> bytes:
        return self.value + name.encode("utf-8", "replace")


def _byte_class(code: int) -> int:
    if code > 127 or chr(code).isalnum() or chr(code) in '_."':
        return code
    return ord('"') if chr(code) == "'" else ord(" ")


_CLASSES = bytes(map(_byte_class, range(256)))
_NAME = re.compile(rb"[\w\x80-\xff]+|\*")
_COMMENTED_OUT = re.compile(rb"#[ \t]*(?:async[ \t]+)?(?:def|class)\b")
_DEFINITION = re.compile(rb"def[ \t\f\\](?:(?<=\\)\s+|[ \t\f]*(?:\\\s+)?)([\w\x80-\xff]+)")
# The bases end at a colon behind a bracket. They are only looked ahead at, since prose may look like a class.
_CLASS = re.compile(
    rb"class[ \t\f\\](?:(?<=\\)\s+|[ \t\f]*(?:\\\s+)?)([\w\x80-\xff]+)"
    rb"(?=[\s\\]*([(\[](?:[^:]{1,4000}+|(?<![)\]]):){0,24})|)"
)
_IMPORT = re.compile(rb"import\b[ \t]*(\((?:#.*|[^)#])*|(?:\\\n|.)*)")
_SPACED_ATTRIBUTE = re.compile(rb"\.[\s\\]++(?:#.*[\s\\]++){0,3}+([\w\x80-\xff]+)")
_RENAMED = re.compile(rb"([\w\x80-\xff]+)[ \t]+as[ \t]+([\w\x80-\xff]+)")


def words_of(content: bytes) -> set[bytes]:
    """The words of a blob for the index, each marked by its context."""
    if not content.isascii() or b"\r" in content or 0 in content[:4] or is_notebook(content):
        try:
            content = normalized(decode(content)).encode("utf-8", "replace")
        except UnreadableError:
            # Without its mark and null bytes UTF-16 shows its names, so that the file is listed as skipped.
            content = content.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff")
    words = set(content.translate(_CLASSES).replace(b".", b" .").replace(b'"', b' "').split())
    words.update([WordContext.AFTER_DOT.value + name for name in _SPACED_ATTRIBUTE.findall(content)])

    # Definitions are counted to tell whether a name is rare, so there a word too many costs a finding.
    code = _COMMENTED_OUT.sub(b"#", content)
    classes = _CLASS.findall(code)
    defined = _DEFINITION.findall(code) + [name for name, _ in classes]
    imports = b" ".join(_IMPORT.findall(content))
    inherited = set(_NAME.findall(b" ".join([bases for _, bases in classes])))
    if inherited and b" as " in imports:
        inherited.update([name for name, alias in _RENAMED.findall(imports) if alias in inherited])
    for spelled, names in (
        (WordContext.DEFINED, defined),
        (WordContext.IMPORTED, _NAME.findall(imports)),
        (WordContext.INHERITED, inherited),
    ):
        mark = spelled.value
        words.update([mark + name for name in names])
    return words
