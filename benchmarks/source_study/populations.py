"""Populations of sources whose true error rates are known without lowfar."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product

import numpy as np
from scipy import interpolate, special, stats

NEGATIVES = 12_000
#: By how many standard deviations the positives score higher: an EER of 5% if all is normal.
SEPARATION = 3.3
_LEVELS = (np.arange(20_000) + 0.5) / 20_000
#: A source's effect at each of many equally likely levels.
EFFECTS = {
    "normal": stats.norm.ppf(_LEVELS),
    "logistic": stats.logistic.ppf(_LEVELS),
    "skewed": stats.gamma.ppf(_LEVELS, 4),
    "t5": stats.t.ppf(_LEVELS, 5),
    "t3": stats.t.ppf(_LEVELS, 3),
    "rare bad source": stats.norm.ppf(_LEVELS) / 2 + 3 * (np.arange(20_000) % 50 == 0),
    "laplace": stats.laplace.ppf(_LEVELS),
    "lognormal": stats.lognorm.ppf(_LEVELS, 0.3),
    "t7": stats.t.ppf(_LEVELS, 7),
    "two kinds": stats.norm.ppf(_LEVELS) + 3 * (np.arange(20_000) % 7 == 0),
}
EFFECTS = {name: (values - values.mean()) / values.std() for name, values in EFFECTS.items()}


@dataclass(frozen=True)
class Sample:
    is_positive: np.ndarray
    #: One array for each system.
    scores: list
    sources: tuple
    weights: np.ndarray | None = None


class Population:
    """It has ``roc``: rising thresholds, with the true FPR and TPR at each."""

    def fpr_at(self, threshold):
        return float(np.interp(threshold, *self.roc[:2]))

    @cached_property
    def threshold(self):
        """One that is fixed in advance, for the rates: where the true FPR is 1%."""
        cuts, fpr, _ = self.roc
        return float(cuts[np.argmax(fpr <= 0.01)])

    @cached_property
    def truths(self):
        return metrics_of(*self.roc, self.threshold)


def metrics_of(cuts, fpr, tpr, threshold):
    """The studied metrics of ROCs that lie along the last axis, in order of rising threshold."""
    at, fnr = np.searchsorted(cuts, threshold), 1 - tpr
    return {
        "tpr@1%": np.where(fpr <= 0.01, tpr, 0).max(axis=-1),
        "tpr@0.1%": np.where(fpr <= 0.001, tpr, 0).max(axis=-1),
        "eer": np.maximum(fpr, fnr).min(axis=-1),
        "min_dcf@0.01": np.minimum((fnr + 99 * fpr).min(axis=-1), 1),
        "fpr": fpr[..., at],
        "tpr": tpr[..., at],
    }


@cache
def _flagged(effects, explained):
    """The share of negatives above a threshold, averaged over the sources' effects."""
    cuts = np.linspace(-12, 14, 131)
    beyond = (explained**0.5 * EFFECTS[effects] - cuts[:, None]) / (1 - explained) ** 0.5
    logs = interpolate.CubicSpline(cuts, np.log(special.ndtr(beyond).mean(axis=1) + 1e-300))
    return lambda at: np.exp(logs(at))


@dataclass(frozen=True)
class Simulated(Population):
    sources: int
    #: The share of a score's variance that is due to its sources.
    explained: float
    #: One-sided trials, where a source's effect on positives is its "own", or it "shifts" both
    #: classes, or is "hard" for both; or "pairs" of sources, or sources "crossed" with 4 devices.
    layout: str = "own"
    is_unequal: bool = False
    effects: str = "normal"
    is_weighted: bool = False
    #: For a second system: how much further apart its classes are.
    advantage: float = 0.0
    #: There are a sixth as many positives.
    negatives: int = NEGATIVES

    def __str__(self):
        traits = [self.effects, str(self.sources), self.layout, f"{self.explained:.0%}"]
        flags = {"unequal": self.is_unequal, "weighted": self.is_weighted}
        traits += [name for name, is_set in flags.items() if is_set]
        if self.negatives != NEGATIVES:
            traits.append(f"of {self.negatives}")
        return " ".join([*traits, f"+{self.advantage}"] if self.advantage else traits)

    def draw(self, rng, systems=1):
        is_positive = np.arange(self.negatives + self.negatives // 6) >= self.negatives
        sizes = rng.lognormal(0, 0.7 if self.is_unequal else 0, self.sources)
        first, second = rng.choice(self.sources, (2, len(is_positive)), p=sizes / sizes.sum())
        sources = (first,)
        if self.layout == "pairs":
            second = np.where(second == first, (first + 1) % self.sources, second)
            sources = first, np.where(is_positive, first, second)
        elif self.layout == "crossed":
            sources = first, self.sources + rng.integers(4, size=len(first))
        scores = [self._scores(rng, is_positive, sources)]
        if systems == 2 and self.effects != "normal":
            # A mixture has another shape, so both systems are one, to stay equal.
            own = (self._scores(rng, is_positive, sources) for _ in range(2))
            scores = [0.9**0.5 * scores[0] + 0.1**0.5 * each for each in own]
        elif systems == 2:
            # Normal effects stay normal in a mixture, and the two systems correlate by 0.9.
            other = 0.9 * scores[0] + 0.19**0.5 * self._scores(rng, is_positive, sources)
            scores.append(other + self.advantage * is_positive)
        weights = rng.lognormal(0, 0.7, len(first)) if self.is_weighted else None
        return Sample(is_positive, [x + SEPARATION * is_positive for x in scores], sources, weights)

    def _scores(self, rng, is_positive, sources):
        of_negatives, own = rng.choice(EFFECTS[self.effects], (2, self.sources + 4))
        of_positives = {"shifts": of_negatives, "hard": -of_negatives}.get(self.layout, -own)
        effect = np.where(is_positive, of_positives[sources[0]], of_negatives[sources[0]])
        if self.layout == "pairs":
            # A third of what the sources explain is particular to the pair.
            pair = rng.normal(size=(self.sources, self.sources))[tuple(np.sort(sources, axis=0))]
            effect = np.where(
                is_positive, effect, (effect + of_negatives[sources[1]] + pair) / 3**0.5
            )
        elif self.layout == "crossed":
            effect = 0.8**0.5 * effect + 0.2**0.5 * of_negatives[sources[1]]
        noise = rng.normal(size=len(effect))
        return self.explained**0.5 * effect + (1 - self.explained) ** 0.5 * noise

    @cached_property
    def roc(self):
        cuts = np.linspace(-6, 14, 20_001)
        if self.effects == "normal":
            return cuts, special.ndtr(-cuts), special.ndtr(SEPARATION - cuts)
        assert self.layout == "own"
        fpr = _flagged(self.effects, self.explained)
        return cuts, fpr(cuts), 1 - fpr(SEPARATION - cuts)

    @cached_property
    def true_differences(self):
        cuts, fpr, _ = self.roc
        other = metrics_of(
            cuts, fpr, special.ndtr(SEPARATION + self.advantage - cuts), self.threshold
        )
        return {name: self.truths[name] - other[name] for name in other}


@dataclass(frozen=True)
class LargerIsHarder(Simulated):
    """A source's size is lognormal, and rises in step with its effect on negatives."""

    def __str__(self):
        return f"larger is harder {self.sources} {self.explained:.0%}"

    def draw(self, rng, _systems=1):
        of_negatives, of_positives = rng.normal(size=(2, self.sources))
        sizes = np.ceil(self.negatives / self.sources * np.exp(0.7 * of_negatives - 0.7**2 / 2))
        negatives = np.arange(self.sources).repeat(sizes.astype(int))
        positives = np.arange(self.negatives // 6) % self.sources
        # Weighted by size, the effects have a mean of 0.7.
        effect = np.append(of_negatives[negatives] - 0.7, of_positives[positives])
        noise, is_positive = rng.normal(size=len(effect)), np.arange(len(effect)) >= len(negatives)
        scores = self.explained**0.5 * effect + (1 - self.explained) ** 0.5 * noise
        sources = np.append(negatives, positives)
        return Sample(is_positive, [scores + SEPARATION * is_positive], (sources,))


@dataclass(frozen=True, eq=False)
class Resampled(Population):
    """A real set as a population, from which as many sources are drawn with replacement."""

    name: str
    whole: Sample

    def __str__(self):
        return self.name

    @cached_property
    def _rows(self):
        (codes,) = self.whole.sources
        return [np.flatnonzero(codes == code) for code in np.unique(codes)]

    @property
    def sources(self):
        return len(self._rows)

    def draw(self, rng, systems=1):
        drawn = [self._rows[at] for at in rng.integers(self.sources, size=self.sources)]
        rows, codes = np.concatenate(drawn), np.arange(len(drawn)).repeat(list(map(len, drawn)))
        scores = [values[rows] for values in self.whole.scores[:systems]]
        return Sample(self.whole.is_positive[rows], scores, (codes,))

    def _roc_of(self, values):
        cuts = np.append(np.unique(values), np.inf)
        classes = values[~self.whole.is_positive], values[self.whole.is_positive]
        return cuts, *(1 - np.sort(x).searchsorted(cuts) / len(x) for x in classes)

    @cached_property
    def roc(self):
        return self._roc_of(self.whole.scores[0])

    def fpr_at(self, threshold):
        return float(self.roc[1][self.roc[0].searchsorted(threshold)])

    @cached_property
    def true_differences(self):
        other = metrics_of(*self._roc_of(self.whole.scores[1]), self.threshold)
        return {name: self.truths[name] - other[name] for name in other}


def simulated():
    """The cells of each family of populations."""
    layouts = [
        Simulated(0, 0.1),
        Simulated(0, 0.3, "shifts"),
        Simulated(0, 0.3, "hard", is_unequal=True),
        Simulated(0, 0.6),
        Simulated(0, 0.3, "pairs"),
        Simulated(0, 0.3, "pairs", is_unequal=True),
    ]
    families = {"normal": [replace(x, sources=n) for n, x in product((15, 40, 100, 300), layouts)]}
    for effects in ("logistic", "skewed", "t5", "t3", "rare bad source"):
        counts = (15, 40, 100, 300) if effects == "t5" else (40, 100)
        families[effects] = [Simulated(n, 0.3, effects=effects) for n in counts]
    families["30 sources"] = [Simulated(30, 0.3), Simulated(30, 0.3, "pairs")]
    families["weighted"] = [Simulated(40, 0.3, is_weighted=True)]
    families["sources explain 95%"] = [Simulated(n, 0.95) for n in (40, 300)]
    families["2 to 4 sources"] = [Simulated(n, 0.1) for n in (2, 4)]
    families["crossed with 4 devices"] = [Simulated(40, 0.3, "crossed")]
    families["larger is harder"] = [LargerIsHarder(n, 0.2) for n in (40, 100)]
    # No constant of the method was chosen on these.
    families["untuned normal"] = [
        Simulated(35, 0.25, "shifts", is_unequal=True, negatives=6000),
        Simulated(50, 0.2, negatives=1800),
        Simulated(60, 0.45, "pairs", negatives=30_000),
        Simulated(70, 0.5, "hard", negatives=3000),
        Simulated(150, 0.7, is_unequal=True),
    ]
    families["untuned shapes"] = [
        Simulated(n, 0.25, effects=effects)
        for effects, n in product(("laplace", "lognormal", "t7", "two kinds"), (50, 200))
    ]
    return families


def real(folder):
    """ASVspoof 2019's attacks on two countermeasures, and steganalysis of photographs."""
    import polars as pl

    def read(name):
        return pl.read_csv(folder / "asvspoof19" / name, separator=" ", has_header=False)

    key = read("cm_eval_key.txt").sort(pl.nth(1))
    speakers, attacks = key[:, 0].rank("dense").to_numpy(), key[:, 3].to_numpy()
    systems = [read(f"{name}.txt").sort(pl.nth(0))[:, 3].to_numpy() for name in ("mul", "add")]
    spoofing = []
    for attack in np.unique(attacks[attacks != "-"]):
        rows = np.isin(attacks, ["-", attack])
        whole = Sample(attacks[rows] == "-", [x[rows] for x in systems], (speakers[rows],))
        spoofing.append(Resampled(f"ASVspoof {attack}", whole))

    images = pl.read_csv(folder / "stego/scores.csv").filter(carrier="image")
    photographs = []
    for detectors, algorithm, rate in [
        (("ws", "spa"), "LSBR", 0.1),
        (("ws", "spa"), "LSBR", 0.4),
        (("spa", "ws"), "LSBR", 0.2),
        (("spam_lr", "ws"), "LSBR", 0.4),
        (("spam_lr", "ws"), "LSBM", 0.4),
        (("spam_lr", "ws"), "HILL", 0.4),
    ]:
        is_stego = (pl.col("algorithm") == algorithm) & (pl.col("rate_bpp") == rate)
        rows = images.filter((pl.col("label") == "cover") | is_stego).drop_nulls(detectors)
        whole = Sample(
            (rows["label"] == "stego").to_numpy(),
            [rows[name].to_numpy() for name in detectors],
            (rows["source"].rank("dense").to_numpy(),),
        )
        photographs.append(Resampled(f"photographs {detectors[0]} {algorithm} {rate}", whole))
    return {"ASVspoof": spoofing, "photographs": photographs}
