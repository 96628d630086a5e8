"""Trials divided by their conditions."""
