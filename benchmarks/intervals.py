"""The time that intervals take, against a bootstrap and on large and grouped data.

python -m benchmarks.intervals [--released CHECKOUT]

With a checkout of 4b63d03, it times only two-sided trials, beside that release.
"""

import argparse
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import rapidstats

from benchmarks.coverage_pairing import compare_arrays
from benchmarks.timing import best_times, race, show_seconds
from lowfar import InputError, choose_threshold
from lowfar.core.ranked import RankedScores
from lowfar.core.scores import Scores
from lowfar.inference.estimate import estimate
from lowfar.metrics.names import parse_metric

DEFAULTS = [
    parse_metric(name)
    for name in ("tpr@1%", "tpr@0.1%", "tpr@0.01%", "eer", "min_dcf@0.01", "auc", "pe")
]
CELLS = 25
rng = np.random.default_rng(0)


def trials(count, positive_share):
    labels = rng.random(count) < positive_share
    return labels, rng.normal(size=count) + 3 * labels


def fresh(ranked):
    """The same class, with nothing remembered about it."""
    return RankedScores(ranked.values, ranked.weights, ranked.sources)


def intervals(scores):
    return [estimate(scores, metric) for metric in DEFAULTS]


def show(job, seconds):
    print(f"| {job} | {show_seconds(seconds)} |", flush=True)


def against_bootstrap():
    labels, values = trials(100_000, 0.1)
    bootstrap = rapidstats.Bootstrap(iterations=1000, seed=0)
    race(
        "7 default intervals from raw arrays, 100,000 trials",
        lambda: intervals(Scores.from_labels(labels, values)),
        {"rapidstats, AUC alone": lambda: bootstrap.roc_auc(labels, values)},
        target=100,
        rounds=2,
    )


def added_time(job, scores):
    def anew():
        return Scores.from_ranked(fresh(scores.positives), fresh(scores.negatives))

    times = best_times(
        {
            "values": lambda: [metric.measure(scores) for metric in DEFAULTS],
            "intervals": lambda: intervals(anew()),
        },
        rounds=3,
    )
    show(f"added by the 7 intervals, {job}", times["intervals"] - times["values"])


def shared_negatives(job, sources):
    negatives = RankedScores.sort(rng.normal(size=2_000_000), None, sources)
    cells = []
    for cell in range(CELLS):
        rows = rng.integers(len(negatives), size=3000)
        values = rng.normal(size=len(rows)) + cell / 6
        cells.append(RankedScores.sort(values, None, [codes[rows] for codes in sources]))

    def every_cell():
        shared = fresh(negatives)
        return [intervals(Scores.from_ranked(fresh(cell), shared)) for cell in cells]

    seconds = best_times({job: every_cell}, rounds=2)[job]
    show(f"a cell of 3,000 positives and 2 million shared negatives, {job}", seconds / CELLS)


def comparison(count):
    labels, values = trials(count, 0.1)
    systems = {"a": values, "b": values + rng.normal(size=count) / 3}
    sources = (rng.integers(100, size=count),)
    job = {"": lambda: compare_arrays(labels, systems, DEFAULTS, sources=sources)}
    show(
        f"two systems compared on 7 metrics, {count:,} clustered trials",
        best_times(job, rounds=2)[""],
    )


def two_sided():
    """From a million raw trials to the seven intervals and a threshold."""
    labels, values = trials(1_000_000, 0.1)
    for count in (40, 1200, 100_000):
        first, second = rng.integers(count, size=(2, len(labels)))
        sides, effects = (first, np.where(labels, first, second)), rng.normal(size=count) / 3
        scores = values + effects[sides[0]] + effects[sides[1]]

        def job(scores=scores, sides=sides):
            found = Scores.from_labels(labels, scores, clusters=sides)
            intervals(found)
            with suppress(InputError):
                choose_threshold(found)

        show(f"a million trials between {count:,} sources", best_times({"": job}, rounds=3)[""])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--released", type=Path)
    parser.add_argument("--two-sided", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.released:
        print("Released:", flush=True)
        environment = os.environ | {"PYTHONPATH": str(options.released / "src")}
        subprocess.run(
            [sys.executable, "-m", __spec__.name, "--two-sided"], env=environment, check=True
        )
        print("Now:")
    two_sided()
    if options.released or options.two_sided:
        return
    against_bootstrap()
    for share in (0.01, 0.5):
        added_time(
            f"5 million trials, {share:.0%} positive", Scores.from_labels(*trials(5_000_000, share))
        )
    sides = tuple(rng.integers(100_000, size=(2, 2_000_000)))
    added_time(
        "2 million trials between 100,000 sources",
        Scores.from_labels(*trials(2_000_000, 0.5), clusters=sides),
    )
    shared_negatives("independent", ())
    shared_negatives("1,000 sources", (rng.integers(1000, size=2_000_000),))
    shared_negatives("a source for each negative", (rng.permutation(2_000_000),))
    comparison(1_000_000)


if __name__ == "__main__":
    main()
