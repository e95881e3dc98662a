"""What an expression may evaluate to."""
