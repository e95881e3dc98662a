"""Runs the project's tests on scratch copies of both revisions, in child processes with limits."""
