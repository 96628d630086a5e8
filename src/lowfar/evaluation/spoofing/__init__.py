"""Trials with more than one kind of negative: nontargets, and spoofs by attack."""
