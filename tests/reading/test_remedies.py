"""Each option that a refusal offers with a value is run, and has to lead to a result."""

import numpy as np
import polars as pl
import pytest

from lowfar.options.inputs import InputOptions
from tests.refusal import refused

N = 60
AT = np.arange(N)
Y = AT % 2
S = (np.random.default_rng(0).normal(size=N) + 2 * Y).round(4)
SAID = (S > 1).astype(int)
P = 1 / (1 + np.exp(1 - S))
NOISE = np.random.default_rng(1).random(N).round(3)
PATHS = [f"{['cover', 'stego'][y]}/{i}.png" for i, y in enumerate(Y)]
NAMES = [f"n{i}" for i in AT]
GRID = {"label": [0, 0, 0, 1, 1, 1], "score": [0.5, 1.5, 2.5] * 2}
#: Remedies that are given together, and not as alternatives.
TOGETHER = {
    "paths_contradict_label": 1,
    "two_outputs": 0,
    "counts_by_class": 0,
    "many_positive_labels": 0,
    "three_classes": 1,
}


def csv(header=True, **columns):
    return pl.DataFrame(columns).write_csv(include_header=header)


CASES = [
    ("several_labels", csv(label=SAID, truth=Y, score=S), {}),
    ("several_labels", csv(False, a=NOISE > 0.5, b=Y, score=S), {}),
    ("several_scores", csv(label=Y, ws=S, spa=NOISE), {}),
    ("several_scores", csv(False, label=Y, a=1 - P, b=P), {}),
    ("decisions_or_scores", csv(label=Y, pred=SAID, x=NOISE), {}),
    ("decisions_or_scores", csv(label=Y, erkannt=SAID, Dauer=NOISE), {}),
    ("confidence_as_score", csv(label=Y, pred=SAID, prob=np.maximum(P, 1 - P)), {}),
    ("confidence_alone", csv(label=Y, Ausgabe=SAID, score=np.maximum(P, 1 - P)), {}),
    ("labels_or_verdicts", csv(label=SAID, score=S, erwartet=np.where(Y, "ja", "nein")), {}),
    ("labels_or_verdicts", csv(标签=SAID, 得分=S, 期望=Y), {}),
    ("label_follows_score", csv(False, id=NAMES, said=SAID, score=S), {}),
    ("paths_contradict_label", csv(file=PATHS, label=SAID, score=S), {}),
    ("paths_contradict_label", csv(False, file=PATHS, label=SAID, score=S), {}),
    ("only_a_verdict", csv(alarm=Y, score=S), {}),
    ("labels_in_names", csv(file=PATHS, score=S), {}),
    ("unknown_labels", csv(label=np.where(Y, "fake", "real"), score=S), {}),
    ("many_positive_labels", csv(label=np.resize(["cover", "HUGO", "UERD"], N), score=S), {}),
    ("three_classes", csv(label=np.resize(["target", "nontarget", "spoof"], N), score=S), {}),
    ("unlike_decisions", csv(label=Y, pred=1 - 2 * SAID), {}),
    ("two_outputs", csv(cover=1 - P, stego=P), {}),
    ("counts_by_class", csv(bin=[1, 2, 3, 4], cover=[9, 5, 2, 0], stego=[0, 3, 6, 8]), {}),
    ("counts_or_trials", csv(**GRID, Anzahl=[50, 9, 2, 3, 8, 40]), {}),
    ("counts_or_trials", csv(label=[0, 0, 1, 1], pred=[0, 1, 0, 1], n=[90, 10, 5, 45]), {}),
    ("unknown_split", csv(label=Y, score=S, split=np.where(AT < 30, "a", "b")), {}),
    ("numbered_splits", csv(label=Y, score=S, split=AT // 20), {}),
    ("only_training_rows", csv(label=Y, score=S, split=["train"] * N), {}),
    ("no_trial_left", csv(label=Y, score=S, room=np.where(AT < 30, "a", "b")), {"where": "room=c"}),
    ("missing_score", csv(label=Y, score=np.where(AT == 3, np.nan, S)), {}),
    ("unscored_trials", csv(id=NAMES[1:], score=S[1:]), {"key": csv(id=NAMES, label=Y)}),
    ("no_ids", csv(score=S), {"key": csv(id=NAMES, label=Y)}),
    ("ids_disagree", csv(id=AT, x=NAMES[::-1], score=S), {"key": csv(id=AT, x=NAMES, label=Y)}),
]


@pytest.mark.parametrize(("code", "content", "options"), CASES, ids=[case[0] for case in CASES])
def test_remedies_work(read, code, content, options):
    with refused(code) as found:
        read(content, **options)
    keywords = [
        (flag[2:].replace("-", "_"), value) for flag, value in found.value.remedies if value
    ]
    alone = TOGETHER.get(code, len(keywords))
    remedies = [dict([pair]) for pair in keywords[:alone] if pair[0] in InputOptions.declared()]
    remedies += filter(None, [dict(keywords[alone:])])
    assert remedies
    for remedy in remedies:
        if remedy.get("label") == "erwartet":
            remedy["positive"] = "ja"
        assert read(content, **options | remedy).is_positive.any()
