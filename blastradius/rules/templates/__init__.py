"""Templates, and the code that renders them."""
