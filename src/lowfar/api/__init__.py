"""The calls that users make on files and frames."""
