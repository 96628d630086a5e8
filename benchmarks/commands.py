"""Start-up, and each command and file format as a whole process.

The baseline is a script that reads the same file with pandas, and takes its AUC and ROC with
scikit-learn. A cell is how many times faster lowfar is, although it does much more.
"""

import gzip
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.matrix import Data
from benchmarks.timing import best_times, python_process, race

SIZES = 10**3, 10**5, 10**7
BASELINE = """
import sys
import pandas as pd
from sklearn.metrics import roc_auc_score, roc_curve

path = sys.argv[1]
table = {read}
roc_auc_score(table["label"], table["a"]), roc_curve(table["label"], table["a"])
"""


def write_untidy(table, path):
    text = table.write_csv(separator=";", decimal_comma=True, line_terminator="\r\n")
    path.write_bytes(f"实验结果\r\n\r\n{text}".encode("gbk"))


#: For each file: how it is written, and how pandas reads it.
FORMATS = {
    "s.csv": (pl.DataFrame.write_csv, "pd.read_csv(path)"),
    "s.parquet": (pl.DataFrame.write_parquet, "pd.read_parquet(path)"),
    "s.jsonl": (pl.DataFrame.write_ndjson, "pd.read_json(path, lines=True)"),
    "s.csv.gz": (
        lambda table, path: path.write_bytes(gzip.compress(table.write_csv().encode(), 1)),
        "pd.read_csv(path)",
    ),
    "untidy.csv": (
        write_untidy,
        "pd.read_csv(path, sep=';', decimal=',', skiprows=2, encoding='gbk')",
    ),
}
JOBS = {
    "`evaluate`, CSV": ("s.csv", "evaluate"),
    "`evaluate`, Parquet": ("s.parquet", "evaluate"),
    "`evaluate`, JSON Lines": ("s.jsonl", "evaluate"),
    "`evaluate`, gzip": ("s.csv.gz", "evaluate"),
    "`evaluate`, GBK with a title and decimal commas": ("untidy.csv", "evaluate"),
    "`evaluate --by`, 20 groups": ("s.csv", "evaluate --by site"),
    "`evaluate --cluster`": ("s.csv", "evaluate --cluster site"),
    "`evaluate -o report.html`": ("s.csv", "evaluate -o {folder}/report.html"),
    "`threshold`": ("s.csv", "threshold"),
    "`compare`, 2 systems": ("s.csv", "compare --score b"),
    "`calibrate`": ("s.csv", "calibrate"),
    "`plot`": ("s.csv", "plot -o {folder}/roc.pdf"),
}


def speedups(size, folder):
    data, random = Data(size), np.random.default_rng(0)
    columns = {"a": data.scores.round(6), "b": (data.scores + random.normal(size=size)).round(6)}
    table = pl.DataFrame(
        {"label": data.labels * 1, "site": random.integers(20, size=size)} | columns
    )
    rounds, baselines = 1 if size > 10**6 else 3, {}
    for name, (write, read) in FORMATS.items():
        write(table, folder / name)
        script = python_process("-c", BASELINE.format(read=read), folder / name)
        baselines[name] = best_times({name: script}, rounds=rounds)[name]
    for name, command in JOBS.values():
        arguments = [word.format(folder=folder) for word in command.split()]
        ours = python_process("-m", "lowfar", *arguments, folder / name, "--score", "a")
        yield baselines[name] / best_times({name: ours}, rounds=rounds)[name]


def main():
    numpy = {"import numpy": python_process("-c", "import numpy")}
    first_metric = "import lowfar; lowfar.auc(lowfar.Scores(positives=[1], negatives=[0]))"
    race(
        "`import lowfar` and a first AUC",
        python_process("-c", first_metric),
        numpy,
        target=1 / 1.3,
        rounds=15,
    )
    race(
        "`lowfar --help`",
        python_process("-m", "lowfar", "--help"),
        numpy,
        target=1 / 1.3,
        rounds=15,
    )
    with tempfile.TemporaryDirectory() as folder:
        columns = [list(speedups(size, Path(folder))) for size in SIZES]
    print("| Command | 10^3 | 10^5 | 10^7 |\n| --- | --- | --- | --- |")
    for name, *ratios in zip(JOBS, *columns, strict=True):
        print(f"| {name} |", " | ".join(f"{ratio:.1f}x" for ratio in ratios), "|")


if __name__ == "__main__":
    main()
