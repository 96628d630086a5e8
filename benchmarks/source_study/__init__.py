"""The simulation study of trials that share a source. See ``__main__``."""
