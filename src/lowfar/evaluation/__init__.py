"""Trials, systems and groups to an evaluation, as plain data."""
