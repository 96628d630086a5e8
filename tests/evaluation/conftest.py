import numpy as np
import polars as pl
import pytest


@pytest.fixture
def stego():
    """Two algorithms at two rates, over 600 covers on each side of a split."""
    random, rows = np.random.default_rng(0), []
    for split in ("val", "test"):
        for number in range(600):
            cover = {"cover_id": f"{split}{number}", "split": split, "carrier": "ab"[number % 2]}
            base = random.normal()
            rows.append(cover | {"label": "cover", "algorithm": None, "rate": None, "score": base})
            for algorithm, strength in (("LSB", 1.0), ("HILL", 0.0)) if number < 100 else ():
                for rate in (2, 10):
                    made = {"label": "stego", "algorithm": algorithm, "rate": rate}
                    rows.append(cover | made | {"score": base + strength * rate})
    return pl.DataFrame(rows, infer_schema_length=None)
