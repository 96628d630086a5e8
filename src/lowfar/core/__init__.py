"""Scores, counts and errors. Needs NumPy only."""
