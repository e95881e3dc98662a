"""A pin that moved: the two releases, and the project's uses held against both."""
