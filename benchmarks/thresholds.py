"""How often a threshold breaks its cap on new data, by simulation."""

import numpy as np
from scipy.stats import norm

import lowfar
from lowfar.decisions.rules import apply_rule
from lowfar.decisions.threshold import Cap

RUNS = 1000


def independent(random):
    return random.normal(size=3000), None


def one_way(random, sizes, explained=0.64):
    sources = np.repeat(np.arange(len(sizes)), sizes)
    effects = random.normal(size=len(sizes))
    noise = random.normal(size=len(sources))
    return explained**0.5 * effects[sources] + (1 - explained) ** 0.5 * noise, sources


def two_way(random, speakers=700, trials=14_000):
    first = random.integers(speakers, size=trials)
    second = (first + random.integers(1, speakers, size=trials)) % speakers
    effects = random.normal(size=speakers)
    return (effects[first] + effects[second] + random.normal(size=trials)) / 3**0.5, (first, second)


# In every design a new negative is standard normal, so a threshold's true FPR is known.
DESIGNS = {
    "3,000 independent negatives": independent,
    "300 sources of 20": lambda random: one_way(random, np.full(300, 20)),
    "1,000 sources of 1 to 40": lambda random: one_way(random, random.integers(1, 41, size=1000)),
    "600 sources of 5, nearly alike": lambda random: one_way(random, np.full(600, 5), 0.99),
    "14,000 pairs of 700 speakers": two_way,
}


def broken_shares(design, cap=0.01, runs=RUNS):
    """Certified; certified as if trials were independent; empirical."""
    random, broken = np.random.default_rng(0), np.zeros(3)
    for _ in range(runs):
        values, clusters = design(random)
        plain = lowfar.Scores(negatives=values)
        clustered = lowfar.Scores.from_labels(np.zeros(len(values), int), values, clusters=clusters)
        rules = (clustered, "certified"), (plain, "certified"), (plain, "empirical")
        cuts = [apply_rule(s, rule, Cap("fpr", cap), 0.95, 0).value for s, rule in rules]
        broken += norm.sf(cuts) > cap
    return broken / runs


def main():
    print("| Negatives | `certified` | The same, ignoring sources | `empirical` |")
    print("| --- | --- | --- | --- |")
    for name, design in DESIGNS.items():
        print(f"| {name} |", " | ".join(f"{share:.1%}" for share in broken_shares(design)), "|")


if __name__ == "__main__":
    main()
