"""The limits of an interval, a file for each shape of metric."""
