"""Calls, names, fields and overrides that no longer fit their definition."""
