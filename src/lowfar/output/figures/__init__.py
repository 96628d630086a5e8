"""Figures for papers and for the report. A figure is one function in ``kinds``."""
