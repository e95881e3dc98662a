"""One file: its outline, chunks, symbols, scopes and control flow. This package knows no other file."""
