"""Tables that are too large to load, read batch by batch."""
