"""A table of groups, with intervals, against loops that give the bare values."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score, roc_curve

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


def main():
    table = shared_negatives()
    race(
        "AUC and TPR of 25 cells over 2 million shared negatives",
        lambda: lowfar.evaluate(table, by=["algorithm", "rate"], metrics=["auc", "tpr@1%"]),
        {"pandas and scikit-learn": lambda: sklearn_loop(table)},
        target=20,
        rounds=2,
    )


if __name__ == "__main__":
    main()
