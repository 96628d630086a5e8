"""What an evaluation concludes: verdicts, gates, and where errors pile up."""
