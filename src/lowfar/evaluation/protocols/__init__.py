"""How each community scores: its presets, and metrics that need more of a trial than its score."""
