"""Ranks what deserves a test, and says what that test should check."""
