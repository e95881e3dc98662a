"""Results that changed their shape or may be None, and dict keys."""
