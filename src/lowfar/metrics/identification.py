"""Identification: each probe searches a gallery, which may hold its mate (ISO/IEC 19795-1)."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np

from lowfar.core.arrays import Array, Floats, Mask
from lowfar.core.direction import Direction
from lowfar.core.errors import InputError, UndefinedError, must_be
from lowfar.core.ranked import RankedScores
from lowfar.core.rates import parse_rate
from lowfar.core.scores import Scores
from lowfar.metrics.definition import Metric, Reduction, define
from lowfar.metrics.parameters import RATE, Parameters, joined
from lowfar.wording.language import Phrase, later


@dataclass(frozen=True, kw_only=True, eq=False)
class Searches:
    """How each probe's search went, in ranked scores: higher means more alike."""

    #: Each one's number among the probes of its table or gallery.
    probes: Array
    has_mate: Mask
    #: The best score among the probe's mates. It means nothing for a probe without one.
    mate: Array
    #: How many non-mates score at least that: ties count against the system.
    outranked_by: Array
    #: The best score among its non-mates. It is read only for a probe without a mate.
    top: Array
    #: No array for independent probes, or one with the code of each probe's source.
    sources: tuple[Array, ...] = ()
    weights: Floats | None = None
    higher_means: Direction = "positive"

    @property
    def decisive(self) -> Array:
        """The score that a threshold meets: the mate's if it is first, or the best without one."""
        # No cap under 100% lets a threshold down to the lowest score: an outranked mate is missed.
        dtype = self.mate.dtype
        lowest = dtype.type(-math.inf if dtype.kind == "f" else np.iinfo(dtype).min)
        found = np.where(self.outranked_by == 0, self.mate, lowest)
        return np.where(self.has_mate, found, self.top)

    def ranked(self, values: Array, probes: Mask) -> RankedScores:
        """One value for each of some probes, as a class of trials."""
        rows = probes.nonzero()[0]
        return RankedScores.sort(values, self.weights, self.sources, rows=rows, keeps_rows=True)


def mate_ranks(searches: Searches) -> Scores:
    """A positive for each probe with a mate, whose score is minus the mate's rank."""
    _require_mates(searches)
    negated_ranks = -1 - searches.outranked_by.astype(np.int64)
    no_negatives = RankedScores(negated_ranks[:0], rows=negated_ranks[:0])
    return Scores.from_ranked(searches.ranked(negated_ranks, searches.has_mate), no_negatives)


def first_candidates(searches: Searches) -> Scores:
    """A trial for each probe."""
    _require_mates(searches)
    if searches.has_mate.all():
        raise UndefinedError(
            "every_probe_has_a_mate",
            "The FPIR needs probes of people who are not in the gallery, but every probe here has "
            "a mate. For such a closed set, ask for {--metric:rank@1}.",
        )
    scores, has_mate = searches.decisive, searches.has_mate
    return Scores.from_ranked(
        searches.ranked(scores, has_mate), searches.ranked(scores, ~has_mate), searches.higher_means
    )


def _require_mates(searches: Searches) -> None:
    if not searches.has_mate.any():
        raise UndefinedError(
            "no_probe_has_a_mate",
            "Identification needs probes whose mate is in the gallery, and there are none. Check "
            "the labels and any row filter.",
        )


def _parse_rank(rank: str) -> tuple[float, ...]:
    if not re.fullmatch(r"[1-9][0-9]{0,14}(\.0)?", rank):
        raise must_be("bad_rank", Phrase("A rank"), "a whole number from 1 up", rank)
    return (float(rank),)


def parse_fpir(rate: str) -> tuple[float, ...]:
    cap = parse_rate(rate, "FPIR")
    if cap == 1:
        raise InputError(
            "no_cap", "An FPIR of 100% is no cap. Without a threshold, ask for {--metric:rank@1}."
        )
    return (cap,)


@define(
    "rank",
    "Rank-{0} rate",
    better="higher",
    takes=Parameters("RANK", "1", (1,), _parse_rank, joined),
    derived=True,
    explanation=later(
        "Rank-K rate: the share of probes with a mate whose mate is among the first K of the "
        "gallery. Ties count against the system."
    ),
)
def _within_rank(rank: float) -> Reduction:
    return Reduction(Metric.of("tpr"), at_score=-rank, of_probes=mate_ranks)


@define(
    "fnir",
    "FNIR at FPIR {0}",
    better="lower",
    takes=replace(RATE, parse=parse_fpir),
    derived=True,
    caps_fpr=True,
    explanation=later(
        "FNIR at an FPIR: the share of probes with a mate whose mate is not first or is under the "
        "threshold, when at most that share of the probes without a mate find anyone."
    ),
)
def _missed_identifications(cap: float) -> Reduction:
    return Reduction(Metric.of("fnr@", cap), of_probes=first_candidates)


@define(
    "tpir",
    "TPIR at FPIR {0}",
    better="higher",
    takes=replace(RATE, parse=parse_fpir),
    derived=True,
    caps_fpr=True,
    explanation=later(
        "TPIR at an FPIR: the share of probes with a mate whose mate is first and meets the "
        "threshold, when at most that share of the probes without a mate find anyone."
    ),
)
def _identifications(cap: float) -> Reduction:
    return Reduction(Metric.of("tpr@", cap), of_probes=first_candidates)
