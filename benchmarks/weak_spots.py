"""How often a weak spot is reported: in files with no real difference, and in files with one."""

import sys

import numpy as np
import polars as pl

import lowfar

#: The number of sources, the share of the variance that they explain, and whether each source
#: stays in one group.
POPULATIONS = {
    "independent trials": (0, 0, False),
    "40 sources, each in one group": (40, 0.4, True),
    "200 sources, each in one group": (200, 0.4, True),
    "40 sources, spread over the groups": (40, 0.4, False),
}
_TRIALS, _GROUPS = 4000, (2, 5, 12)


def has_finding(population, seed, lift=0.0):
    sources, share, nested = POPULATIONS[population]
    random = np.random.default_rng(seed)
    label, score = random.random(_TRIALS) < 0.3, random.normal(size=_TRIALS)
    columns = {f"c{size}": random.integers(size, size=_TRIALS) for size in _GROUPS}
    if sources:
        source = columns["speaker"] = random.integers(sources, size=_TRIALS)
        score = (1 - share) ** 0.5 * score + share**0.5 * random.normal(size=sources)[source]
    for size in _GROUPS if nested else ():
        columns[f"c{size}"] = random.permutation(np.arange(sources) % size)[source]
    score = score + 2.5 * label + lift * (columns["c5"] == 0) * ~label
    text = {name: np.char.add(name, values.astype(str)) for name, values in columns.items()}
    table = pl.DataFrame({"label": label, "score": score, **text})
    found = lowfar.evaluate(table, threshold=2, metrics="fpr", over="none")
    return bool(found.systems[0].weak_spots)


def main(runs=500):
    print(f"Files with a finding, of {runs}: no difference; one group's negatives 1 sd higher")
    for population in POPULATIONS:
        shares = [
            np.mean([has_finding(population, seed, lift) for seed in range(runs)])
            for lift in (0, 1)
        ]
        print(f"{population:36} {shares[0]:6.1%} {shares[1]:6.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
