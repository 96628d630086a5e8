"""Intervals, paired tests and sample sizes.

``estimate``, ``paired`` and ``planning`` are the ways in. Each file of ``limits`` is one interval
method, and ``clustered`` is how all of them allow for weights and for trials that share a source.
"""
