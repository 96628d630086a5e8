"""Intervals, clusters, paired tests and sample sizes."""
