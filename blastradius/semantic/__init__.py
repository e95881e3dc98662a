"""What code means in one revision, and who refers to a symbol. This package knows nothing of diffs."""
