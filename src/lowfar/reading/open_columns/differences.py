"""The columns by which the scores differ, from their sums alone."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from lowfar.reading.open_columns.savage import excess_kurtosis
from lowfar.reading.open_columns.sums import BLOCKS, ColumnSums

#: A smaller ratio of H to its degrees of freedom would hardly widen an interval.
_LEAST_RATIO = 1.25
#: The chance that a table is asked about in vain, shared among its tests.
_LEVEL = 0.001


class _Statistic(NamedTuple):
    #: The Savage scores' sum of squares between the values, over their variance.
    h: float
    df: float
    #: How many times the chi-square's variance it has. Rare values make its tail heavier.
    inflation: float

    def is_significant(self, level: float) -> bool:
        if self.h <= _LEAST_RATIO * self.df:
            return False
        from scipy.special import chdtrc

        return bool(chdtrc(self.df / self.inflation, self.h / self.inflation) < level)


def differing(tallies: Iterable[ColumnSums]) -> list[str]:
    """The strongest column first."""
    tests, are_cut = [], defaultdict(list)
    for tally in tallies:
        are_cut[tally.column, tally.system].append(is_cut := _is_cut(tally))
        if is_cut and tally.column == BLOCKS:  # One file may be sorted, and another not.
            continue
        tail = tally.cells.with_columns(sum="tail_sum", squares="tail_squares")
        # The tail's kurtosis is at most about three times that of the whole.
        both = _statistic(tally.cells, tally.kurtosis), _statistic(tail, 3 * tally.kurtosis + 4)
        tests += [(tally.column, statistic) for statistic in both if statistic]
    skipped = {column for (column, _system), classes in are_cut.items() if all(classes)}
    tests = [(column, found) for column, found in tests if column not in skipped]
    # Rounded, since the last digits of a sum depend on the order of the rows.
    ranked = sorted(
        (-round(found.h / found.df, 6), column)
        for column, found in tests
        if found.is_significant(_LEVEL / len(tests))
    )
    return list(dict.fromkeys(column for _ratio, column in ranked))


def _is_cut(tally: ColumnSums) -> bool:
    """Whether each value has a range of scores to itself, as in a column that says "correct"."""
    ranges = (
        tally.cells.lazy().group_by("stratum", "value").agg(pl.min("least"), pl.max("greatest"))
    )
    least, greatest = pl.col("least"), pl.col("greatest")
    # Ranges meet where the scores were rounded after the cut, or where rows are sorted.
    may_meet = (least < greatest) & (least < greatest).shift() | (tally.column == BLOCKS)
    is_above = (least > greatest.shift()) | (least == greatest.shift()) & may_meet
    is_first = pl.col("stratum").ne_missing(pl.col("stratum").shift())
    ordered = ranges.sort("stratum", "least", "greatest")
    return bool(ordered.select((is_first | is_above).all()).collect(engine="in-memory").item())


def _statistic(cells: pl.DataFrame, kurtosis: float) -> _Statistic | None:
    """Values are compared within each known source or, if each source has one, between sources."""
    strata = [key for key in ("stratum", "source", "other_source") if key in cells]
    runs = ["run"] if "run" in cells else []
    if strata[-1] != "source" or cells.n_unique(["source", "value"]) > cells.n_unique("source"):
        return _between_values(cells, strata, [*runs, "value"], kurtosis)
    mean = pl.sum("sum").over("stratum") / pl.sum("n").over("stratum")
    sources = (
        cells.with_columns(pl.col("sum") - pl.col("n") * mean)
        .group_by("source", "value")
        .agg(pl.sum("sum") / pl.sum("n"))
        .with_columns(stratum=0, n=1, squares=pl.col("sum") ** 2)
    )
    kurtosis = excess_kurtosis(sources["sum"].to_numpy())
    return _between_values(sources, ["stratum"], ["value"], kurtosis)


def _between_values(
    cells: pl.DataFrame, strata: list[str], values: list[str], kurtosis: float
) -> _Statistic | None:
    """The degrees of freedom are the mean of H if values were shuffled within each stratum."""
    n, total = pl.col("n"), pl.col("sum")
    size, mean, variance = map(pl.col, ("size", "mean", "variance"))
    h, df, count, trials, inverses = (
        cells.lazy()
        .group_by(*strata, *values)
        .agg(pl.sum("n", "sum", "squares"))
        .with_columns(size=n.sum().over(strata), mean=(total.sum() / n.sum()).over(strata))
        .with_columns(variance=(pl.sum("squares").over(strata) - size * mean**2) / (size - 1))
        .filter(n < size, variance > 1e-12)
        .group_by(values)
        .agg(
            n=n.sum(),
            deviation=((total - n * mean) / variance.sqrt()).sum(),
            expected=(n * (1 - n / size)).sum(),
        )
        .select(
            h=(pl.col("deviation") ** 2 / n).sum(),
            df=(pl.col("expected") / n).sum(),
            count=pl.len(),
            trials=n.sum(),
            inverses=(1 / n).sum(),
        )
        .collect(engine="in-memory")
        .row(0)
    )
    if _LEAST_RATIO * count >= trials:  # H is less than the number of trials.
        return None
    return _Statistic(h, df, 1 + max(kurtosis, 0) * (inverses - count**2 / trials) / (2 * df))
