"""Each file format, clean and untidy, through the command line and through Python.

The baseline reads the same file with pandas (NumPy for its own formats), told how it is written,
and takes the AUC and the ROC with scikit-learn. A cell is how many times faster lowfar is, although
it works out how to read the file, checks it, and gives intervals. Both must find the same AUC.

Words on the command line choose rows, and numbers replace the sizes: ``json 1e6``.
"""

import codecs
import gzip
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl
from scipy.io import savemat

import lowfar
from benchmarks.timing import best_times

SIZES = 10**3, 10**5, 10**7
SCRIPT = """
import time
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score, roc_curve

start, path = time.perf_counter(), {path!r}
{read}
roc_curve(t["label"], t["score"])
result = roc_auc_score(t["label"], t["score"]), time.perf_counter() - start
"""


@dataclass
class Format:
    title: str
    name: str
    write: Callable
    #: Statements that make a table ``t`` from the file ``path``.
    read: str
    #: lowfar's options, where ``{path}`` is the file. Without that, the file is its argument.
    options: dict = field(default_factory=dict)
    #: Sizes beyond this are cut down to it.
    most: int = 10**7


def as_text(*columns, encoding="utf-8", title="", pack=bytes, **how):
    def write(table, path):
        text = title + table.select(columns or pl.all()).write_csv(**how)
        path.write_bytes(pack(codecs.encode(text, encoding)))

    return write


def write_classes(table, path):
    for suffix, label in ("", 1), (".cover", 0):
        table.filter(label=label).select("score").write_csv(f"{path}{suffix}", include_header=False)


def write_npz(table, path):
    np.savez(path, label=table["label"].to_numpy(), score=table["score"].to_numpy())


def write_matlab(table, path):
    savemat(path, {column.name: column.to_numpy() for column in table})


ROW, LABEL, SCORE = pl.int_range(pl.len()), pl.col("label"), pl.col("score")
WORD = pl.when(LABEL == 1).then(pl.lit("stego")).otherwise(pl.lit("cover")).alias("label")
FILE = pl.format("images/{}.png", ROW).alias("file")
PATH = pl.format("data/{}/{}.png", WORD, ROW)
ALIGNED = pl.format("{}  {}", WORD.str.pad_end(8), SCORE.cast(pl.String).str.pad_start(12))
TENSOR = pl.format("tensor({}, device='cuda:0')", SCORE).alias("score")
PROSE = pl.format("{}\n\n{}", pl.lit("Some text, at length. " * 40), ROW).alias("text")
BARE = {"include_header": False, "separator": " ", "quote_style": "never"}
IS_STEGO = "; t['label'] = t['label'] == 'stego'"
CSV = "t = pd.read_csv(path)"

FORMATS = (
    Format("CSV", "s.csv", as_text(), CSV),
    Format("CSV with ids", "s.csv", as_text(FILE, LABEL, SCORE), CSV),
    Format("CSV, cells with line breaks", "s.csv", as_text(LABEL, SCORE, PROSE), CSV, most=10**5),
    Format("CSV, ids and words, all quoted", "s.csv",
           as_text(FILE, WORD, SCORE, quote_style="always"), CSV + IS_STEGO),
    Format("CSV, gzip", "s.csv.gz", as_text(pack=lambda data: gzip.compress(data, 1)), CSV),
    Format("CSV, GBK, a title, decimal commas", "s.csv",
           as_text(encoding="gbk", title="实验结果\r\n\r\n", separator=";", decimal_comma=True,
                   line_terminator="\r\n"),
           "t = pd.read_csv(path, sep=';', decimal=',', skiprows=2, encoding='gbk')"),
    Format("TSV, UTF-16", "s.txt", as_text(encoding="utf-16", separator="\t"),
           "t = pd.read_csv(path, sep='\\t', encoding='utf-16')"),
    Format("CSV, a comment among the rows", "s.csv",
           as_text(pack=lambda data: data + b"# done\n"), "t = pd.read_csv(path, comment='#')"),
    Format("CSV, printed tensors", "s.csv", as_text(LABEL, TENSOR),
           CSV + "; t['score'] = t['score'].str[7:-18].astype(float)"),
    Format("Text aligned with spaces", "s.txt", as_text(ALIGNED, **BARE),
           "t = pd.read_csv(path, sep=r'\\s+', names=['label', 'score'])" + IS_STEGO),
    Format("Paths and `--pattern`", "s.txt", as_text(PATH, SCORE, **BARE),
           "t = pd.read_csv(path, sep=' ', names=['path', 'score'])"
           "; t['label'] = t['path'].str.contains('/stego/', regex=False)",
           {"pattern": "{{label}}/*"}),
    Format("One file for each class", "s.txt", write_classes,
           "t = pd.concat(pd.read_csv(path + end, names=['score']).assign(label=label)"
           " for end, label in [('', 1), ('.cover', 0)])",
           {"positives": "{path}", "negatives": "{path}.cover"}),
    Format("JSON Lines", "s.jsonl", pl.DataFrame.write_ndjson,
           "t = pd.read_json(path, lines=True)", most=10**6),
    Format("JSON records", "s.json", pl.DataFrame.write_json, "t = pd.read_json(path)", most=10**6),
    Format("JSON lists", "s.json",
           lambda table, path: path.write_text(json.dumps(table.to_dict(as_series=False))),
           "import json; t = pd.DataFrame(json.load(open(path)))"),
    Format("Parquet", "s.parquet", pl.DataFrame.write_parquet, "t = pd.read_parquet(path)"),
    Format("Arrow", "s.feather", pl.DataFrame.write_ipc, "t = pd.read_feather(path)"),
    Format("npy", "s.npy", lambda table, path: np.save(path, table.to_numpy()),
           "t = dict(zip(['label', 'score'], np.load(path).T))"),
    Format("npz", "s.npz", write_npz, "t = dict(np.load(path))"),
    Format("MATLAB", "s.mat", write_matlab,
           "from scipy.io import loadmat; t = loadmat(path, squeeze_me=True)"),
    Format("xlsx", "s.xlsx", pl.DataFrame.write_excel, "t = pd.read_excel(path)", most=10**6),
)  # fmt: skip


def timed(call):
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def auc_in(result):
    return next(row["value"] for row in result["results"] if row["metric"] == "auc")


def printed(*arguments):
    return subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.PIPE).stdout


def speedups(form, size, folder):
    """Through the command line, and through Python."""
    random = np.random.default_rng(size)
    labels = (random.random(size) < 0.1).astype(int)
    table = pl.DataFrame({"label": labels, "score": (random.gamma(2 + 3 * labels) - 3).round(6)})
    path = str(folder / form.name)
    form.write(table, Path(path))
    options = {name: value.format(path=path) for name, value in form.options.items()}
    files = [] if path in options.values() else [path]
    flags = [f"--{name}={value}" for name, value in options.items()]
    script = SCRIPT.format(path=path, read=form.read)

    output, ours = timed(lambda: printed("-m", "lowfar", "evaluate", *files, *flags, "--json"))
    reply, theirs = timed(lambda: printed("-c", f"{script}print(*result)"))
    auc, theirs_inside = map(float, reply.split())
    evaluation, ours_inside = timed(lambda: lowfar.evaluate(*files, **options))
    for found in auc_in(json.loads(output)), auc_in(evaluation.to_dict()):
        if abs(found - auc) > 1e-12:
            sys.exit(f"{form.title}: lowfar's AUC is {found!r}, and the baseline's is {auc!r}.")
    if theirs_inside < 1:  # A first call is no fair measure of so short a job.
        contenders = {
            "ours": lambda: lowfar.evaluate(*files, **options),
            "theirs": lambda: exec(script, {}),
        }
        ours_inside, theirs_inside = best_times(contenders, rounds=2).values()
    return theirs / ours, theirs_inside / ours_inside


def main():
    words = [word.lower() for word in sys.argv[1:] if not word[0].isdigit()]
    sizes = [int(float(word)) for word in sys.argv[1:] if word[0].isdigit()] or SIZES
    heads = [f"{way} {power(size)}" for way in ("Command", "Python") for size in sizes]
    print("| Format |", " | ".join(heads), "|\n|" + " --- |" * (1 + len(heads)))
    for form in FORMATS:
        if words and not any(word in form.title.lower() for word in words):
            continue
        with tempfile.TemporaryDirectory() as folder:
            ratios = [speedups(form, min(size, form.most), Path(folder)) for size in sizes]
        cut = f" (at most {power(form.most)})" if form.most < max(sizes) else ""
        cells = (f"{ratio:.1f}x" for way in zip(*ratios, strict=True) for ratio in way)
        print(f"| {form.title}{cut} |", " | ".join(cells), "|", flush=True)


def power(size):
    return f"10^{np.log10(size):.3g}"


if __name__ == "__main__":
    main()
