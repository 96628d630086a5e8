"""Start-up, and each command as a whole process on a CSV file.

Each baseline is a script that does the core of the same job with the usual libraries, and gives no
intervals. A cell is how many times faster lowfar is.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from multiprocessing import Process

import numpy as np
import polars as pl

from benchmarks.timing import SIZES, best_times, python_process, race, ratio_cell

READ = """
import sys, numpy as np, pandas as pd
t = pd.read_csv(sys.argv[1])
y = t["label"].to_numpy(bool)
"""
ROC = """
from sklearn.metrics import auc, roc_curve
fpr, tpr, _ = roc_curve(y, t["a"])
auc(fpr, tpr)
"""
GROUPS = """
for _, g in t.groupby("site"):
    auc(*roc_curve(g["label"], g["a"])[:2])
"""
DELONG = """
from scipy.stats import rankdata
def placements(s):
    ranks = rankdata(s)
    return [(ranks[m] - rankdata(s[m])) / (~m).sum() for m in (y, ~y)]
sum((a - b).var() / len(a) for a, b in zip(*(placements(t[c].to_numpy()) for c in "ab")))
"""
FIT = """
from sklearn.linear_model import LogisticRegression
LogisticRegression(C=np.inf, class_weight="balanced").fit(t[["a"]], y)
"""
DRAW = """
import matplotlib.pyplot as plt
plt.switch_backend("agg")
plt.semilogx(fpr, tpr)
plt.savefig(sys.argv[1] + ".pdf")
"""
COMPILED = """
import sys, polars as pl
from rapidstats.metrics import roc_auc
t = pl.read_csv(sys.argv[1], columns=["label", "a"])
roc_auc(t["label"], t["a"])
"""
#: lowfar's arguments, the baseline in words, and its script.
JOBS = (
    ("evaluate", "ROC and AUC", READ + ROC),
    ("evaluate --by site", "the same for each of 20 groups", READ + ROC + GROUPS),
    ("evaluate --cluster site", "ROC and AUC", READ + ROC),
    ("evaluate --weight w", "weighted ROC", READ + ROC.replace('"])', '"], sample_weight=t["w"])')),
    ("evaluate -o report.html", "one ROC drawn", READ + ROC + DRAW),
    ("threshold", "ROC and AUC", READ + ROC),
    ("compare --score b", "DeLong's test", READ + DELONG),
    ("calibrate", "logistic regression", READ + FIT),
    ("plot -o roc.pdf", "one ROC drawn", READ + ROC + DRAW),
    ("evaluate", "the AUC alone, by polars and rapidstats", COMPILED),
)


def write_table(size, path):
    random = np.random.default_rng(size)
    labels = (random.random(size) < 0.1).astype(int)
    scores = random.gamma(2 + 3 * labels) - 3
    columns = {"a": scores.round(6), "b": (scores + random.normal(size=size)).round(6)}
    columns |= {"site": random.integers(20, size=size), "w": random.integers(1, 9, size=size) / 4}
    pl.DataFrame({"label": labels} | columns).write_csv(path)


def cost(arguments):
    """The seconds and the peak memory of a process."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return np.array([time.perf_counter() - start, usage.ru_maxrss])


def start_up():
    numpy = {"import numpy": python_process("-c", "import numpy")}
    first_metric = "import lowfar; lowfar.auc(lowfar.Scores(positives=[1], negatives=[0]))"
    for job, arguments in {
        "`import lowfar`": ("-c", "import lowfar"),
        "`import lowfar` and a first AUC": ("-c", first_metric),
        "`lowfar --help`": ("-m", "lowfar", "--help"),
    }.items():
        race(job, python_process(*arguments), numpy, target=1 / 1.3, rounds=15)


def row(command, script):
    def ours(size):
        return ["-m", "lowfar", *command.split(), f"{size}.csv", "--score", "a"]

    for size in SIZES:
        contenders = python_process("-c", script, f"{size}.csv"), python_process(*ours(size))
        theirs, own = best_times(
            dict(enumerate(contenders)), rounds=2 if size > 10**6 else 3
        ).values()
        yield ratio_cell(theirs / own, 2, size)
    yield from (f"{ratio:.1f}" for ratio in cost(ours(10**7)) / cost(ours(10**6)))


def main(*words):
    """Only the commands that hold one of the ``words``, if any are given."""
    start_up()
    print("\n| Command | Against | 10^3 | 10^5 | 10^7 | Time grows | Memory grows |")
    print("| --- " * 7 + "|")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for size in (*SIZES, 10**6):
            # In a process of its own, since a child's peak memory starts from its parent's.
            writer = Process(target=write_table, args=(size, f"{size}.csv"))
            writer.start()
            writer.join()
        for command, baseline, script in JOBS:
            if not words or any(word in command for word in words):
                print(
                    f"| `{command}` | {baseline} |",
                    " | ".join(row(command, script)),
                    "|",
                    flush=True,
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
