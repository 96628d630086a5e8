"""How often a comparison over runs finds a difference, where there is none and where there is one.

``python -m benchmarks.runs [STUDIES [DESIGN...]]``. Each metric's own p-value is counted, without
Holm's correction. The baseline is a paired t-test on the runs' figures. Coverage is how often
one system's 95% interval holds its mean over all the studies.
"""

import sys
from functools import partial
from itertools import starmap

import numpy as np
import polars as pl
from scipy.stats import ttest_rel

import lowfar

METRICS = ["auc", "eer", "pe", "tpr@10%"]
FEATURES = 20


def table_of(runs):
    """``runs`` yields the rows of the pool, their labels, and both systems' scores."""
    return pl.concat(
        pl.DataFrame({"run": run, "id": rows, "label": label, "a": a, "b": b})
        for run, (rows, label, a, b) in enumerate(runs)
    )


def splits(random, pool, size, runs, *, folds):
    """Each run's test and training rows. ``folds`` are drawn anew when they are used up."""
    for run in range(runs):
        if not folds or run * size % pool == 0:
            order = random.permutation(pool)
        yield np.split(np.roll(order, -run * size if folds else 0), [size])


def simulated(
    random, gain, *, runs, tested=1.0, size=600, seed_sd=0.05, noise=0.4, taught=0.0, folds=False
):
    """Each system finds some trials harder than the other does, and each run has its own skill.

    With ``taught``, that skill also depends on which trials of the pool were left for training.
    """
    pool = round(size / tested)
    label = np.arange(pool) % 2
    lasting = 0.7 * random.normal(size=pool) + 0.6 * random.normal(size=(2, pool))
    lessons = random.normal(0, taught, (2, pool))

    def one_run(rows, training):
        learnt = lessons[:, training].sum(axis=1) / max(len(training), 1) ** 0.5
        skills = random.normal([1.5 + gain, 1.5], seed_sd) + learnt
        scores = lasting[:, rows] + np.outer(skills, label[rows])
        return rows, label[rows], *random.normal(scores, noise)

    return table_of(starmap(one_run, splits(random, pool, size, runs, folds=folds)))


def trained(random, gain, *, runs, tested, pool=1200, folds=False):
    """Two linear detectors, on features of their own, are trained on the rest of the pool."""
    label = np.arange(pool) % 2
    shifts = np.array([1.5 + gain, 1.5])[:, None, None] / FEATURES**0.5
    features = random.normal(size=(2, pool, FEATURES)) + shifts * label[:, None]

    def one_run(rows, training):
        seen, signs = features[:, training], 2 * label[training] - 1
        weights = (seen * signs[:, None]).mean(axis=1)
        return rows, label[rows], *np.einsum("srf,sf->sr", features[:, rows], weights)

    return table_of(starmap(one_run, splits(random, pool, round(pool * tested), runs, folds=folds)))


def without_ids(random, gain):
    return simulated(random, gain, runs=10, tested=0.5).drop("id")


training_matters = partial(simulated, taught=0.12, noise=1)
DESIGNS = {
    "3 seeds": partial(simulated, runs=3),
    "3 unstable seeds": partial(simulated, runs=3, seed_sd=0.3),
    "10 seeds": partial(simulated, runs=10),
    "10 noisy seeds": partial(simulated, runs=10, noise=1.5),
    "10 seeds, 6,000 trials": partial(simulated, runs=10, size=6000, seed_sd=0.01),
    "10 random halves": partial(simulated, runs=10, tested=0.5),
    "10 halves, no ids": without_ids,
    "10 halves, training matters": partial(training_matters, runs=10, tested=0.5),
    "10 random fifths": partial(simulated, runs=10, tested=0.2),
    "10 fifths, trained": partial(trained, runs=10, tested=0.2),
    "10 fifths, training matters": partial(training_matters, runs=10, tested=0.2),
    "5 thirds, training matters": partial(training_matters, runs=5, tested=1 / 3),
    "20 tenths, training matters": partial(training_matters, runs=20, tested=0.1),
    "3 × 5 folds, training matters": partial(training_matters, runs=15, tested=0.2, folds=True),
    "5 folds, trained": partial(trained, runs=5, tested=0.2, folds=True),
    "10 folds, trained": partial(trained, runs=10, tested=0.1, folds=True),
    "5 folds, training matters": partial(training_matters, runs=5, tested=0.2, folds=True),
}


def study(table):
    """For each metric: whether lowfar and a t-test find a difference, and a's mean and limits."""
    found = lowfar.compare(table, score=["a", "b"], over="run", cluster="none", metrics=METRICS)
    means = [[result.estimate for result in system.pooled.results] for system in found.systems]
    by_t_test = ttest_rel(*([mean.values for mean in own] for own in means), axis=1).pvalue
    ours = np.array([comparison.difference.p for comparison in found.comparisons])
    limits = np.transpose([(mean.value, mean.low, mean.high) for mean in means[0]])
    return np.array([ours <= 0.05, by_t_test <= 0.05, *limits])


def studies_of(design, gain, count):
    random = np.random.default_rng(17)
    return np.stack([study(design(random, gain)) for _ in range(count)], axis=1)


def main(studies=500, *names):
    print(
        "| Design | False differences | By a t-test | A real one found | A large one | Coverage |"
    )
    print("| --- " * 6 + "|")
    for name in names or DESIGNS:
        false, by_t_test, values, lows, highs = studies_of(DESIGNS[name], 0, int(studies))
        real, large = (studies_of(DESIGNS[name], x, int(studies) // 5)[0] for x in (0.4, 0.8))
        covered = (lows <= values.mean(axis=0)) & (values.mean(axis=0) <= highs)
        shares = (x.mean(axis=0) for x in (false, by_t_test, real, large, covered))
        cells = (f"{100 * x.min():.1f}–{x.max():.1%}" for x in shares)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
