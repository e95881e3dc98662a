"""Where a symbol is used, and how surely."""
