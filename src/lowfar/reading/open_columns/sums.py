"""Savage scores, summed for each value of a column. The sums of batches can be added."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import isqrt

import numpy as np
import polars as pl

from lowfar.core.arrays import SCORES, Array, as_numbers
from lowfar.core.direction import Direction, orient
from lowfar.reading.formats.codes import Coded, coded_in, combined
from lowfar.reading.open_columns import savage
from lowfar.reading.schema.schema import FEW_VALUES
from lowfar.reading.trials.table import Trials

#: Stands for a column that numbers the blocks of consecutive rows.
BLOCKS = ""
#: Of a class with more rows than this, only every so-manyth block is tested.
_MOST_IN_BLOCKS = 2**18
#: The roles whose columns name trials, and do not group them.
_IDS = ("cover_id", "enrol", "test", "claimed")
_KEYS = ("stratum", "run", "source", "other_source", "value")


@dataclass(frozen=True)
class ColumnSums:
    """One system's scores of one class, by the values of one column."""

    column: str
    system: int
    #: As ``cell_sums`` gives them.
    cells: pl.DataFrame
    #: The excess kurtosis of the Savage scores: about 6, or far more if most of them tie.
    kurtosis: float


def cell_sums(rows: pl.DataFrame, values: pl.Series) -> pl.DataFrame:
    """``rows`` has a ``score``, its ``savage`` score, and the ``stratum`` that it was ranked in.

    It may also have a ``run``, across which nothing is pooled, a ``source``, an ``other_source``,
    and the ``n`` trials that each row stands for.
    """
    keys = [key for key in _KEYS if key in (*rows.columns, "value")]
    # Sources that differ only in spread hardly differ in their mean, but do in what exceeds it.
    whole, tail = pl.col("savage"), (pl.col("savage") - 1).clip(0)
    terms = {"sum": whole, "squares": whole * whole, "tail_sum": tail, "tail_squares": tail * tail}
    totals = {name: (x * pl.col("n") if "n" in rows else x).sum() for name, x in terms.items()}
    sums = (
        rows.with_columns(value=values)
        .lazy()
        .group_by(keys)
        .agg(
            n=pl.sum("n") if "n" in rows else pl.len(),
            **totals,
            least=pl.min("score"),
            greatest=pl.max("score"),
        )
    )
    return sums.cast({"n": pl.Int64}).collect()


def added(sums: Iterable[pl.DataFrame]) -> pl.DataFrame:
    cells = pl.concat(sums)
    return cells.group_by(key for key in _KEYS if key in cells).agg(
        pl.sum("n", "sum", "squares", "tail_sum", "tail_squares"),
        pl.min("least"),
        pl.max("greatest"),
    )


def repeats(values: pl.Series, rows: int) -> bool:
    """Values that hardly repeat cannot differ enough, and are slow to sum."""
    return bool(values.hash().approx_n_unique() < 0.9 * rows)  # type: ignore[operator]


def is_measurement(column: pl.Series, rows: int = 0) -> bool:
    """Decimals with more values than the root of their number, or of the ``rows`` they are of."""
    if not column.dtype.is_float():
        return False
    few = isqrt(rows or len(column))
    parts = column.head(10 * few), column  # The first rows mostly settle it.
    return any(x.n_unique() > few and (x.fill_nan(None) != x.round()).any() for x in parts)


def columns_to_test(trials: Trials) -> list[str]:
    """A preset may have given an open column a role since it was read."""
    names = (name for name in trials.open_columns if name not in _declared(trials))
    return [name for name in names if trials.strata is not None or not _is_measured(trials, name)]


def _is_measured(trials: Trials, name: str) -> bool:
    """A condition is known to have few values. A streamed table's rows each stand for many."""
    rows = len(trials.is_positive) if trials.repeats is None else int(trials.repeats.sum())
    is_few = name in trials.conditions and rows >= FEW_VALUES**2
    return not is_few and is_measurement(trials.columns[name], rows)


def _declared(trials: Trials) -> list[str]:
    with_roles = (name for role, name in trials.roles.items() if role not in _IDS)
    return [*with_roles, *trials.by, *trials.kept.values(), *trials.equalised]


@dataclass(frozen=True)
class ClassRows:
    """The rows of one class that a system scored, in the test or in the validation trials."""

    trials: Trials
    system: int
    rows: Array
    #: With it, the scores rise toward the class's errors.
    higher_means: Direction


def each_class(trials: Trials, systems: int) -> Iterator[ClassRows]:
    """Of the first so many systems."""
    sides = filter(None, (trials, trials.validation))
    for side, at, is_positive in product(sides, range(systems), (True, False)):
        system, wanted = side.systems[at], side.is_positive == is_positive
        # Polars numbers rows in 32 bits, and fresh memory is most of this test's time.
        rows = pl.Series(wanted if system.scored is None else wanted & system.scored).arg_true()
        is_reversed = is_positive == (system.direction == "positive")
        if len(rows):
            yield ClassRows(side, at, rows.to_numpy(), "negative" if is_reversed else "positive")


def tallies(trials: Trials, systems: int, columns: Sequence[str]) -> Iterator[ColumnSums]:
    """For each class and column."""
    for own in each_class(trials, systems):
        side, rows = own.trials, own.rows
        scores = as_numbers(side.systems[own.system].values, SCORES)
        values = [side.columns[name] for name in columns if name in side.columns]
        if BLOCKS in columns:
            rows, numbers = in_blocks(rows)
        keys, few = _keys(side, rows), [x for x in values if x.name in side.conditions]
        if few and len(rows) > savage.MOST_SORTED and len(keys) == 1:
            levels = savage.levels_of(scores, rows)
            for column in few:
                coded = coded_in(side.columns, column.name)
                if found := _by_levels(own, levels, keys["stratum"], coded):
                    values = [x for x in values if x is not column]
                    yield found
        values = [numbers] if BLOCKS in columns else [x.gather(rows) for x in values]
        if values := [x for x in values if x.name in side.conditions or repeats(x, len(rows))]:
            yield from ranked_sums(own.system, orient(scores[rows], own.higher_means), keys, values)


def ranked_sums(
    system: int, scores: Array, keys: Mapping[str, Array], columns: Iterable[pl.Series]
) -> Iterator[ColumnSums]:
    """Of one class's scores, which rise toward its errors."""
    weighed = savage.savage_within(scores, keys["stratum"])
    rows = pl.DataFrame({**keys, "score": scores, "savage": weighed})
    kurtosis = savage.excess_kurtosis(weighed)
    return (ColumnSums(x.name, system, cell_sums(rows, x), kurtosis) for x in columns)


def level_sums(own: ClassRows, counted: pl.DataFrame, values: pl.Series) -> ColumnSums | None:
    """From the counts of levels alone, each with its value, if they tell the scores apart."""
    rank = pl.col("level").rank("dense", descending=own.higher_means == "negative")
    counted = counted.with_columns(rank - 1)
    if (table := savage.savage_table(counted, counted["level"].n_unique())) is None:
        return None
    weighed = table[counted["stratum"].to_numpy(), counted["level"].to_numpy()]
    cells = cell_sums(counted.with_columns(score="level", savage=weighed), values)
    if (cells["least"] == cells["greatest"]).any():  # One level cannot show a cut within it.
        return None
    kurtosis = savage.excess_kurtosis(weighed, counted["n"].to_numpy())
    return ColumnSums(values.name, own.system, cells, kurtosis)


def _by_levels(own: ClassRows, levels: Array, strata: Array, coded: Coded) -> ColumnSums | None:
    """A large class's rows need only be counted, for a column of few values."""
    codes, values = coded
    if (int(strata.max()) + 1) * len(values) > savage.MOST_COUNTED:
        return None
    counted = savage.count_levels(levels, strata * np.uint16(len(values)) + codes[own.rows])
    stratum, value = counted["stratum"] // len(values), counted["stratum"] % len(values)
    return level_sums(own, counted.with_columns(stratum), values.gather(value))


def in_blocks(rows: Array) -> tuple[Array, pl.Series]:
    """Some of a class's rows, and the block of each."""
    size = isqrt(len(rows))
    starts = range(0, len(rows), size * (1 + len(rows) // _MOST_IN_BLOCKS))
    parts = [rows[start : start + size] for start in starts]
    numbers = np.arange(len(parts)).repeat(list(map(len, parts)))
    return np.concatenate(parts), pl.Series(BLOCKS, numbers)


def declared_codes(trials: Trials, rows: Array) -> Array:
    """Scores are ranked within each combination of everything that has a role."""
    conditions = [name for name in trials.conditions if name not in trials.open_columns]
    return _codes(trials, [*_declared(trials), *conditions], rows)


def _keys(trials: Trials, rows: Array) -> dict[str, Array]:
    """Those of ``cell_sums``, for some rows of one class."""
    keys = {"stratum": declared_codes(trials, rows)}
    if trials.apart:
        keys["run"] = _codes(trials, trials.apart, rows)
    sources = (side[rows] for side in trials.sources.codes) if trials.sources else ()
    return keys | dict(zip(("source", "other_source"), sources, strict=False))


def _codes(trials: Trials, names: Sequence[str], rows: Array) -> Array:
    """A number for each combination of the columns' values."""
    names = [x for x in dict.fromkeys(names) if x in trials.columns and not _is_measured(trials, x)]
    each = (coded_in(trials.columns, name).codes[rows] for name in names)
    return combined([x for x in each if x.min() < x.max()] or [np.zeros(len(rows), np.uint8)])
