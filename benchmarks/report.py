"""The whole report against a script that draws one ROC, each as a whole process."""

import sys
import tempfile
from pathlib import Path

from benchmarks.timing import python_process, race

ROOT = Path(__file__).resolve().parents[1]
ONE_ROC = """
import sys
import matplotlib.pyplot as plt
import pandas as pd
from sklearn.metrics import roc_curve

path, score, output = sys.argv[1:]
rows = pd.read_csv(path).query("split == 'test'").dropna(subset=score)
fpr, tpr, _ = roc_curve(rows["label"] == "stego", rows[score])
plt.switch_backend("agg")
plt.semilogx(fpr, tpr)
plt.savefig(output)
"""


def main(path=ROOT / "examples/stego_scores.csv", score="score", *options):
    """Takes another file with label and split columns, its score column, and lowfar's options."""
    with tempfile.TemporaryDirectory() as folder:
        cost = "--prevalence", "0.1%", "--volume", "1000000"
        report = "evaluate", path, "--score", score, *cost, *options, "-o", f"{folder}/report.html"
        script = python_process("-c", ONE_ROC, path, score, f"{folder}/roc.svg")
        race(
            f"The full report for {Path(path).name}",
            python_process("-m", "lowfar", *report),
            {"one ROC by pandas, scikit-learn and matplotlib": script},
            target=1 / 3,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
