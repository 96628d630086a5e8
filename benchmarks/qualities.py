"""One threshold against one for each quality: ``python -m benchmarks.qualities [RUNS]``.

The covers of each quality are normal around their own mean, so every true FPR is known.
"""

import sys

import numpy as np
from scipy.stats import norm

import lowfar

MEANS = {75: 0.0, 85: 0.5, 95: 1.0}
COVERS, CAP = 3000, 0.01


def true_rates(runs):
    """For each run, the FPR on new covers of each quality: pooled, and with its own threshold."""
    random, means = np.random.default_rng(0), np.array(list(MEANS.values()))
    pooled, own = [], []
    for _ in range(runs):
        covers = {
            "label": np.zeros(COVERS * len(MEANS), int),
            "quality": np.repeat(list(MEANS), COVERS),
            "score": random.normal(means.repeat(COVERS)),
        }
        pooled.append(norm.sf(lowfar.threshold(covers, max_fpr=CAP).value - means))
        deployed = lowfar.threshold(covers, max_fpr=CAP, by="quality")
        own.append(norm.sf([deployed.of({"quality": q}).value for q in MEANS] - means))
    return np.array(pooled), np.array(own)


def main(runs=1000):
    print("| Quality | One threshold: mean FPR | cap broken | Its own: mean FPR | cap broken |")
    print("| --- | --- | --- | --- | --- |")
    both = true_rates(runs)
    for at, quality in enumerate(MEANS):
        cells = (f"{x[:, at].mean():.2%} | {(x[:, at] > CAP).mean():.1%}" for x in both)
        print(f"| {quality} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
