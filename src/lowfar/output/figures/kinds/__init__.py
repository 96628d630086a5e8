"""Each figure registers itself, and so appears in ``lowfar plot`` and in the report."""
