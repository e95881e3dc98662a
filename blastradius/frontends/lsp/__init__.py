"""The language server: findings as diagnostics, while the change is still being typed."""
