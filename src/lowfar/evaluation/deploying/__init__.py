"""Choosing the threshold to deploy, and applying it to scores without labels."""
