"""Revisions, patch files and the cache, as bytes. This package knows nothing of Python syntax."""
