"""A table of groups, with intervals, against loops that give the bare values.

python -m benchmarks.groups [--size 1]
"""

import argparse

import numpy as np
import pandas as pd
import scors
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

import lowfar
from benchmarks.timing import race


def shared_negatives(negatives=2_000_000, each=2000):
    random = np.random.default_rng(0)
    cell = np.repeat(np.arange(25), each)
    blank = np.full(negatives, None)
    table = pd.DataFrame(
        {
            "label": np.repeat([1, 0], [len(cell), negatives]),
            "algorithm": np.append(np.array(["A", "B", "C", "D", "E"])[cell // 5], blank),
            "rate": np.append((cell % 5 + 1) / 10, np.full(negatives, np.nan)),
            "score": random.normal(size=len(cell) + negatives)
            + np.append(cell / 8, [0] * negatives),
        }
    )
    return table.sample(frac=1, random_state=0, ignore_index=True)


def sklearn_loop(table):
    negatives, found = table[table["label"] == 0], {}
    for cell, positives in table[table["label"] == 1].groupby(["algorithm", "rate"]):
        both = pd.concat([positives, negatives])
        fpr, tpr, _ = roc_curve(both["label"], both["score"])
        found[cell] = roc_auc_score(both["label"], both["score"]), tpr[fpr <= 0.01].max()
    return found


def many_groups(groups, rows):
    random = np.random.default_rng(0)
    group, label = random.integers(groups, size=rows), random.integers(2, size=rows)
    score = random.normal(size=rows) + label * (1 + group / groups)
    return pd.DataFrame({"label": label, "group": group, "score": score})


def loop(table, measure):
    return {
        name: measure(rows["label"].to_numpy(), rows["score"].to_numpy())
        for name, rows in table.groupby("group")
    }


def default_metrics(labels, scores):
    fpr, tpr, _ = roc_curve(labels, scores)
    return tpr[fpr <= 0.01].max(), np.interp(0, fpr + tpr - 1, fpr), roc_auc_score(labels, scores)


def scors_auc(labels, scores):
    return scors.roc_auc(labels.astype(bool), scores)


def ap_and_wauc(labels, scores):
    fpr, tpr, _ = roc_curve(labels, scores)
    return average_precision_score(labels, scores), np.trapezoid(tpr + tpr.clip(max=0.4), fpr) / 1.4


#: Groups, rows, metrics, the baseline with its name, and the aim.
JOBS = (
    (1000, 200_000, None, default_metrics, "scikit-learn", 4),
    (500, 3_000_000, ["auc"], scors_auc, "scors", 1),
    (75, 150_000, ["ap", "wauc"], ap_and_wauc, "scikit-learn", 0.33),
)


def race_groups(groups, rows, metrics, measure, peer, target):
    table = many_groups(groups, rows)
    race(
        f"{groups:,} groups in {rows:,} rows, {' and '.join(metrics or ['default metrics'])}",
        lambda: lowfar.evaluate(table, by="group", metrics=metrics),
        {f"a {peer} loop, no intervals": lambda: loop(table, measure)},
        target=target,
        rounds=2,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=float, default=1, help="a factor on groups and rows")
    size = parser.parse_args().size
    for groups, rows, *rest in JOBS:
        race_groups(round(groups * size), round(rows * size), *rest)
    table = shared_negatives(round(2_000_000 * size))
    race(
        f"AUC and TPR of 25 cells over {2 * size:g} million shared negatives",
        lambda: lowfar.evaluate(table, by=["algorithm", "rate"], metrics=["auc", "tpr@1%"]),
        {"pandas and scikit-learn": lambda: sklearn_loop(table)},
        target=20,
        rounds=2,
    )


if __name__ == "__main__":
    main()
