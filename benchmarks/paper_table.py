"""A paper's table of 3 detectors, 5 algorithms, 5 rates and 10 runs, against the usual script.

``python -m benchmarks.paper_table [COVERS]``: the test covers of a run (5,000, half of BOSSbase).
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import python_process, race

DETECTORS = {"SRM": 3.0, "YeNet": 3.6, "SRNet": 4.4}
ALGORITHMS = {"HILL": 0.8, "HUGO": 1.1, "MiPOD": 0.85, "S-UNIWARD": 1.0, "WOW": 1.05}
RATES = 0.05, 0.1, 0.2, 0.3, 0.4
RUNS = 10

SCRIPT = """
import sys
import pandas as pd
from sklearn.metrics import roc_curve

table, rows = pd.read_csv(sys.argv[1]), []
for seed, run in table.groupby("seed"):
    covers = run[run.label == "cover"]
    for (algorithm, rate), stegos in run[run.label == "stego"].groupby(["algorithm", "rate"]):
        both = pd.concat([covers, stegos])
        is_stego = both.label == "stego"
        for detector in sys.argv[3:]:
            fpr, tpr, _ = roc_curve(is_stego, both[detector])
            rows.append((algorithm, detector, rate, ((fpr + 1 - tpr) / 2).min()))
found = pd.DataFrame(rows, columns=["algorithm", "system", "rate", "pe"])
found = found.groupby(["algorithm", "system", "rate"]).pe.agg(["mean", "std"])
cells = (100 * found).apply(lambda row: f"{row['mean']:.2f} $\\\\pm$ {row['std']:.2f}", axis=1)
cells.unstack().to_latex(sys.argv[2] + ".tex")
found.reset_index().to_json(sys.argv[2] + ".json", orient="records", double_precision=15)
"""


def experiment(covers, seed=0):
    """Each run tests on a random half of one pool of pictures, as steganalysis papers do."""
    random = np.random.default_rng(seed)
    picture, texture = random.normal(size=2 * covers), random.lognormal(0, 0.4, 2 * covers)
    cells = [(None, None), *((name, rate) for name in ALGORITHMS for rate in RATES)]
    parts = []
    for run in range(RUNS):
        tested = random.permutation(2 * covers)[:covers]
        skills = {name: skill * random.normal(1, 0.03) for name, skill in DETECTORS.items()}
        for algorithm, rate in cells:
            payload = ALGORITHMS[algorithm] * rate * texture[tested] if algorithm else 0
            columns = {"seed": run, "cover_id": tested, "label": "stego" if algorithm else "cover"}
            columns |= {"algorithm": algorithm, "rate": rate}
            for name, skill in skills.items():
                noise = random.normal(0, 0.6, covers)
                columns[name] = (0.8 * picture[tested] + skill * payload + noise).round(5)
            parts.append(pl.DataFrame(columns))
    return pl.concat(parts, how="vertical_relaxed")


def arguments(scores):
    systems = [word for name in DETECTORS for word in ("--score", name)]
    layout = ["--rows", "algorithm", "--rows", "system", "--columns", "rate"]
    return ["evaluate", str(scores), *systems, "--over", "seed", "--metric", "pe", *layout]


def largest_gap(results, by_script):
    """Between our means and standard deviations and the script's."""
    ours = {(x["system"], *x["group"].values()): (x["value"], x["sd"]) for x in results}
    gaps = [
        np.subtract(ours[x["system"], x["algorithm"], x["rate"]], (x["mean"], x["std"]))
        for x in by_script
    ]
    assert len(gaps) == len(DETECTORS) * len(ALGORITHMS) * len(RATES)
    return np.abs(gaps).max()


def main(covers=5000):
    with tempfile.TemporaryDirectory() as name:
        folder, table = Path(name), experiment(covers)
        table.write_csv(scores := folder / "scores.csv")
        command = ["-m", "lowfar", *arguments(scores), "-o", folder / "table.tex"]
        script = python_process("-c", SCRIPT, scores, folder / "script", *DETECTORS)
        for title, more in (("", []), (", --no-intervals", ["--no-intervals"])):
            race(
                f"A paper's table from {len(table):,} rows{title}",
                python_process(*command, *more),
                {"pandas and scikit-learn": script},
                target=3,
                rounds=3,
            )
        python_process(*command, "-o", folder / "table.json")()
        ours, theirs = (json.loads((folder / f"{x}.json").read_text()) for x in ("table", "script"))
        print(f"The figures differ by at most {largest_gap(ours['results'], theirs):.1e}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
