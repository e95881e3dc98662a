"""Exceptions whose type changed, or that no longer reach their callers."""
