"""Each feature in Python beside its fastest peer, and its growth at ten times the size."""

import math
import sys
import tracemalloc

import numpy as np

from benchmarks.jobs import JOBS, Data
from benchmarks.timing import SIZES, best_times, ratio_cell

# Below 32 MiB an array would be flattered by the cache, and by memory that malloc keeps at hand.
GROWTH_SIZES = 45 * 10**5, 45 * 10**6


def speedup(prepare, data):
    """How many times faster lowfar is than the fastest peer, and which that is."""
    ours, peers = prepare(data)
    if isinstance(value := ours(), float):
        # Some peers sum in float32.
        assert all(math.isclose(value, peer(), rel_tol=1e-3) for peer in peers.values())
    times = best_times({"lowfar": ours, **peers}, rounds=2 if data.size > 10**6 else 9)
    own = times.pop("lowfar")
    return min(times.values()) / own, min(times, key=times.get)


def cost(call):
    """Seconds, and the peak of what Python and NumPy allocate."""
    seconds = best_times({"": call}, rounds=2)[""]
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([seconds, peak])


def growth_cells(calls):
    small, large = map(cost, calls)
    return [f"{ratio:.0f}" for ratio in large / small]


def main(*words):
    """Only the jobs whose names hold one of the ``words``, if any are given."""
    datasets, growing = list(map(Data, SIZES)), list(map(Data, GROWTH_SIZES))
    print("| Job | Against, at 10^7 | Aim | 10^3 | 10^5 | 10^7 | Time grows | Memory grows |")
    print("| --- " * 8 + "|")
    for name, (aim, prepare) in JOBS.items():
        if words and not any(word in name for word in words):
            continue
        ratios, peers = zip(*(speedup(prepare, data) for data in datasets), strict=True)
        cells = [ratio_cell(ratio, aim, size) for ratio, size in zip(ratios, SIZES, strict=True)]
        cells += growth_cells(prepare(data)[0] for data in growing)
        print("|", " | ".join([name, peers[-1], f"{aim:.2g}", *cells]), "|", flush=True)
    sorts = growth_cells(lambda data=data: np.sort(data.scores) for data in growing)
    print("| One `np.sort`, for reference | | | | | |", " | ".join(sorts), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
