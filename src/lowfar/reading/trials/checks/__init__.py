"""Checks on the whole table, against readings that would give a plausible wrong number."""
