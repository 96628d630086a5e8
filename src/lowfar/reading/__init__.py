"""Files and frames to one validated table of trials."""
