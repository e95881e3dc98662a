"""Which existing tests a change can affect."""
