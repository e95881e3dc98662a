"""The outward form of values (None, tuple length, dict keys), and the uses that depend on it."""
