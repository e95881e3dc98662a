"""Reads a patch in whatever form it arrives, and applies it to a snapshot in memory."""
