"""Allowing for weights, and for trials that share a source.

``tallies`` sums the trials by source. From those sums, ``design`` finds the variance of an average,
``tail_cuts`` and ``design_effect`` that of a rate, and ``beta_binomial`` the limits of a rate.
"""
