"""The JavaScript and TypeScript in a repository that talks to its routes."""
