"""All pairs of a gallery beside the bare blocked product: time, peak memory and a recount.

Give the numbers of vectors; the default is 30,000. ``python -m benchmarks.pairs 100000`` takes
about five minutes.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.scale import measured

LENGTH, VECTORS_AN_IDENTITY, BLOCK = 512, 10, 2048
#: The noise that gives an EER of about 2.5%.
NOISE = 2.2
METRICS = ["tpr@1e-4", "tpr@1e-6", "eer", "min_dcf@0.01"]
BARE_PRODUCT = f"""
import sys, numpy as np
units = np.load(sys.argv[1])
units /= np.linalg.norm(units, axis=1, keepdims=True)
for row in range(0, len(units), {BLOCK}):
    for column in range(row, len(units), {BLOCK}):
        units[row : row + {BLOCK}] @ units[column : column + {BLOCK}].T
"""
#: More than two single-precision products of the same vectors differ by.
ROUNDING = 1e-6


def write_gallery(folder, size):
    random = np.random.default_rng(0)
    identities = random.integers(size // VECTORS_AN_IDENTITY, size=size)
    centres = random.standard_normal((size // VECTORS_AN_IDENTITY, LENGTH), np.float32)
    vectors = centres[identities] + NOISE * random.standard_normal((size, LENGTH), np.float32)
    np.save(folder / "vectors.npy", vectors)
    (folder / "identities.csv").write_text("identity\n" + "".join(f"s{x}\n" for x in identities))
    return vectors, identities


def recount(vectors, identities, results):
    """The false matches at each threshold must lie between those just above and just below it."""
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cuts = np.add.outer([row["threshold"] for row in results], [ROUNDING, -ROUNDING])
    counts = np.zeros(cuts.shape, np.int64)
    for start in range(0, len(units), 512):
        scores = units[start : start + 512] @ units[start:].T
        rows, columns = (scores >= cuts.min()).nonzero()
        is_false = (rows < columns) & (identities[start + rows] != identities[start + columns])
        false = np.sort(scores[rows[is_false], columns[is_false]]).astype(float)
        counts += len(false) - false.searchsorted(cuts)
    for row, (fewest, most) in zip(results, counts, strict=True):
        if not fewest <= row["fp"] <= most:
            raise SystemExit(f"The recount finds {fewest:,} to {most:,} false matches for {row}.")


def run(size):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        gallery = write_gallery(folder, size)
        job = ["-m", "lowfar", "evaluate", "--embeddings", folder / "vectors.npy", "--json"]
        job += ["--identity", folder / "identities.csv", *(f"--metric={x}" for x in METRICS)]
        bare, ours = [], []
        for _ in range(3 if size <= 30_000 else 1):
            bare.append(measured("-c", BARE_PRODUCT, folder / "vectors.npy")[1])
            output, seconds, peak = measured(*job)
            ours.append(seconds)
    recount(*gallery, json.loads(output)["results"])
    print(
        f"| {size:,} | {size * (size - 1) // 2:,} | {min(ours):.1f} s | {min(bare):.1f} s "
        f"| {min(ours) / min(bare):.1f}x | {peak:,.0f} MB |",
        flush=True,
    )


def main(*sizes):
    print("| Vectors of 512 | Pairs | lowfar | Bare product | Ratio | Peak memory |")
    print("| --- | --- | --- | --- | --- | --- |")
    for size in sizes or [30_000]:
        run(int(size))


if __name__ == "__main__":
    main(*sys.argv[1:])
