"""A revision as path -> blob id -> bytes. This package knows nothing of Python syntax."""
