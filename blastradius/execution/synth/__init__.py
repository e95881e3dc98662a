"""Writes pytest files for the targets of a change, and keeps the tests that a run on both sides bears out."""
