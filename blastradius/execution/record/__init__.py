"""`record`: runs the suite once, and writes down which test ran which function."""
