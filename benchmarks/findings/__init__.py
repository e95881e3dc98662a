"""What two builds say of the same merged commits, beside the stored labels."""
