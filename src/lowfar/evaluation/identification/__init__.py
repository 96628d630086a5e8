"""Trials as searches of a gallery: ranks, and their curve."""
