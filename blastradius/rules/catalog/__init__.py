"""What each pattern means: the shipped entries, and those that installed packages add."""
