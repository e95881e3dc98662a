"""Scripts that no longer agree with the routes which they call."""
