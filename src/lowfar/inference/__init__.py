"""Intervals, paired tests and sample sizes.

``estimate`` and ``paired`` are the ways in. Each ``*_limits`` file, and ``bootstrap``, is one
interval method. They learn of sources through ``tallies`` (sums by source), ``design`` (the
variance of an average), ``design_effect`` (that of a rate) and ``beta_binomial`` (its limits).
"""
