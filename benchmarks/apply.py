"""From a day's scores to the review list: ``python -m benchmarks.apply [ROWS]``."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import lowfar
from benchmarks.timing import python_process, race

PANDAS_SCRIPT = """
import sys
import pandas as pd

path, threshold, output = sys.argv[1:]
table = pd.read_csv(path)
flagged = table[table["score"] >= float(threshold)]
flagged.sort_values("score", ascending=False).to_csv(output, index=False)
"""

POLARS_SCRIPT = """
import sys
import polars as pl

path, threshold, output = sys.argv[1:]
table = pl.scan_csv(path)
flagged = table.filter(pl.col("score") >= float(threshold))
flagged.sort("score", descending=True).collect().write_csv(output)
"""
#: Each script, with how many times as fast as it lowfar aims to be.
PEERS = {"pandas": (PANDAS_SCRIPT, 3), "polars": (POLARS_SCRIPT, 1 / 1.5)}


def main(rows=10_000_000):
    random = np.random.default_rng(0)
    chosen = lowfar.choose_threshold(lowfar.Scores(negatives=random.normal(size=20_000)))
    day = pl.DataFrame(
        {"score": random.normal(size=rows), "quality": random.integers(70, 100, rows)}
    )
    day = day.select(
        file=pl.format("uploads/{}.jpg", pl.int_range(rows)), quality="quality", score="score"
    )
    with tempfile.TemporaryDirectory() as name:
        saved, path, ours, theirs = (
            Path(name, file) for file in ("saved.json", "day.csv", "ours.csv", "theirs.csv")
        )
        chosen.save(saved)
        day.write_csv(path)
        apply = python_process("-m", "lowfar", "apply", saved, path, "-o", ours)
        for peer, (script, target) in PEERS.items():
            peers = {peer: python_process("-c", script, path, chosen.value, theirs)}
            race(f"Review list from a CSV of {rows:,} rows", apply, peers, target=target, rounds=3)
        assert pl.read_csv(ours).equals(pl.read_csv(theirs))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
