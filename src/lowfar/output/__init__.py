"""An evaluation to the terminal and to files. Computes no metric."""
