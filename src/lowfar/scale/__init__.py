"""Inputs too large for memory, counted piece by piece. The only user of Dask."""
