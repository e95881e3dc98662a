"""A folder per subject, which holds its detectors and their helpers. No subject imports another."""
