"""Blocks and records in each format."""
