"""The packages that a project installs, and the names under which it imports them."""
