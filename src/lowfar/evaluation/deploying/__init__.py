"""Choosing the threshold or calibration to deploy, and what a saved one requires."""
