"""A billion trials from Parquet: time, peak memory, network bytes, and an independent count.

It writes about 10 GB to a temporary folder. Name a folder to keep the files for another run.
"""

import json
import pickle
import subprocess
import sys
import tempfile
import time
from fractions import Fraction
from pathlib import Path

import numpy as np
import polars as pl

PART = 10**7
SCAN = (
    "import sys, polars as pl;"
    "pl.scan_parquet(sys.argv[1]).select(pl.all().sum()).collect(engine='streaming')"
)


def write_parts(folder, parts, positives_a_part, negatives_a_part=PART):
    folder.mkdir(exist_ok=True)
    for number in range(parts):
        if not (path := folder / f"{number:03}.parquet").exists():
            random = np.random.default_rng(number)
            labels = np.zeros(positives_a_part + negatives_a_part, dtype=np.int8)
            labels[random.choice(len(labels), positives_a_part, replace=False)] = 1
            scores = random.normal(size=len(labels)) + 4 * labels
            pl.DataFrame({"label": labels, "score": scores}).write_parquet(path)
    return f"{folder}/*.parquet"


def measured(*arguments):
    """A Python process's output, seconds and peak resident megabytes."""
    start = time.perf_counter()
    # A process starts with its parent's peak, so a small one launches it and reports.
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
    )
    command = [sys.executable, "-c", launcher, sys.executable, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout, time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024


def check_counts(pattern, found):
    """Count again with polars and NumPy alone: the errors at every threshold, and the AUC."""
    table, score = pl.scan_parquet(pattern), pl.col("score")
    rows = [row for row in found["results"] + found["operating_points"] if row["threshold"]]
    counts = [
        (wrong & (pl.col("label") == label)).sum().alias(f"{at} {label}")
        for at, cut in enumerate(float(row["threshold"]) for row in rows)
        for label, wrong in enumerate([score >= cut, score < cut])
    ]
    counted = table.select(counts).collect(engine="streaming").row(0)
    if list(counted) != [row[name] for row in rows for name in ("fp", "fn")]:
        raise SystemExit(f"The counts differ: {counted} and {rows}")
    positives = table.filter(label=1).select(score).collect(engine="streaming")["score"].sort()
    losses = 0
    for path in Path(pattern).parent.glob("*.parquet"):
        negatives = np.sort(pl.read_parquet(path).filter(label=0)["score"].to_numpy())
        for side in ("left", "right"):
            losses += int(positives.to_numpy().searchsorted(negatives, side).sum())
    (auc,) = (row for row in found["results"] if row["metric"] == "auc")
    if auc["value"] != float(1 - Fraction(losses, 2 * auc["positives"] * auc["negatives"])):
        raise SystemExit("The AUC differs.")


def run(job, pattern):
    measured("-c", SCAN, pattern)  # Into the page cache, for both.
    _, scan, _ = measured("-c", SCAN, pattern)
    output, seconds, peak = measured("-m", "lowfar", "evaluate", pattern, "--json")
    check_counts(pattern, json.loads(output))
    print(
        f"| {job} | {seconds:.1f} s | {scan:.1f} s | {seconds / scan:.1f}x | {peak:,.0f} MB |",
        flush=True,
    )


def traffic(pattern):
    """The pickled size of what each pass sends out and gets back, in Dask's batches."""
    import lowfar
    from lowfar.scale import dask as cluster
    from lowfar.scale import load_or_stream as choice
    from lowfar.scale import runners

    class Metered(runners.Threads):
        batch_size = cluster.Cluster.batch_size

        def run(self, work, shared, batches):
            received = 0
            for number, result in super().run(work, shared, batches):
                received += len(pickle.dumps(result))
                yield number, result
            parts = len({visit.chunk.name for batch in batches for visit in batch})
            sizes = len(pickle.dumps(shared)), len(pickle.dumps(batches)) / parts, received / parts
            print(f"| {work.__name__} |", " | ".join(f"{x:,.0f}" for x in sizes), "|")

    choice.choose_runner = lambda *_, **__: Metered()
    print("| Pass | Bytes to each worker | Bytes out for a part | Bytes back for a part |")
    lowfar.evaluate(pattern)


def main(folder=None):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(folder or scratch)
        print("| Trials | lowfar | polars, scan and sum | Ratio | Peak memory |")
        print("| --- | --- | --- | --- | --- |")
        run("10^8 negatives, 10^5 positives", write_parts(folder / "tenth", 10, 10**4))
        billion = write_parts(folder / "billion", 100, 10**4)
        run("10^9 negatives, 10^6 positives", billion)
        run("10^8 of each", write_parts(folder / "balanced", 20, PART // 2, PART // 2))
        traffic(billion)


if __name__ == "__main__":
    main(*sys.argv[1:])
