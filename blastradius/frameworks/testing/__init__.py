"""What test runners collect."""
