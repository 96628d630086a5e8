"""Metrics on arrays in memory, input checks included."""

import tracemalloc

import numpy as np
import polars as pl
import polars_ds
import rapidstats.metrics
import scors
from sklearn.metrics import roc_auc_score

import lowfar
from benchmarks.timing import race

LARGE = 10**7


def trials(size, share, seed=0):
    random = np.random.default_rng(seed)
    labels = random.random(size) < share
    return labels, random.normal(size=size) + 2 * labels


def our_auc(labels, scores):
    return lowfar.auc(lowfar.Scores.from_labels(labels, scores))


def four_metrics(labels, scores):
    s = lowfar.Scores.from_labels(labels, scores)
    return lowfar.auc(s), lowfar.eer(s), lowfar.min_dcf(s, prior=0.01), lowfar.tpr_at(s, fpr=1e-3)


def race_auc(job, labels, scores, target):
    # All get boolean labels but polars-ds, whose frame is made outside the timing.
    frame = pl.DataFrame({"y": labels.astype(np.uint32), "s": scores})
    peers = {
        "rapidstats": lambda: rapidstats.metrics.roc_auc(labels, scores),
        "scors": lambda: scors.roc_auc(labels, scores),
        "polars-ds": lambda: frame.select(polars_ds.query_roc_auc("y", "s")).item(),
    }
    for name, peer in peers.items():
        if abs(peer() - our_auc(labels, scores)) > 1e-9:
            raise SystemExit(f"{name} and lowfar disagree on: {job}")
    race(job, lambda: our_auc(labels, scores), peers, target=target, rounds=7)


def race_one_sort(balance, labels, scores):
    job = f"AUC, EER, minDCF and TPR of 10^7 scores, {balance}"
    sort = {"one np.sort": lambda: np.sort(scores)}
    race(job, lambda: four_metrics(labels, scores), sort, target=1 / 1.5)
    tracemalloc.start()
    four_metrics(labels, scores)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"| The same: extra memory | {peak / scores.nbytes:.2f}x the scores | | | at most 3x |")


def main():
    for balance, share, target in (("1% positives", 0.01, 10), ("balanced", 0.5, 7)):
        labels, scores = trials(LARGE, share)
        race_auc(f"AUC of 10^7 scores, {balance}", labels, scores, target)
        race_one_sort(balance, labels, scores)

    labels, scores = trials(1000, 0.5)
    sklearn = {"scikit-learn": lambda: roc_auc_score(labels, scores)}
    race("AUC of 1,000 scores", lambda: our_auc(labels, scores), sklearn, target=50, calls=200)


if __name__ == "__main__":
    main()
