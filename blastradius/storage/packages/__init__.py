"""Releases of other people's packages, as text. Nothing of them is ever unpacked, installed or run."""
