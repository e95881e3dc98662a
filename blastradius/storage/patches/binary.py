"""The content in a `GIT binary patch`: base85 lines of a deflated file, or of a delta against the old one."""

from __future__ import annotations

import zlib
from base64 import b85decode
from collections.abc import Iterator

from blastradius.model.errors import BlastradiusError
from blastradius.model.limits import MAX_FILE_BYTES
from blastradius.storage.patches.records import BinaryData, Misfit

_COPY = 0x80
_MORE = 0x80


def decoded(path: str, data: BinaryData, old: bytes) -> bytes | None:
    """None where the result would pass the size limit, as a few crafted bytes can make it do."""
    try:
        inflater = zlib.decompressobj()
        payload = inflater.decompress(b"".join(map(_line_bytes, data.lines)), MAX_FILE_BYTES + 1)
        if len(payload) > MAX_FILE_BYTES:
            return None
        if not inflater.eof:
            raise ValueError("cut short")
        return _with_delta(path, old, iter(payload)) if data.is_delta else payload
    except (ValueError, StopIteration, zlib.error) as error:
        raise BlastradiusError(
            f"the patch's binary data for {path} is damaged. Make the patch again."
        ) from error


def _line_bytes(line: bytes) -> bytes:
    """The first letter counts the bytes: A to Z for 1 to 26, a to z for 27 to 52."""
    count = line[0] - ord("A") + 1 if line[:1].isupper() else line[0] - ord("a") + 27
    return b85decode(line[1:])[:count]


def _with_delta(path: str, old: bytes, delta: Iterator[int]) -> bytes | None:
    if _size(delta) != len(old):
        raise Misfit(f"{path} is not the file that the patch's binary data starts from")
    size = _size(delta)
    if size > MAX_FILE_BYTES:
        return None
    new = bytearray()
    for command in delta:
        if command & _COPY:  # the low seven bits tell which bytes of the offset and the length follow
            fields = bytes([next(delta) if command >> bit & 1 else 0 for bit in range(7)])
            offset, length = int.from_bytes(fields[:4], "little"), int.from_bytes(fields[4:], "little")
            new += old[offset : offset + (length or 0x10000)]
        else:
            new += bytes([next(delta) for _ in range(command)])
        if len(new) > size:
            break
    if len(new) != size:
        raise ValueError("wrong size")
    return bytes(new)


def _size(delta: Iterator[int]) -> int:
    size = 0
    for shift in range(0, 64, 7):
        byte = next(delta)
        size |= (byte & ~_MORE) << shift
        if not byte & _MORE:
            break
    return size
