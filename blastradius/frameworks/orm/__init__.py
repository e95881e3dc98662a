"""Models, queries, writes and migrations of ORMs."""
