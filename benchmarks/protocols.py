"""A small file as a whole process, and each protocol's metrics on a table in memory.

The argument is the number of trials of the protocols' tables. No baseline gives intervals.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_curve

import lowfar
from benchmarks.commands import COMPILED, write_table
from benchmarks.timing import python_process, race

GALLERY = 500


def small_file():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "scores.csv"
        write_table(10**5, path)
        ours = python_process("-m", "lowfar", "evaluate", path, "--score", "a")
        peer = {"polars and rapidstats, the AUC alone": python_process("-c", COMPILED, path)}
        race("A CSV of 100,000 rows, whole process", ours, peer, target=1, rounds=9)


def race_table(job, table, options, baseline):
    frame = table.to_pandas()

    def ours():
        evaluation = lowfar.evaluate(table, by="none", cluster="none", **options)
        return evaluation.systems[0].pooled.results[0].estimate.value

    if abs(ours() - baseline(frame)) > 1e-9:
        raise SystemExit(f"The baseline and lowfar disagree on: {job}")
    race(job, ours, {"pandas and scikit-learn": lambda: baseline(frame)}, target=1, rounds=2)


def identification(size, random):
    probes, models = np.divmod(np.arange(size), GALLERY)
    is_mate = models == probes % GALLERY
    table = pl.DataFrame({"enrol": models, "test": probes, "label": is_mate})
    table = table.with_columns(
        pl.format("m{}", "enrol").alias("enrol"),
        pl.format("p{}", "test").alias("test"),
        score=random.normal(3.0 * is_mate),
    )

    def rank_one(frame):
        ranks = frame.groupby("test")["score"].rank(method="max", ascending=False)
        return (ranks[frame["label"]] == 1).mean()

    race_table("Rank-1 rate, and the CMC", table, {"metrics": "rank@1"}, rank_one)


def equalised_cost(size, random):
    is_target = random.random(size) < 0.05
    columns = {"gender": ["female", "male"], "source": ["pstn", "voip"]}
    table = pl.DataFrame(
        {name: random.choice(values, size, p=[0.8, 0.2]) for name, values in columns.items()}
        | {"label": is_target, "score": random.normal(4.0 * is_target)}
    )

    def primary_cost(frame):
        weights = 1 / frame.groupby(["label", *columns])["score"].transform("size")
        fpr, tpr, _ = roc_curve(frame["label"], frame["score"], sample_weight=weights)
        return np.mean([(1 - tpr + beta * fpr).min() for beta in (99, 199)])

    options = {"metrics": "min_cprimary", "equalise": list(columns)}
    race_table("Equalised minCprimary", table, options, primary_cost)


def main(size="2000000"):
    small_file()
    for job in (identification, equalised_cost):
        job(int(size) // GALLERY * GALLERY, np.random.default_rng(0))


if __name__ == "__main__":
    main(*sys.argv[1:])
