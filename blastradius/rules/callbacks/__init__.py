"""Functions that a framework calls: commands, receivers, hooks and tasks."""
