"""Migrations, and deletes that leave rows behind."""
