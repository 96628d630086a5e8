"""Findings as tables, before any markup."""
