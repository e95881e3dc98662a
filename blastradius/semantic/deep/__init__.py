"""The second tier: jedi's opinion on attributes that our own inference cannot place."""
