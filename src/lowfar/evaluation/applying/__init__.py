"""A saved threshold or calibration, put to work on scores without labels."""
