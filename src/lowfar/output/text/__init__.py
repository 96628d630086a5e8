"""Findings as sentences and numbers for people."""
