"""Sums over sources that are added piece by piece may round differently in their last digits."""

import pytest


def nearly(found):
    if isinstance(found, dict):
        return {key: nearly(value) for key, value in found.items()}
    if isinstance(found, list):
        return list(map(nearly, found))
    return pytest.approx(found, rel=1e-9) if isinstance(found, float) else found
