"""Faults that need no moved contract."""
