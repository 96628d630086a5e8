"""Each feature's call in lowfar and in its peers, on scores that are skewed, unlike the tests'."""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import polars_ds
import rapidstats.metrics as rapid
import scors
import torch
from llreval.cllr import cllr, min_cllr
from llreval.pav_rocch import PAV
from scipy.stats import norm, rankdata
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

import lowfar
from lowfar import Scores

#: For each name: how many times faster lowfar should be, and a function that prepares the input
#: and returns lowfar's call and the peers'.
JOBS = {}
FASTER, WEIGHTED_OR_SORTED, WITH_INTERVALS = 2, 1.5, 1 / 1.5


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

    def codes(self, count, seed=2):
        return np.random.default_rng(seed).integers(count, size=self.size)

    def scored(self):
        return Scores.from_labels(self.labels, self.scores)


def add(name, prepare, aim=FASTER):
    JOBS[name] = aim, prepare


def auc_of(labels, scores, weights=None):
    frame = pl.DataFrame({"y": labels.astype(np.uint32), "s": scores})
    floats = scores if scores.dtype.kind == "f" else scores.astype(float)
    peers = {
        "rapidstats": lambda: rapid.roc_auc(labels, scores, weights),
        "scors": lambda: scors.roc_auc(labels, floats, weights=weights),
    }
    if weights is None:
        peers["polars-ds"] = lambda: frame.select(polars_ds.query_roc_auc("y", "s")).item()
    return lambda: lowfar.auc(Scores.from_labels(labels, scores, weights=weights)), peers


def auc_at_share(share, d):
    other = Data(d.size, max(share, 10 / d.size))
    return auc_of(other.labels, other.scores)


def auc_in_order(key, decimals, d):
    order = key(d).argsort(kind="stable")
    return auc_of(d.labels[order], d.scores[order].round(decimals))


def auc_converted(labels, scores, to_arrays):
    """The peers take only arrays, so their time includes the quickest way to those."""
    peers = {"rapidstats": rapid.roc_auc, "scors": scors.roc_auc}
    return lambda: lowfar.auc(Scores.from_labels(labels, scores)), {
        name: lambda peer=peer: peer(*to_arrays(labels, scores)) for name, peer in peers.items()
    }


def auc_of_text(container, d):
    labels = container(np.where(d.labels, "stego", "cover"))
    return auc_converted(labels, d.scores, lambda y, s: (np.asarray(y == "stego"), s))


def auc_of_lists(d):
    lists = (d.labels * 1).tolist(), d.scores.tolist()
    return auc_converted(*lists, lambda y, s: (np.array(y, bool), np.array(s, float)))


def auc_of_tensors(d):
    tensors = torch.from_numpy(d.labels * 1), torch.from_numpy(d.scores).float()
    return auc_converted(*tensors, lambda y, s: (y.numpy().astype(bool), s.numpy()))


for positives in (0.001, 0.1, 0.5, 0.9):
    add(f"AUC, {100 * positives:g}% positives", partial(auc_at_share, positives))
add("AUC, float32", lambda d: auc_of(d.labels, d.scores.astype(np.float32)))
add("AUC, integer scores", lambda d: auc_of(d.labels, (d.scores * 1000).astype(np.int32)))
add("AUC, one decimal", lambda d: auc_of(d.labels, d.scores.round(1)))
add("AUC, one class after the other", partial(auc_in_order, lambda d: d.labels, 15))
add("AUC, rising scores", partial(auc_in_order, lambda d: d.scores, 15), WEIGHTED_OR_SORTED)
add("AUC, falling, six decimals", partial(auc_in_order, lambda d: -d.scores, 6), WEIGHTED_OR_SORTED)
add("AUC, weighted", lambda d: auc_of(d.labels, d.scores, d.codes(999) / 77), WEIGHTED_OR_SORTED)
add("AUC, text labels in NumPy", partial(auc_of_text, np.asarray))
add("AUC, text labels in pandas", partial(auc_of_text, pd.Series))
add("AUC, text labels in polars", partial(auc_of_text, pl.Series))
add("AUC, Python lists", auc_of_lists)
add("AUC, tensors", auc_of_tensors)


def average_precision(d):
    return lambda: lowfar.average_precision(d.scored()), {
        "rapidstats": lambda: rapid.average_precision(d.labels, d.scores),
        "scors": lambda: scors.average_precision(d.labels, d.scores),
    }


def read_off_the_roc(labels, scores):
    """The AUC, the EER, the minDCF and the TPR at three caps, as a script would find them."""
    fpr, tpr, _ = sk.roc_curve(labels, scores)
    at_caps = [tpr[fpr <= cap].max() for cap in (1e-2, 1e-3, 1e-4)]
    return sk.auc(fpr, tpr), np.interp(1, fpr + tpr, fpr), (1 - tpr + 99 * fpr).min(), at_caps


def operating_points(d):
    def ours():
        s = d.scored()
        at_caps = [lowfar.tpr_at(s, fpr=cap) for cap in (1e-2, 1e-3, 1e-4)]
        return lowfar.auc(s), lowfar.eer(s), lowfar.min_dcf(s, prior=0.01), at_caps

    return ours, {"scikit-learn": lambda: read_off_the_roc(d.labels, d.scores)}


def curve(d):
    peer = {"scikit-learn": lambda: sk.roc_curve(d.labels, d.scores, drop_intermediate=False)}
    return lambda: lowfar.roc_curve(d.scored()), peer


def confusion(d):
    said = d.scores > 0
    peer = {"rapidstats": lambda: rapid.confusion_matrix(d.labels, said)}
    return lambda: lowfar.confusion(d.labels, said), peer


def ratios(d):
    def ours():
        s = d.scored()
        return lowfar.cllr(s), lowfar.min_cllr(s)

    def theirs():
        fit = PAV(d.scores, d.labels.astype(int))
        return cllr(d.scores[d.labels], d.scores[~d.labels]), min_cllr(fit)

    return ours, {"llreval": theirs}


def calibration(d):
    model = LogisticRegression(C=np.inf, class_weight="balanced")
    peer = {"scikit-learn": lambda: model.fit(d.scores[:, None], d.labels)}
    return lambda: lowfar.Calibration.fit(d.labels, d.scores), peer


def threshold(d):
    peer = {"scikit-learn": lambda: sk.roc_curve(d.labels, d.scores)}
    return lambda: lowfar.choose_threshold(d.scored()), peer


add("Average precision", average_precision)
add("AUC, EER, minDCF and TPR at caps", operating_points)
add("The whole ROC", curve)
add("Confusion matrix", confusion)
add("Cllr and minCllr", ratios)
add("Calibration", calibration)
add("A certified threshold, against an empirical one", threshold)


def placements(labels, scores):
    """DeLong's, from midranks (Sun and Xu 2014), with SciPy's compiled ranking."""
    ranks = rankdata(scores)
    positives, negatives = (ranks[mask] - rankdata(scores[mask]) for mask in (labels, ~labels))
    return positives / len(negatives), 1 - negatives / len(positives)


def clustered(count, d):
    sources = d.codes(count or d.size // 5)

    def ours():
        return lowfar.estimate(Scores.from_labels(d.labels, d.scores, clusters=sources), "auc")

    def theirs():
        """Obuchowski's variance."""
        found = placements(d.labels, d.scores)
        sums = sum(
            np.bincount(sources[mask], values - values.mean(), sources.max() + 1) / len(values)
            for mask, values in zip((d.labels, ~d.labels), found, strict=True)
        )
        return found[0].mean(), sums @ sums

    return ours, {"DeLong with SciPy": theirs}


def comparison(count, d):
    noise = np.random.default_rng(5).normal(size=(count, d.size))
    systems = dict(zip("abcdefgh", d.scores + noise, strict=False))
    frame = pl.DataFrame({"label": d.labels, **systems})

    def theirs():
        by_class = zip(*(placements(d.labels, s) for s in systems.values()), strict=True)
        classes = [np.array(found) for found in by_class]
        areas, spread = classes[0].mean(axis=1), sum(np.cov(c) / c.shape[1] for c in classes)
        return [
            norm.sf(
                abs(areas[a] - areas[b]) / (spread[a, a] + spread[b, b] - 2 * spread[a, b]) ** 0.5
            )
            for a, b in combinations(range(count), 2)
        ]

    def ours():
        return lowfar.compare(frame, score=list(systems), metrics="auc")

    return ours, {"DeLong with SciPy": theirs}


add("AUC and interval, 100 sources", partial(clustered, 100))
add("AUC and interval, 5 trials a source", partial(clustered, None))
add("Paired AUC tests, 2 systems", partial(comparison, 2))
add("Paired AUC tests, 6 systems", partial(comparison, 6))


def by_site(groups, d):
    sites = d.codes(min(groups, d.size // 50))
    return pl.DataFrame({"label": d.labels.astype(np.uint32), "score": d.scores, "site": sites})


def grouped_auc(groups, d):
    frame, auc = by_site(groups, d), polars_ds.query_roc_auc("label", "score")
    peer = {"polars-ds": lambda: frame.group_by("site").agg(auc)}
    return lambda: lowfar.evaluate(frame, by="site", metrics="auc"), peer


def grouped_defaults(groups, d):
    frame = by_site(groups, d)

    def theirs():
        parts = [frame, *frame.partition_by("site")]
        return [read_off_the_roc(p["label"].to_numpy(), p["score"].to_numpy()) for p in parts]

    return lambda: lowfar.evaluate(frame, by="site"), {"scikit-learn": theirs}


for groups in (10, 200, 2000):
    add(f"{groups:,} groups, AUC with intervals", partial(grouped_auc, groups), WITH_INTERVALS)
add("200 groups, 6 metrics with intervals", partial(grouped_defaults, 200), WITH_INTERVALS)
