"""A trial list of VoxCeleb1-E's size, from Kaldi's files to EER and minDCF, as whole processes.

The recipes call scikit-learn's cosine once for each trial. That loop is timed on part of the list
and scaled up, unless ``whole`` is given. AS-norm is set beside the bare product of the vectors with
the cohort, in single precision on every core. A number scales the sizes: ``0.1``.
"""

import json
import os
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.timing import show_seconds

VECTORS, TRIALS, COHORT, LENGTH, SPEAKERS = 150_000, 580_000, 6_000, 256, 1_251
LOOPED_TRIALS = 40_000

RECIPE = """
import sys, time
import numpy as np
from sklearn.metrics import roc_curve
from sklearn.metrics.pairwise import cosine_similarity

entries = np.fromfile("eval.ark", [("id", "S24"), ("marks", "S11"), ("vector", "<f4", 256)])
vectors = dict(zip(entries["id"].astype(str).tolist(), entries["vector"]))
trials = [line.split() for line in open("trials")][: int(sys.argv[1])]
start = time.perf_counter()
scores = [cosine_similarity(vectors[a][None], vectors[b][None])[0, 0] for a, b, _ in trials]
looping = time.perf_counter() - start
fpr, tpr, _ = roc_curve([label == "target" for *_, label in trials], scores)
print(np.interp(0, fpr + tpr - 1, fpr), min(1 - tpr + 99 * fpr), looping)
"""
PRODUCT = """
import numpy as np

vectors, cohort = np.load("eval.npy"), np.load("cohort.npy")
for start in range(0, len(vectors), 2000):
    vectors[start : start + 2000] @ cohort.T
"""


def write_archive(path, ids, matrix):
    marks = b" \0BFV " + struct.pack("<bi", 4, LENGTH)
    with path.open("wb") as file:
        for name, vector in zip(ids, matrix, strict=True):
            file.write(name.encode() + marks + vector.tobytes())


def write_inputs(folder, vectors, trials):
    random = np.random.default_rng(0)
    each = max(vectors // SPEAKERS, 2)
    speakers = np.arange(vectors) // each
    matrix = random.standard_normal((vectors, LENGTH), np.float32)
    matrix += 0.55 * random.standard_normal((speakers[-1] + 1, LENGTH), np.float32)[speakers]
    cohort = random.standard_normal((COHORT, LENGTH), np.float32)
    ids = [f"id{10000 + speaker}/video/{at:06}.wav" for at, speaker in enumerate(speakers)]
    write_archive(folder / "eval.ark", ids, matrix)
    write_archive(folder / "cohort.ark", map(str, range(COHORT)), cohort)
    np.save(folder / "eval.npy", matrix)
    np.save(folder / "cohort.npy", cohort)
    enrol, test = random.integers(vectors, size=(2, trials))
    test[::2] = np.minimum(speakers[enrol] * each + test % each, vectors - 1)[::2]
    with (folder / "trials").open("w") as file:
        for a, b in dict.fromkeys(zip(enrol.tolist(), test.tolist(), strict=True)):
            if a != b:
                print(
                    ids[a], ids[b], "target" if a // each == b // each else "nontarget", file=file
                )


def run(folder, *arguments):
    """A process's output, seconds and peak gigabytes."""
    environment = {name: x for name, x in os.environ.items() if not name.endswith("_NUM_THREADS")}
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed.")
    return output, time.perf_counter() - start, usage.ru_maxrss / 1e6


def main():
    scale = next((float(word) for word in sys.argv[1:] if word[0].isdigit()), 1)
    evaluate = ["-m", "lowfar", "evaluate", "--embeddings", "eval.ark", "--key", "trials"]
    evaluate += ["-m", "eer", "-m", "min_dcf@0.01", "--json"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In a process of its own, since a child's peak memory starts at its parent's.
        sizes = f"{int(VECTORS * scale)}, {int(TRIALS * scale)}"
        writing = f"from benchmarks.embeddings import *; write_inputs(Path({name!r}), {sizes})"
        run(Path.cwd(), "-c", writing)
        trials = (folder / "trials").read_bytes().count(b"\n")
        looped = trials if "whole" in sys.argv else min(LOOPED_TRIALS, trials)
        printed, seconds, _ = run(folder, "-c", RECIPE, looped)
        *theirs, looping = map(float, printed.split())
        recipe = seconds + looping * (trials / looped - 1)
        printed, cosine, cosine_memory = min(
            (run(folder, *evaluate) for _ in "ab"), key=lambda x: x[1]
        )
        ours = [result["value"] for result in json.loads(printed)["results"]]
        if looped == trials and not np.allclose(ours, theirs, atol=1e-4):
            sys.exit(f"lowfar's EER and minDCF are {ours}, and the recipe's are {theirs}.")
        _, product, _ = run(folder, "-c", PRODUCT)
        _, normalised, memory = run(folder, *evaluate, "--cohort", "cohort.ark")
    loop = "loop" if looped == trials else f"loop, scaled from {looped:,} trials"
    print("| Job | lowfar | Baseline | Ratio | Aim |\n| --- | --- | --- | --- | --- |")
    print(
        f"| Cosine, {trials:,} trials | {show_seconds(cosine)}, {cosine_memory:.2f} GB | {loop}, "
        f"{show_seconds(recipe)} | {recipe / cosine:.0f}x as fast | 50x |\n"
        f"| AS-norm, cohort of {COHORT:,} | {show_seconds(normalised)}, {memory:.2f} GB | bare "
        f"product, {show_seconds(product)} | {normalised / product:.2f}x as long | 2x, 1 GB |"
    )


if __name__ == "__main__":
    main()
