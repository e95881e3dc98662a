"""Who refers to a symbol: Python code, and whatever else a framework or a tool reads."""
