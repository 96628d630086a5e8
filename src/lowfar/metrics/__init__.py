"""Each metric, defined once; one file per family."""
