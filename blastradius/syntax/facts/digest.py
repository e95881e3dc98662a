"""What cached facts depend on besides the blob: the code that extracts them, and the parser."""

import hashlib
import sys
from pathlib import Path

from blastradius.model.version import VERSION


def extractor_digest() -> str:
    """A hash that changes whenever the cached facts of a blob could."""
    digest = hashlib.sha256(f"{VERSION} {sys.version_info[:2]}".encode())
    here = Path(__file__).parent
    for file in (*sorted(here.glob("*.py")), here.parent / "nodes.py"):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
