"""Pins that moved or went, and packages that were never listed."""
