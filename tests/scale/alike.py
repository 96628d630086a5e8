"""Comparing what a streamed job gives with what the loaded one gives."""

import pytest

import lowfar


def results(*tables, **options):
    """Every leaf of the JSON by its path, but for those that name the input files."""
    found = lowfar.evaluate(*tables, **options).to_dict()
    found["data"]["inputs"] = [file["rows"] for file in found["data"]["inputs"]]
    found["data"]["columns"] = [
        f"{column['name']}: {column['role']}"
        for column in found["data"]["columns"]
        if column["role"] != "unused"
    ]
    return dict(_leaves(found, ""))


def nearly(leaves):
    """Sums that are added piece by piece may round differently in their last digits."""
    return {
        path: pytest.approx(leaf, rel=1e-9) if isinstance(leaf, float) else leaf
        for path, leaf in leaves.items()
    }


def _leaves(node, path):
    if not isinstance(node, dict | list):
        return [(path, node)]
    children = node.items() if isinstance(node, dict) else enumerate(node)
    return [leaf for name, child in children for leaf in _leaves(child, f"{path}/{name}")]
