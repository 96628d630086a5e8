"""A gallery's pairs as a streamed input: its classes, and the passes over its blocks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits

from lowfar.core.arrays import Array
from lowfar.core.direction import orient
from lowfar.core.errors import InputError
from lowfar.core.ranked import RankedScores
from lowfar.metrics.identification import Searches
from lowfar.scale.counted import CountedScores
from lowfar.scale.pairs.counting import PairQuery, count
from lowfar.scale.pairs.gallery import Gallery, mated_blocks, unmated_blocks
from lowfar.scale.pairs.kinds import Kinds, Subset
from lowfar.scale.pairs.negatives import Unmated, UnmatedClass
from lowfar.scale.pairs.scoring import Pairs, PairScorer
from lowfar.scale.pairs.searching import search
from lowfar.scale.queries import Answers, Query, add_answers
from lowfar.scale.ranker import Ranker
from lowfar.scale.replay import Replay, Result, replayed
from lowfar.scale.runners import Runner, each_result
from lowfar.wording.language import Phrase, _

#: For all unmated pairs. A group gets its share of each, but no less than the last.
SAMPLE, LAYER, FEWEST = 1_000_000, 250_000, 20_000
#: The most pairs that are held unasked: the mated ones, or all where the job needs every one.
MOST_HELD = 50_000_000
_LISTED = 10


def needs_rows(pairs: int, obstacle: object) -> InputError:
    return InputError(
        "pairs_needed_as_rows",
        "The {pairs:,} pairs cannot be counted block by block with {obstacle}, which needs them "
        "all in memory. To hold them all the same, give {--stream:False}.",
        pairs=pairs,
        obstacle=obstacle,
    )


@dataclass(frozen=True)
class FalseMatch:
    """Two vectors of different identities, and their score."""

    ids: tuple[str, str]
    identities: tuple[str, str]
    score: float


class AllPairs(Replay[Unmated]):
    """The unmated pairs of a kind are stratum ``2 * kind``, and the mated ones the next."""

    def __init__(self, gallery: Gallery, runner: Runner, *, is_clustered: bool) -> None:
        super().__init__()
        self.gallery, self._runner = gallery, runner
        self._sources = gallery.identities if is_clustered else None
        self.kinds = Kinds(gallery.columns, len(gallery))
        self._scorer = PairScorer(gallery)
        self._mated = self._scorer.pairs(mated_blocks(gallery.identities), mated=True)
        mated_kinds = self.kinds.of_pairs(self._mated.first, self._mated.second)
        mated_sizes = np.bincount(mated_kinds, minlength=len(self.kinds))
        #: The pairs in each stratum.
        self.sizes = np.column_stack([self.kinds.sizes() - mated_sizes, mated_sizes]).ravel()
        #: The stratum of each row of the table that the trials were read from.
        self.row_strata = np.flatnonzero(self.sizes)
        #: The pairs of the validation vectors, if there are any.
        self.held_out: AllPairs | None = None
        self._holds_unmated = False
        self._held: dict[bytes, RankedScores] = {}
        self._unmated: dict[bytes, tuple[CountedScores, Unmated]] = {}
        self._searches: dict[bytes, Searches] = {}
        self._checksums: dict[int, list[int]] = {}

    def replay(self, compute: Callable[[], Result]) -> Result:
        return super().replay(lambda: replayed(self.held_out, compute))

    def each_block(self) -> Iterator[Pairs]:
        """The mated pairs, and then the others block by block."""
        yield self._mated
        for block in unmated_blocks(self.gallery.identities):
            yield self._scorer.pairs([block], mated=False)

    def strata_of(self, pairs: Pairs) -> Array:
        identities = self.gallery.identities
        is_mated = identities[pairs.first] == identities[pairs.second]
        return np.asarray(2 * self.kinds.of_pairs(pairs.first, pairs.second) + is_mated)

    def prepare(self, ranker: Ranker, classes: Sequence[Array], walked: Sequence[bool]) -> None:
        """Mated pairs are always held, and the others if a metric reads every one."""
        _walks_positives, self._holds_unmated = walked
        if self._holds_unmated and self.gallery.pairs > MOST_HELD:
            raise needs_rows(self.gallery.pairs, Phrase("a metric that reads every score"))

    def ranked(self, ranker: Ranker, strata: Array) -> RankedScores:
        subset = self._subset(strata)
        is_unmated = len(strata) and strata[0] % 2 == 0
        if is_unmated and not self._holds_unmated:
            return UnmatedClass(*self._unmated_of(subset))
        key = np.sort(strata).tobytes()
        if key not in self._held:
            blocks = islice(self.each_block(), 1, None) if is_unmated else [self._mated]
            wanted = [x[subset.holds(x.first, x.second)] for x in blocks]
            self._held[key] = Pairs.joined(wanted).ranked(self._sources)
        return self._held[key]

    def searches(self, rows: Array) -> Searches:
        """Each vector as a probe, in the pairs that some rows of the table stand for."""
        subset = self._subset(self.row_strata[rows])
        key, vectors = subset.is_wanted.tobytes(), subset.vectors()
        if key not in self._searches:
            self._searches[key] = search(self.gallery, vectors, vectors, self._runner, subset)
        return self._searches[key]

    def worst_false_matches(self) -> tuple[FalseMatch, ...]:
        """The unmated pairs that score highest, which are often wrong labels."""
        if not self.sizes[::2].any():
            return ()
        _scores, known = self._unmated_of(self._subset(2 * np.flatnonzero(self.sizes[::2])))
        if known.drawn is None:  # This run is to be replayed.
            return ()
        least = known.weighted.values[-min(_LISTED, len(known.weighted))]
        high = known.drawn[known.drawn.scores >= least]
        worst = high[np.lexsort([high.second, high.first, -high.scores])[:_LISTED]]
        ids, names = self.gallery.ids, self.gallery.identity
        scores = orient(worst.scores, self.gallery.higher_means).tolist()
        return tuple(
            FalseMatch((ids[x], ids[y]), (names[x], names[y]), score)
            for x, y, score in zip(worst.first.tolist(), worst.second.tolist(), scores, strict=True)
        )

    def _subset(self, strata: Array) -> Subset:
        return Subset(self.kinds, np.isin(np.arange(len(self.kinds)), strata // 2))

    def _unmated_of(self, subset: Subset) -> tuple[CountedScores, Unmated]:
        sizes = self.sizes[::2]
        # With the kinds that have no unmated pair, so that the whole class needs no copying.
        size = int(sizes[subset.is_wanted].sum())
        if size == sizes.sum():
            subset = Subset(self.kinds, np.ones(len(sizes), dtype=bool))
        key = subset.is_wanted.tobytes()
        if key not in self._unmated:
            share = size / sizes.sum()
            sample = self._sample(subset, max(int(SAMPLE * share), FEWEST))
            known = Unmated(subset, size, max(int(LAYER * share), FEWEST), sample)
            scores = self._counted_class(known, size, sample.values[:])
            self._unmated[key] = scores, known
            # Low caps need the highest scores, and asking for them brings on the first pass.
            scores.take(size - 1 - np.linspace(0, min(known.layer_size, size - 1), 999, dtype=int))
        return self._unmated[key]

    def _sample(self, subset: Subset, about: int) -> RankedScores:
        pairs = self._scorer.unmated_sample(subset.vectors(), about)
        pairs = pairs[subset.holds(pairs.first, pairs.second)]
        return pairs.ranked(self._sources) if len(pairs) else self._sample(subset, 4 * about)

    def _count(self, asked: Mapping[int, tuple[Unmated, Query]]) -> Answers:
        requests = {
            key: PairQuery(known.subset, query, known.layers())
            for key, (known, query) in asked.items()
        }
        shared, every = (self._scorer, requests), list(unmated_blocks(self.gallery.identities))
        answers: Answers = {}
        drawn = {}
        with threadpool_limits(1, "blas"):
            for at, found in each_result(self._runner, count, shared, every, _("Scoring")):
                if self._checksums.setdefault(at, found.checksums) != found.checksums:
                    raise InputError(
                        "scores_changed",
                        "Two passes over {name} gave different cosines, as they can when the "
                        "workers have different processors. Save the vectors as float64, whose "
                        "cosines are exact on any machine.",
                        name=self.gallery.name,
                    )
                add_answers(answers, found.answers)
                drawn[at] = found.drawn
        for key, (known, _query) in asked.items():
            if known.drawn is None:
                draws = [draw for at in sorted(drawn) for draw in drawn[at].get(key, ())]
                known.keep(draws, self._sources)
        return answers
