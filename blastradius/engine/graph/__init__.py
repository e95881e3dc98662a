"""Questions about one revision: the whole call graph, and who reaches one symbol."""
