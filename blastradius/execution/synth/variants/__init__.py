"""Tests that vary an existing one and keep its set-up, for code that needs fixtures or a database."""
