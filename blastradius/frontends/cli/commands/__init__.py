"""One module per command, named after it. Each defines `register(app)` and imports the analysis late."""
