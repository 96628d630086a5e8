"""How often saved files recognise their own trials, and mistake fresh ones for them.

``python -m benchmarks.own_data [RUNS]``
"""

import sys

import numpy as np

import lowfar
from lowfar.decisions.own_data import OwnData

SIZE = 3000
KINDS = {
    "continuous": lambda scores: scores,
    "half of them 0": lambda scores: np.maximum(scores, 0),
    "4 decimals": lambda scores: scores.round(4),
    "3 decimals": lambda scores: scores.round(3),
    "2 decimals": lambda scores: scores.round(2),
    "1 decimal": lambda scores: scores.round(1),
    "whole numbers": lambda scores: scores.round(),
}
#: Slices of a long series of scores, of which the first ``SIZE`` were fitted on.
LATER = {
    "Less one row": slice(1, SIZE),
    "90% of them": slice(SIZE // 10, SIZE),
    "Half": slice(SIZE // 2, SIZE),
    "Those and as many more": slice(SIZE * 2),
    "Those and 4 times more": slice(SIZE * 5),
    "Fresh, as many": slice(SIZE, 2 * SIZE),
    "Fresh, 10 times as many": slice(SIZE, 11 * SIZE),
    "Fresh, a tenth": slice(SIZE, SIZE * 11 // 10),
}


def recognised_shares(kind, runs):
    random, found = np.random.default_rng(0), np.zeros(len(LATER))
    for _ in range(runs):
        scores = kind(random.normal(size=11 * SIZE))
        own = OwnData.of(lowfar.Scores(negatives=scores[:SIZE]))
        found += [own.overlaps(lowfar.Scores(negatives=scores[rows])) for rows in LATER.values()]
    return dict(zip(LATER, found / runs, strict=True))


def main(runs=2000):
    print(f"| {SIZE:,} normal scores | {' | '.join(LATER)} |")
    print("| --- " * (len(LATER) + 1) + "|")
    for name, kind in KINDS.items():
        shares = recognised_shares(kind, runs).values()
        print(f"| {name} |", " | ".join(f"{share:.1%}" for share in shares), "|", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
