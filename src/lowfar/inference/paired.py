"""Paired differences between systems that scored the same trials."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from lowfar.core.arrays import Array, Floats
from lowfar.core.direction import Cutoff
from lowfar.core.errors import UndefinedError
from lowfar.core.notes import Note
from lowfar.core.ranked import RankedScores
from lowfar.core.rates import is_resolved
from lowfar.core.scores import Scores
from lowfar.core.sorting import gathered
from lowfar.core.threads import in_halves
from lowfar.inference.binomial import (
    normal_quantile,
    parse_confidence,
    rate_limit,
    student_quantile,
)
from lowfar.inference.clustered.design import covariance, design_of, spread_of_rows
from lowfar.inference.clustered.design_effect import effective_n_at
from lowfar.inference.estimate import not_finite
from lowfar.inference.influence import Influence, influence_of
from lowfar.inference.limits.of_roc_points import Trace
from lowfar.inference.limits.terms import ABSENT, GivenThreshold, measure_at, terms_of
from lowfar.metrics.definition import Measured, Metric

#: The chance with which a test finds a ``detectable`` difference.
POWER = 0.8
#: The least standard error of a band, as a share of the difference's rise across that band.
_OF_RISE = 0.8
#: Up to this many systems, every pair of them is worth testing.
FEW_SYSTEMS = 12
#: A group is sparse if its table has over this many rows for each of its own.
_SPARSE = 64


@dataclass(frozen=True)
class Difference:
    """System ``a`` minus system ``b``. Without a test, ``note`` says why the rest is NaN."""

    a: str
    b: str
    metric: Metric
    difference: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    note: Note | None = None
    #: Why a test that is given says little.
    caution: Note | None = None
    standard_error: float = math.nan
    #: Student's degrees of freedom, which are infinite for a normal test.
    df: float = math.nan
    #: The least true difference that this test finds with the chance ``POWER``.
    detectable: float = math.nan
    #: If kept: what each positive and each negative adds to it, in the first system's order.
    influence: tuple[Floats, Floats] | None = field(default=None, compare=False, repr=False)


def detectable_difference(standard_error: float, df: float, confidence: float = 0.95) -> float:
    """The least true difference that a two-sided test finds with the chance ``POWER``.

    >>> round(detectable_difference(1, math.inf), 2)
    2.8
    """
    quantiles = normal_quantile(confidence), normal_quantile(2 * POWER - 1)
    return standard_error * sum(student_quantile(z, df) for z in quantiles)


def winner(found: Difference) -> str | None:
    """The system with the better value, significantly or not. ``None`` for a tie."""
    lead = found.difference if found.metric.definition.better == "higher" else -found.difference
    return found.a if lead > 0 else found.b if lead < 0 else None


def adjusted(cells: Sequence[Sequence[Difference]]) -> list[float]:
    """The corrected p-value of every difference. A cell has those of one metric and one group.

    That a system beats every other in a cell is one claim, whose p-value is its largest (Berger
    1982). It is corrected for the number of cells, and vouches for each of that system's pairs. Any
    other pair is corrected for all the pairs that there are.
    """
    leaders, of_cells, skipped = [], [], 0
    for cell in cells:
        systems = len({name for found in cell for name in (found.a, found.b)})
        wins = Counter(map(winner, cell))
        leaders.append({name for name in wins if name and wins[name] == systems - 1})
        own = [found.p for found in cell if not leaders[-1] or winner(found) in leaders[-1]]
        of_cells.append(np.max(own))
        skipped += math.comb(systems, 2) - len(cell)
    vouched = [
        p if winner(found) in leader else math.nan
        for cell, leader, p in zip(cells, leaders, holm(of_cells), strict=True)
        for found in cell
    ]
    of_pairs = holm([found.p for cell in cells for found in cell], skipped)
    return list(map(float, np.fmin(of_pairs, vouched)))


def holm(p_values: ArrayLike, skipped: int = 0) -> Floats:
    """Holm's adjustment for a family of tests. NaN stays NaN, and is no member of the family.

    ``skipped`` members count, although they were not tested.

    >>> holm([0.01, 0.04, 0.03]).tolist()
    [0.03, 0.06, 0.06]
    """
    adjusted = np.array(p_values, dtype=np.float64)
    order = adjusted.argsort()[: np.count_nonzero(~np.isnan(adjusted))]
    scaled = adjusted[order] * (skipped + np.arange(len(order), 0, -1))
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted


def compare_systems(
    systems: Mapping[str, Scores],
    metrics: Sequence[Metric],
    *,
    threshold: GivenThreshold | Mapping[str, Cutoff] = ABSENT,
    confidence: float | str = 0.95,
    keep_influence: bool = False,
    leaders: Mapping[Metric, str | None] | None = None,
) -> list[Difference]:
    """Every pair of systems on every metric. Their scores are of the same rows, and keep them.

    ``threshold`` serves metrics of decisions. It is one for all systems, or one for each. Where a
    metric has one of the ``leaders``, only that system is set against the others.
    """
    level, first = parse_confidence(confidence), next(iter(systems.values()))
    cuts = threshold if isinstance(threshold, Mapping) else dict.fromkeys(systems, threshold)
    aligned = {name: _System(scores, first, cuts[name]) for name, scores in systems.items()}
    return [
        found if keep_influence else replace(found, influence=None)
        for metric in metrics
        for found in _compare(aligned, metric, (leaders or {}).get(metric), level)
    ]


@dataclass(frozen=True)
class _System:
    scores: Scores
    #: The system in whose order the trials of all systems are lined up.
    first: Scores
    threshold: GivenThreshold

    def measure(self, metric: Metric) -> Measured:
        try:
            return measure_at(self.scores, metric, self.threshold)
        except UndefinedError:
            return Measured(math.nan)

    def influence(self, metric: Metric, measured: Measured) -> Influence:
        found = influence_of(terms_of(self.scores, metric, self.threshold, measured))
        if self.scores is self.first:
            return found
        return replace(found, rows=tuple(map(gathered, found.rows, self._ranks)))

    @cached_property
    def _ranks(self) -> tuple[Array, Array]:
        """For each class: where each of the first system's trials ranks in this one."""
        own, first = self.scores, self.first
        return _ranks_in(own.positives, first.positives), _ranks_in(own.negatives, first.negatives)


def _ranks_in(ranked: RankedScores, other: RankedScores) -> Array:
    assert ranked.rows is not None
    assert other.rows is not None
    rows, span = ranked.rows, int(ranked.rows.max(initial=0)) + 1
    if span > _SPARSE * len(rows):
        # A small group of a large table, for which an array of every row would cost the most.
        ranks = np.empty(len(rows), dtype=np.intp)
        ranks[other.rows.argsort()] = rows.argsort()
        return ranks
    by_row = np.empty(span, dtype=np.int32 if len(rows) < 2**31 else np.intp)
    in_halves(lambda a, b: by_row.put(rows[a:b], np.arange(a, b, dtype=by_row.dtype)), len(rows))
    return gathered(by_row, other.rows).astype(np.intp)


def _compare(
    systems: dict[str, _System], metric: Metric, leader: str | None, confidence: float
) -> Iterator[Difference]:
    first = next(iter(systems.values())).scores
    measured = {name: system.measure(metric) for name, system in systems.items()}
    unresolved = _unresolved(metric, first)

    @lru_cache(maxsize=FEW_SYSTEMS)
    def influence(name: str) -> Influence:
        return systems[name].influence(metric, measured[name])

    moved = _at_moved_caps(metric, first, normal_quantile(confidence))
    swings = {
        name: np.array([system.measure(other).value - measured[name].value for other in moved])
        for name, system in systems.items()
    }
    pairs = [(leader, x) for x in systems if x != leader] if leader else combinations(systems, 2)
    for a, b in pairs:
        untested = Difference(a, b, metric, measured[a].value - measured[b].value)
        if not math.isfinite(untested.difference):
            yield replace(untested, note=not_finite(metric))
        elif unresolved:
            yield replace(untested, note=unresolved)
        else:
            pair = influence(a), influence(b)
            alike = _correlation(*pair, metric, first) if moved else 1
            squares = (swings[a] - swings[b]) ** 2 + 2 * (1 - alike) * swings[a] * swings[b]
            yield _test(untested, *pair, math.sqrt(squares.max(initial=0)), first, confidence)


def _correlation(a: Influence, b: Influence, metric: Metric, scores: Scores) -> float:
    """Between the errors of two systems' thresholds. Shared sources are taken to move both."""
    index = 0 if metric.definition.floors_tpr else 1
    if (scores.positives, scores.negatives)[index].sides:
        return 1.0
    x, y = (one.rows[index] - one.rows[index].mean() for one in (a, b))
    spread = math.sqrt((x @ x) * (y @ y))
    return min(float(x @ y) / spread, 1.0) if spread else 1.0


def _at_moved_caps(metric: Metric, scores: Scores, z: float) -> list[Metric]:
    """The metric at both limits of the share that its threshold may truly flag.

    An influence knows only the ROC's slope at the cap, and a few errors can move a threshold far.
    """
    if metric.definition.shape != "cap":
        return []
    capped, (cap,) = Trace.of(scores, metric).capped, metric.parameters
    limits = rate_limit(cap, effective_n_at(capped, cap, z), z, np.array([-1, 1]))
    return [replace(metric, parameters=(limit,)) for limit in limits.tolist()]


def _unresolved(metric: Metric, scores: Scores) -> Note | None:
    if not (metric.definition.caps_fpr or metric.definition.floors_tpr):
        return None
    trace, (share,) = Trace.of(scores, metric), metric.parameters
    if is_resolved(1 - share if trace.is_floor else share, design_of(trace.capped).kish_n):
        return None
    return Note(
        "unresolved_difference",
        "The difference in {metric} is not tested, because there are too few trials to place the "
        "threshold.",
        {"metric": metric.name},
    )


def _variance(
    a: Influence, b: Influence, rows: Sequence[Floats], scores: Scores, z: float
) -> tuple[float, float]:
    """Of a difference, with its degrees of freedom: 0 if a class has too few sources."""
    variance, df, spreads = a.remainder + b.remainder, math.inf, []
    #: A band's variances rest on a few clumps of errors, which give their degrees of freedom.
    clumped = []
    for index, ranked in enumerate((scores.positives, scores.negatives)):
        if not len(ranked) or (a.ignores(index) and b.ignores(index)):
            continue
        design = design_of(ranked)
        if not design.is_replicated:
            return math.nan, 0.0
        spreads.append(spread_of_rows(design, rows[index]))
        part = spreads[-1].variance * (1 if design.sources else design.kish_n / design.df)
        if not design.is_plain:
            df = min(df, design.df)
        if a.flagged and b.flagged:
            least = 1 / (design.rows + 1)
            share = min(max((a.flagged[index] + b.flagged[index]) / 2, least), 1 - least)
            trials = float(effective_n_at(ranked, share, z))
            # One more disagreement each way, as a few disagreements understate their own variance.
            # It is a clump of errors, or of disagreements if those cluster less.
            jump = max(abs(a.jumps[index]), abs(b.jumps[index]))
            part += 2 * (jump / max(trials, spreads[-1].effective_n(z))) ** 2
            if a.smoothing is not None:
                clumped.append((part, 2 + 2 * trials * min(share, 1 - share)))
        variance += part
    if any(part for part, _ in clumped):
        # Satterthwaite's (1946) degrees of freedom for a sum of variances.
        df = min(df, sum(x for x, _ in clumped) ** 2 / sum(x**2 / own for x, own in clumped))
    return variance + (2 * covariance(*spreads) if len(spreads) == 2 else 0), df


def _test(
    found: Difference, a: Influence, b: Influence, swing: float, scores: Scores, confidence: float
) -> Difference:
    """``swing`` is how far the difference moves when each system's cap goes to a limit."""
    from scipy.special import stdtr

    z, rows = normal_quantile(confidence), (a.rows[0] - b.rows[0], a.rows[1] - b.rows[1])
    with np.errstate(over="ignore", invalid="ignore"):
        variance, df = _variance(a, b, rows, scores, z)
    if not df:
        return replace(found, note=_TOO_FEW_SOURCES)
    if not math.isfinite(variance):
        return replace(found, note=not_finite(found.metric))
    # Where the curves cross or bend apart within a band, its mean says less about the cap itself.
    variance = max(variance, (swing / z) ** 2, (_OF_RISE * (a.rise - b.rise)) ** 2)
    if variance <= 1e-30:
        if found.difference:
            return replace(found, note=_NO_VARIANCE)
        return replace(found, low=0.0, high=0.0, p=1.0, standard_error=0.0, df=df, influence=rows)

    error = math.sqrt(variance)
    reach = student_quantile(z, df) * error
    # The interval spans the exact difference and a smoothed one, and the test takes the lesser.
    smoothed = found.difference + (a.smoothing or 0) - (b.smoothing or 0)
    lesser, greater = sorted((found.difference, smoothed))
    has_sources = scores.positives.sides or scores.negatives.sides
    span = found.metric.definition.bounds[1] - found.metric.definition.bounds[0]
    detectable = detectable_difference(error, df, confidence)
    if has_sources and detectable >= span:
        return replace(found, note=_UNRESOLVED_BY_SOURCES)
    return replace(
        found,
        low=max(lesser - reach, -span),
        high=min(greater + reach, span),
        p=2 * float(stdtr(df, -max(lesser, -greater, 0) / error)),
        caution=_WIDE if has_sources and reach > span / 2 else None,
        standard_error=error,
        df=df,
        detectable=detectable,
        influence=rows,
    )


_TOO_FEW_SOURCES = Note(
    "too_few_sources",
    "A difference is not tested, because nearly all trials of a class come from one source.",
)
_NO_VARIANCE = Note(
    "no_variance",
    "A difference is not tested, because it is the same on every trial and so shows no variance.",
)
_WIDE = Note(
    "wide_difference",
    "A difference has a very wide interval where it turns on a few errors, of which one more "
    "source could bring many. That does not show the systems to be equal.",
)
_UNRESOLVED_BY_SOURCES = Note(
    "unresolved_difference",
    "A difference is unresolved where the sources are too few to show even the largest "
    "possible one. Add sources, or compare on a metric that counts more errors, such as AUC.",
)
