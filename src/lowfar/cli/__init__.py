"""Options to one library call; one file per command."""
