import pickle

import pytest

from lowfar.core.errors import InputError, Place
from lowfar.core.rates import parse_amount, parse_rate, parse_whole_number
from lowfar.wording.language import Flag, Phrase, _, language
from lowfar.wording.reader import local_language
from tests.refusal import refused


def test_only_the_counted_words_change():
    template = "{count:# row|# rows} of {name} {count:was|were} left out."
    assert _(template, count=1, name="1 rows") == "1 row of 1 rows was left out."
    assert _(template, count=2100, name="{x}|#") == "2,100 rows of {x}|# were left out."


def test_terms_follow_the_field_and_names_do_not():
    with language("en", "verification"):
        found = _("{@False alarms} in {name}: {n:# {@miss}|# {@misses}}", name="FPR", n=1)
    assert found == "False accepts in FPR: 1 false reject"


def test_an_error_names_flags_or_keywords():
    error = InputError(
        "example",
        "At {place}, give {--max-fpr:1%} or {--score:{column}}, or {more}.",
        place=Place("a.csv", 1200),
        column="my score",
        more=Phrase("else {option}", option=Flag("--by-position", True)),
    )
    error = pickle.loads(pickle.dumps(error))
    assert format(error) == (
        "At a.csv, line 1,200, give --max-fpr 1% or --score 'my score', or else --by-position."
    )
    assert str(error).endswith("max_fpr='1%' or score='my score', or else by_position=True.")
    assert error.place == Place("a.csv", 1200)
    assert error.remedies == [
        ("--max-fpr", "1%"),
        ("--score", "my score"),
        ("--by-position", "True"),
    ]


def test_latin_is_set_off_from_chinese():
    with language("zh"):
        assert _("就{metric}而言，{name} 领先", metric="AUC", name="甲") == "就 AUC 而言，甲领先"
        assert _("按 {columns} 分组", columns=["算法", "rate"]) == "按算法、rate 分组"


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"LANG": "zh_CN.UTF-8"}, "zh"),
        ({"LANG": "zh_CN", "LC_ALL": "C"}, "en"),
        ({"LANG": "fr"}, "en"),
    ],
)
def test_the_default_language_follows_the_locale(monkeypatch, variables, expected):
    for name in ("LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.setenv(name, variables.get(name, ""))
    assert local_language() == expected


@pytest.mark.parametrize("text", ["0.0007", "7e-4", "0.07%", "0.7‰", "０．０７％", " 0.07 % "])
def test_rates(text):
    assert parse_rate(text, "it") == 0.0007


@pytest.mark.parametrize(
    "text", ["1000000", "1,000,000", "1e6", "1M", "100万", "１００万", "0.01亿"]
)
def test_amounts(text):
    assert parse_amount(text, "it") == parse_whole_number(text, "it") == 1_000_000


@pytest.mark.parametrize("text", ["0,5", "0,500", "10²", "1m", "万", "", "inf", "-1"])
def test_what_is_no_amount(text):
    with refused("bad_amount"):
        parse_amount(text, "it")
