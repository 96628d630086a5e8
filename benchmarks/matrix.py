"""Each feature in Python beside its fastest peer, on 10^3, 10^5 and 10^7 trials.

A cell is how many times faster lowfar is. The scores are skewed, unlike those it was tuned on.
"""

import sys
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import polars as pl
import polars_ds
import rapidstats.metrics as rapid
import scors
from llreval.cllr import cllr, min_cllr
from llreval.pav_rocch import PAV
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

import lowfar
from benchmarks.timing import best_times
from lowfar import Scores

SIZES = 10**3, 10**5, 10**7
JOBS = {}


@dataclass
class Data:
    size: int
    share: float = 0.1

    @cached_property
    def labels(self):
        return np.random.default_rng(self.size).random(self.size) < self.share

    @cached_property
    def scores(self):
        return np.random.default_rng(1).gamma(2 + 3 * self.labels) - 3

    def scored(self):
        return Scores.from_labels(self.labels, self.scores)


def job(name):
    """The decorated function prepares the input, and returns lowfar's call and the peers'."""
    return lambda prepare: JOBS.setdefault(name, prepare)


def auc_of(labels, scores, weights=None, flags=None):
    flags = labels if flags is None else flags
    frame = pl.DataFrame({"y": flags.astype(np.uint32), "s": scores})
    floats = scores if scores.dtype.kind == "f" else scores.astype(float)
    peers = {
        "rapidstats": lambda: rapid.roc_auc(flags, scores, weights),
        "scors": lambda: scors.roc_auc(flags, floats, weights=weights),
    }
    if weights is None:
        peers["polars-ds"] = lambda: frame.select(polars_ds.query_roc_auc("y", "s"))
    return lambda: lowfar.auc(Scores.from_labels(labels, scores, weights=weights)), peers


job("AUC, 10% positives")(lambda d: auc_of(d.labels, d.scores))
job("AUC, 90% positives")(lambda d: auc_of(~d.labels, -d.scores))
job("AUC, float32")(lambda d: auc_of(d.labels, d.scores.astype(np.float32)))
job("AUC, integer scores")(lambda d: auc_of(d.labels, (d.scores * 1000).astype(np.int32)))
job("AUC, one decimal")(lambda d: auc_of(d.labels, d.scores.round(1)))
job("AUC, sorted")(lambda d: auc_of(d.labels[d.scores.argsort()], np.sort(d.scores)))
job("AUC, weighted")(lambda d: auc_of(d.labels, d.scores, np.random.default_rng(2).random(d.size)))


@job("AUC, text labels in pandas")
def _text_labels(d):
    labels = pd.Series(np.where(d.labels, "stego", "cover"))

    def flags():
        return (labels == "stego").to_numpy()

    return lambda: lowfar.auc(Scores.from_labels(labels, d.scores)), {
        "rapidstats": lambda: rapid.roc_auc(flags(), d.scores),
        "scors": lambda: scors.roc_auc(flags(), d.scores),
    }


@job("Average precision")
def _average_precision(d):
    return lambda: lowfar.average_precision(d.scored()), {
        "rapidstats": lambda: rapid.average_precision(d.labels, d.scores),
        "scors": lambda: scors.average_precision(d.labels, d.scores),
    }


@job("EER, minDCF and TPR at a cap")
def _operating_points(d):
    def ours():
        s = d.scored()
        return lowfar.eer(s), lowfar.min_dcf(s, prior=0.01), lowfar.tpr_at(s, fpr=0.01)

    def theirs():
        fpr, tpr, _ = sk.roc_curve(d.labels, d.scores)
        return np.interp(1, fpr + tpr, fpr), (1 - tpr + 99 * fpr).min(), tpr[fpr <= 0.01].max()

    return ours, {"scikit-learn": theirs}


@job("The whole ROC")
def _curve(d):
    peer = {"scikit-learn": lambda: sk.roc_curve(d.labels, d.scores, drop_intermediate=False)}
    return lambda: lowfar.roc_curve(d.scored()), peer


@job("Confusion matrix")
def _confusion(d):
    said = d.scores > 0
    peer = {"rapidstats": lambda: rapid.confusion_matrix(d.labels, said)}
    return lambda: lowfar.confusion(d.labels, said), peer


@job("Cllr and minCllr")
def _ratios(d):
    def ours():
        s = d.scored()
        return lowfar.cllr(s), lowfar.min_cllr(s)

    def theirs():
        fit = PAV(d.scores, d.labels.astype(int))
        return cllr(d.scores[d.labels], d.scores[~d.labels]), min_cllr(fit)

    return ours, {"llreval": theirs}


@job("Calibration")
def _calibration(d):
    model = LogisticRegression(C=np.inf, class_weight="balanced")
    peer = {"scikit-learn": lambda: model.fit(d.scores[:, None], d.labels)}
    return lambda: lowfar.Calibration.fit(d.labels, d.scores), peer


@job("A certified threshold, against an empirical one")
def _threshold(d):
    peer = {"scikit-learn": lambda: sk.roc_curve(d.labels, d.scores)}
    return lambda: lowfar.choose_threshold(d.scored()), peer


@job("AUC with a clustered interval, against the bare value")
def _clustered(d):
    sources = np.random.default_rng(3).integers(100, size=d.size)

    def ours():
        return lowfar.estimate(Scores.from_labels(d.labels, d.scores, clusters=sources), "auc")

    return ours, auc_of(d.labels, d.scores)[1]


def grouped(d, groups):
    columns = {"label": d.labels.astype(np.uint32), "score": d.scores}
    frame = pl.DataFrame(columns | {"site": np.random.default_rng(4).integers(groups, size=d.size)})
    auc = polars_ds.query_roc_auc("label", "score")
    peer = {"polars-ds": lambda: frame.group_by("site").agg(auc)}
    return lambda: lowfar.evaluate(frame, by="site", metrics="auc"), peer


job("AUC of 10 groups with intervals, against bare values")(lambda d: grouped(d, 10))
job("The same for 200 groups")(lambda d: grouped(d, 200))


@job("Paired AUC tests of 3 systems, against bare values")
def _comparison(d):
    noise = np.random.default_rng(5).normal(size=(3, d.size))
    systems = dict(zip("abc", d.scores + noise, strict=True))
    frame = pl.DataFrame({"label": d.labels, **systems})
    peers = {
        "rapidstats": lambda: [rapid.roc_auc(d.labels, scores) for scores in systems.values()],
        "scors": lambda: [scors.roc_auc(d.labels, scores) for scores in systems.values()],
    }
    return lambda: lowfar.compare(frame, score=list(systems), metrics="auc"), peers


def speedup(prepare, data):
    ours, peers = prepare(data)
    rounds = 2 if data.size > 10**6 else 9
    times = best_times({"lowfar": ours, **peers}, rounds=rounds)
    own = times.pop("lowfar")
    return own, min(times.values()) / own, min(times, key=times.get)


def main(*words):
    """Only the jobs whose names hold one of the ``words``, if any are given."""
    datasets = [Data(size) for size in SIZES]
    print("| Job | Fastest peer at 10^7 | 10^3 | 10^5 | 10^7 | Time at 10^7 over that at 10^6 |")
    print("| --- | --- | --- | --- | --- | --- |")
    tenth = Data(SIZES[-1] // 10)
    for name, prepare in JOBS.items():
        if words and not any(word in name for word in words):
            continue
        found = [speedup(prepare, data) for data in datasets]
        growth = found[-1][0] / best_times({"": prepare(tenth)[0]}, rounds=3)[""]
        cells = " | ".join(f"{ratio:.{2 if ratio < 1 else 1}f}x" for _, ratio, _ in found)
        print(f"| {name} | {found[-1][2]} | {cells} | {growth:.0f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
