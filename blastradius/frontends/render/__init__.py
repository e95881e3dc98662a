"""Report -> text, JSON, Markdown, SARIF, annotations, Code Quality and HTML. No analysis happens here."""
