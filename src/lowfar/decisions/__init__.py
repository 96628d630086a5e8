"""Threshold rules, verdicts and workload."""
