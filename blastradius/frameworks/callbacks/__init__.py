"""What frameworks pass to the functions that they call, and whether each function takes it."""
