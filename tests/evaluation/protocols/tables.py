"""Small tables of trials, and the figures that lowfar finds in them."""

import numpy as np
import polars as pl

import lowfar


def trials(seed, **means):
    """Tied scores for each label, about its mean. Spoofs are of two attacks, the second better."""
    random = np.random.default_rng(seed)
    labels = np.repeat(list(means), [60 + 20 * at for at in range(len(means))])
    attacks = np.where(labels == "spoof", random.choice(["A1", "A2"], len(labels)), "-")
    scores = random.normal([means[label] for label in labels]) + 2 * (attacks == "A2")
    return pl.DataFrame({"label": labels, "attack": attacks, "score": scores.round(1)})


def scores_of(table, *labels, **conditions):
    return table.filter(pl.col("label").is_in(labels), **conditions)["score"].to_list()


def results(*tables, **options):
    return lowfar.evaluate(*tables, **options).to_dict()["results"]


def pooled(*tables, **options):
    found = results(*tables, **options)
    return {result["metric"]: result["value"] for result in found if not result["group"]}


def by_group(*tables, metric, by, **options):
    found = results(*tables, metrics=metric, by=by, **options)
    return {result["group"][by]: result["value"] for result in found if result["group"]}


def note_codes(*tables, **options):
    return {note["code"] for note in lowfar.evaluate(*tables, **options).to_dict()["notes"]}
