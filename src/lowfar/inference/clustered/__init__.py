"""What trials are worth when they share sources or have weights."""
