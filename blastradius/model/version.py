"""The release number, apart from everything else so that `--version` imports nothing."""

VERSION = "0.2.0"
