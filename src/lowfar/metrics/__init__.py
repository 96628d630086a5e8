"""Each metric, defined once; one file per family."""

from lowfar.metrics import areas, at_threshold, caps, costs, equal_error, likelihood, spoofing

__all__ = ["areas", "at_threshold", "caps", "costs", "equal_error", "likelihood", "spoofing"]
