"""How often 95% intervals hold the true value, and how often equal systems are told apart.

python -m benchmarks.coverage [--runs 1000] [--study intervals|others|comparisons] [--cells]
"""

import argparse
import zlib
from dataclasses import dataclass
from itertools import product

import numpy as np

from benchmarks.coverage_pairing import compare_arrays
from benchmarks.coverage_populations import DESIGNS, SHAPES, SIZES, labels, population
from lowfar.core.scores import Scores
from lowfar.inference.estimate import estimate_all
from lowfar.metrics.names import parse_metric

CLOSED_FORM = ("tpr@0.01", "fpr@0.9", "eer", "auc", "pe", "min_dcf@0.05", "fpr", "tpr", "f1")
AREAS = ("ap", "wauc", "pauc@0.01")
OTHERS = ("min_cllr", "cllr", "eer_nearest", "eer_hull", "precision")
COMPARED = ("tpr@0.01", "eer", "auc", "pe", "min_dcf@0.05", "fpr", "f1")
ORDINARY_ERRORS = 30
BATCH = 50


@dataclass(frozen=True)
class Result:
    cell: tuple[str, str, str]
    metric: str
    #: The share of runs that covered the truth, or in which equal systems differed significantly.
    share: float
    #: The median width over the estimate's own 95% spread, in an ordinary cell.
    width: float | None = None
    detail: str = ""


def _generator(cell, seed):
    return np.random.default_rng([seed, zlib.crc32(" ".join(cell).encode())])


def interval_cell(cell, metrics, runs, seed=0):
    design, shape, size = DESIGNS[cell[0]], cell[1], SIZES[cell[2]]
    source, is_positive, rng = population(shape, size.eer), labels(size), _generator(cell, seed)
    parsed = [parse_metric(name) for name in metrics]
    found = []
    for start in range(0, runs, BATCH):
        draws = [design(rng, is_positive) for _ in range(min(BATCH, runs - start))]
        sets = [
            Scores.from_labels(
                is_positive,
                source.scores(draw.latent, is_positive),
                weights=draw.weights,
                clusters=np.column_stack(draw.sources).squeeze() if draw.sources else None,
            )
            for draw in draws
        ]
        asked = [(scores, metric, source.threshold) for scores in sets for metric in parsed]
        found += [(x.value, x.low, x.high) for x in estimate_all(asked, seed=start)]
    found = np.reshape(found, (runs, len(metrics), 3)).transpose(1, 2, 0)
    results = []
    for name, (value, low, high) in zip(metrics, found, strict=True):
        truth, errors = source.truth(name, size)
        # A run without an interval counts as a miss.
        covered = (low <= truth + 1e-9) & (truth - 1e-9 <= high)
        spread = np.ptp(np.quantile(value, [0.025, 0.975]))
        width = np.median(high - low) / spread if errors >= ORDINARY_ERRORS and spread else None
        below, above = np.mean(truth + 1e-9 < low), np.mean(truth - 1e-9 > high)
        detail = f"truth below {below:.1%}, above {above:.1%}"
        results.append(Result(cell, name, covered.mean(), width, detail))
    return results


def comparison_cell(cell, metrics, runs, seed=0):
    """Two systems with the same score distributions, whose scores are correlated."""
    design, shape, size = DESIGNS[cell[0]], cell[1], SIZES[cell[2]]
    source, is_positive, rng = population(shape, size.eer), labels(size), _generator(cell, seed)
    parsed = [parse_metric(name) for name in metrics]
    rejected = np.zeros(len(metrics))
    for run in range(runs):
        likeness = (0.5, 0.95)[run % 2]
        common, *own = _same_layout(design, rng, is_positive)
        latent = [likeness**0.5 * common.latent + (1 - likeness) ** 0.5 * o.latent for o in own]
        differences = compare_arrays(
            is_positive,
            {name: source.scores(z, is_positive) for name, z in zip("ab", latent, strict=True)},
            parsed,
            weights=common.weights,
            sources=common.sources,
            threshold=source.threshold,
        )
        rejected += [difference.p < 0.05 for difference in differences]
    return [Result(cell, name, count / runs) for name, count in zip(metrics, rejected, strict=True)]


class _SharedLayout:
    """A generator whose normal draws are its own, and whose other draws repeat."""

    def __init__(self, rng, layout_seed):
        self.normal, self._layout = rng.normal, np.random.default_rng(layout_seed)

    def __getattr__(self, name):
        return getattr(self._layout, name)


def _same_layout(design, rng, is_positive):
    layout_seed = rng.integers(2**32)
    return [design(_SharedLayout(rng, layout_seed), is_positive) for _ in range(3)]


def _cells(designs, shapes=("normal",)):
    cells = product(designs, shapes, ("few", "many", "chance"))
    return [cell for cell in cells if cell[2] != "chance" or cell[1] == "normal"]


def jobs(study):
    """The cells of a study, each with its function and its metrics."""
    usual, matched = SHAPES[:4], [("pairs", "normal", "many"), ("pairs", "normal", "weak")]
    if study == "intervals":
        cells = _cells(["independent"], SHAPES) + _cells(["weighted"])
        cells += _cells(["one_way", "two_way"], usual) + matched + [("one_way", "corner", "many")]
        cells += _cells(["utterances", "hard_sources", "strong_sources"])
        cells += _cells(["photographs", "rare_source"])
        cells += [(design, "normal", "weak") for design in ("one_way", "strong_sources")]
        clustered = "one_way", "strong_sources", "two_way", "photographs", "rare_source"
        nearly_perfect = [
            (interval_cell, (x, "normal", "rare"), ("auc", *AREAS)) for x in clustered
        ]
        return [(interval_cell, cell, CLOSED_FORM + AREAS) for cell in cells] + nearly_perfect
    if study == "others":
        cells = [("independent", "normal", "few"), ("independent", "heavy", "many")]
        return [(interval_cell, cell, OTHERS) for cell in [*cells, ("one_way", "tied", "many")]]
    cells = _cells(["independent"], SHAPES) + _cells(["weighted", "one_way", "two_way"])
    cells += [*matched, *_cells(["photographs"]), ("one_way", "corner", "many")]
    return [(comparison_cell, cell, COMPARED) for cell in cells]


def print_table(results, with_widths):
    """A row for each metric, and for each design its range over shapes and sizes."""
    designs = list(dict.fromkeys(result.cell[0] for result in results))
    print("| metric | " + " | ".join(designs) + " |\n|" + " --- |" * (len(designs) + 1))
    for metric in dict.fromkeys(result.metric for result in results):
        row = [f"`{metric}`"]
        for design in designs:
            chosen = [r for r in results if (r.cell[0], r.metric) == (design, metric)]
            shares = sorted(100 * result.share for result in chosen)
            text = "–".join(dict.fromkeys(f"{share:.1f}" for share in (shares[0], shares[-1])))
            widths = [result.width for result in chosen if result.width is not None]
            row.append(text + (f" ({max(widths):.2f})" if with_widths and widths else ""))
        print("| " + " | ".join(row) + " |", flush=True)


def main():
    studies = ("intervals", "others", "comparisons")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--study", choices=studies, action="append")
    parser.add_argument("--cells", action="store_true", help="print every cell as it ends")
    options = parser.parse_args()
    for study in options.study or studies:
        results = []
        for function, cell, metrics in jobs(study):
            found = function(cell, metrics, options.runs, options.seed)
            results += found
            for result in found if options.cells else ():
                width = "" if result.width is None else f"{result.width:.2f}x"
                print(*cell, result.metric, f"{result.share:.1%}", width, result.detail, flush=True)
        print(f"\n{study}, {options.runs:,} runs a cell\n")
        print_table(results, study != "comparisons")


if __name__ == "__main__":
    main()
