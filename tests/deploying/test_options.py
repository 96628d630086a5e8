"""Each option of threshold, calibrate and apply changes the result, or is absent or refused."""

import numpy as np
import polars as pl
import pytest

import lowfar
from lowfar.options.deploying import ApplyOptions, CalibrateOptions, ThresholdOptions
from lowfar.options.gallery import GalleryOptions
from lowfar.options.inputs import InputOptions
from tests.refusal import refused

RANDOM = np.random.default_rng(0)
LABELS = np.arange(3000) % 3 == 0
TABLE = pl.DataFrame(
    {
        "label": LABELS,
        "score": RANDOM.normal(2 * LABELS),
        "speaker": np.arange(3000) // 5,
        "quality": RANDOM.choice([75, 95], 3000),
    }
)
FITTED, SAVED = lowfar.calibrate(TABLE), lowfar.threshold(TABLE)
BUDGET = {"max_reviews": 50, "volume": 1000, "prevalence": "1%"}
#: For each call: an option, its value, and the other options that it needs.
CHANGES = {
    "threshold": {
        "by": ("quality", {}),
        "value": (1, {}),
        "max_fpr": ("5%", {}),
        "max_fnr": ("5%", {}),
        "rule": ("eer", {}),
        "confidence": ("80%", {}),
        "seed": (1, {}),
        "calibration": (FITTED, {}),
        "max_reviews": (80, BUDGET),
        "volume": (500, BUDGET),
        "prevalence": ("3%", BUDGET),
    },
    "calibrate": {"prior": (0.1, {})},
    "apply": {
        "top": (3, {}),
        "sample": (3, {}),
        "audit": (3, {}),
        "seed": (1, {"sample": 3}),
        "all": (True, {}),
        "by": ("quality", {}),
        "prevalence": ("1%", {}),
        "require": ("no-drift", {"prevalence": "1%"}),
    },
}
#: These are tested with the reader, or with the feature that they belong to.
ELSEWHERE = {*InputOptions.declared(), *GalleryOptions.declared(), "lang", "preset", "claims"}


def result(call, options):
    if call == "apply":
        found = lowfar.apply(SAVED, TABLE.drop("label"), **options)
        return found.to_dict(), found.to_polars().rows(), found.requirements_met
    return getattr(lowfar, call)(TABLE, **options).to_dict()


@pytest.mark.parametrize(("call", "name"), [(x, name) for x in CHANGES for name in CHANGES[x]])
def test_an_option_has_an_effect(call, name):
    value, others = CHANGES[call][name]
    assert result(call, others | {name: value}) != result(call, others)


def test_no_option_is_left_out():
    assert ThresholdOptions.declared().keys() - ELSEWHERE == CHANGES["threshold"].keys()
    assert CalibrateOptions.declared().keys() - ELSEWHERE == CHANGES["calibrate"].keys()
    assert ApplyOptions.declared().keys() - ELSEWHERE == {*CHANGES["apply"], "calibration"}


@pytest.mark.parametrize(
    ("call", "options", "code"),
    [
        ("threshold", {"value": 2, "rule": "eer"}, "conflicting_options"),
        ("threshold", {"value": 2, "by": "quality"}, "conflicting_options"),
        ("threshold", {"rule": "empirical", "confidence": "99%"}, "conflicting_options"),
        ("threshold", {"prevalence": "1%"}, "option_without_effect"),
        ("threshold", {"prediction": "score"}, "unknown_option"),
        ("threshold", {"value": "high"}, "bad_threshold"),
        ("threshold", {"score": ["score", "quality"]}, "threshold_of_several_systems"),
        ("calibrate", {"block": 10}, "unknown_option"),
        ("apply", {"all": True, "audit": 5}, "conflicting_options"),
        ("apply", {"top": 5, "sample": 5}, "conflicting_options"),
        ("apply", {"sample": 0}, "bad_whole_number"),
        ("apply", {"seed": 1}, "option_without_effect"),
        ("apply", {"calibration": FITTED}, "threshold_on_raw_scores"),
        ("apply", {"label": "quality"}, "unknown_option"),
    ],
)
def test_an_option_that_could_have_no_effect_is_refused(call, options, code):
    with refused(code):
        result(call, options)
