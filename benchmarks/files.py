"""From files on disk to the default output, each contender as a whole process.

``python -m benchmarks.files [ROWS]``
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import python_process, race

PANDAS_SCRIPT = """
import sys
import pandas as pd
from sklearn.metrics import roc_auc_score, roc_curve

table = pd.read_csv(sys.argv[1])
truth = table["label"] == table["label"].max()
print(roc_auc_score(truth, table["score"]), len(roc_curve(truth, table["score"])[0]))
"""

DICT_SCRIPT = """
import sys

def main():
    key = {}
    for line in open(sys.argv[2]):
        label, enrol, test = line.split()
        key[enrol, test] = int(label)
    labels, scores = [], []
    for line in open(sys.argv[1]):
        score, enrol, test = line.split()
        labels.append(key[enrol, test])
        scores.append(float(score))
    print(len(labels))

main()
"""


def evaluate(*arguments):
    return python_process("-m", "lowfar", "evaluate", *arguments)


def race_csv(folder, random, rows):
    is_stego = random.random(rows) < 0.01
    table = pl.DataFrame({"label": is_stego, "score": random.normal(size=rows) + 2 * is_stego})
    tables = {
        "`label,score`": table.cast({"label": pl.Int8}),
        "`id,label,score` with text labels": table.select(
            id=pl.format("images/{}.png", pl.int_range(rows)),
            label=pl.when("label").then(pl.lit("stego")).otherwise(pl.lit("cover")),
            score="score",
        ),
    }
    path = folder / "scores.csv"
    for (layout, table), target in zip(tables.items(), (5, 4), strict=True):
        table.write_csv(path)
        peers = {"pandas and scikit-learn": python_process("-c", PANDAS_SCRIPT, path)}
        race(f"CSV of {rows:,} rows, {layout}", evaluate(path), peers, target=target, rounds=3)


def speaker_trials(random, rows, speakers=1250, takes=120):
    """Distinct trials between VoxCeleb-like ids, half of them within one speaker."""
    names = pl.Series(
        f"id{10001 + i // takes}/{random.integers(1 << 44):011x}/{i % takes:05d}.wav"
        for i in range(speakers * takes)
    )
    drawn = rows * 5 // 4
    enrol, other = random.integers(len(names), size=(2, drawn))
    test = np.where(random.random(drawn) < 0.5, enrol - enrol % takes + other % takes, other)
    label = (enrol // takes == test // takes).astype(np.int8)
    score = np.round(random.normal(size=drawn) + 4 * label, 6)
    trials = pl.DataFrame(
        {"label": label, "score": score, "enrol": names[enrol], "test": names[test]}
    )
    return trials.unique(["enrol", "test"], maintain_order=True).head(rows)


def race_join(folder, random, rows):
    trials = speaker_trials(random, rows)
    scores, key = folder / "scores.txt", folder / "key.txt"
    layout = {"separator": " ", "include_header": False}
    trials.drop("score").write_csv(key, **layout)
    trials.drop("label")[random.permutation(rows)].write_csv(scores, **layout)
    peers = {"a dict join alone": python_process("-c", DICT_SCRIPT, scores, key)}
    for job, options, target in ("no clusters", ["--cluster", "none"], 3), ("clustered", [], 2):
        ours = evaluate(scores, "--key", key, *options)
        race(f"Join of {rows:,} shuffled trials, {job}", ours, peers, target=target, rounds=3)


def main(rows=5_000_000):
    with tempfile.TemporaryDirectory() as scratch:
        race_csv(Path(scratch), np.random.default_rng(0), rows)
        race_join(Path(scratch), np.random.default_rng(0), rows * 2 // 5)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
