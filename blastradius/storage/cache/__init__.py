"""What earlier runs worked out, kept by content. This package knows nothing of what the data means."""
