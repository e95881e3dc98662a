"""Environment variables and settings on which code and files disagree."""
