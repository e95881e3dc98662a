"""The walk outward from the changes, and the tests that arrive there. This package knows no patterns."""
