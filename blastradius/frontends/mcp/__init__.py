"""The MCP server: the analysis as tools for a coding agent."""
