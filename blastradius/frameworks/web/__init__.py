"""Routes, guards, request data and responses of web frameworks."""
