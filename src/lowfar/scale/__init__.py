"""Tables too large for memory, counted chunk by chunk. The only user of Dask."""
