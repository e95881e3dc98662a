"""Hears the type checker on a patch, and vets what it says. No diagnostic reaches a user as it came."""
