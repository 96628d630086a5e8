"""Rows to checked trials."""
