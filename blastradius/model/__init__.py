"""The report's records, settings, limits and text helpers. This package imports no other."""
