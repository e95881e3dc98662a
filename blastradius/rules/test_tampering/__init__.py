"""Patches that weaken their tests or the test run."""
