"""The only code that writes to the working tree: suggested edits, and the baseline file."""
