"""What a patch leaves undone: untested callers, errors and limits, and unfixed clones."""
