"""Two revisions: which symbols differ and how, and whom that reaches. This package knows no patterns."""
