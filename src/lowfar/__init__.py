"""Exact, fast evaluation of detectors and verifiers at low false-alarm rates."""
