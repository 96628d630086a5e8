"""The report in a real browser."""

import hashlib
import re
import shlex

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import lowfar
from lowfar.cli.main import main

EVERY_STOP = """slider => Array.from({length: Number(slider.max) + 1}, (_, at) => {
    slider.value = at;
    slider.dispatchEvent(new Event("input"));
    const cells = slider.closest(".explorer").querySelectorAll("[data-stop]");
    return Object.fromEntries([...cells].map(cell => [cell.dataset.stop, cell.textContent]));
})"""
SCORE = pl.col("score")
AWKWARD = {
    "plain": (SCORE, {}),
    "reversed": (-SCORE, {"higher_means": "negative"}),
    "tied": (SCORE.round(0), {}),
    "constant": (pl.lit(0.5), {}),
    "infinite": (pl.when(SCORE.abs() > 1.5).then(SCORE * np.inf).otherwise(SCORE), {}),
    "only infinite": (SCORE * np.inf, {}),
    "vast": (SCORE * 2e307, {}),
    "huge integers": ((SCORE * 50).cast(pl.Int64) + 2**62, {}),
    "float32": (SCORE.cast(pl.Float32), {}),
}


def number(text):
    return float(text.replace(",", "").removesuffix("%"))


@pytest.mark.parametrize("case", AWKWARD)
def test_every_stop_of_the_slider_has_the_librarys_counts(open_report, table, case):
    scores, options = AWKWARD[case]
    frame = table().with_columns(score=scores)
    page = open_report(lowfar.evaluate(frame, by="none", **options))
    library = lowfar.Scores.from_labels(frame["label"], frame["score"], **options)
    stops = page.locator("[name=stop]").evaluate(EVERY_STOP)
    for stop in stops:
        counts = library.at(stop["threshold"])
        assert [number(stop[name]) for name in vars(counts)] == list(vars(counts).values())
    flagged = [number(stop["tp"]) + number(stop["fp"]) for stop in stops]
    assert flagged == sorted(set(flagged))
    assert (flagged[0], flagged[-1]) == (0, len(frame))


def test_the_daily_cost_follows_the_fields_and_the_slider(open_report, table):
    frame = table()
    page = open_report(lowfar.evaluate(frame, by="none"))
    page.locator("[name=stop]").press("ArrowRight")
    page.fill("[name=prevalence]", "20")
    page.fill("[name=volume]", "5000000")
    cut = page.inner_text("[data-stop=threshold]")
    expected = lowfar.evaluate(frame, threshold=cut, prevalence=0.2, volume=5e6).to_dict()
    point = expected["operating_points"][0]
    for cell, key in {"fp": "false_alarms", "fn": "misses", "reviews": "reviews"}.items():
        assert number(page.inner_text(f"[data-day={cell}]")) == round(point[f"{key}_per_day"])
    shown = number(page.inner_text("[data-day=precision]")) / 100
    assert shown == pytest.approx(point["deployed_precision"], abs=1e-3)
    assert page.is_visible("text=picked here")
    page.click("text=Back to the deployed threshold")
    assert not page.is_visible("text=picked here")
    page.fill("[name=prevalence]", "101")
    assert page.inner_text("[data-day=fp]") == "–"


def test_example_values_are_marked_and_never_findings(open_report, table):
    page = open_report(lowfar.evaluate(table(), by="none"))
    assert "a day" not in page.inner_text("#finding")
    page.fill("[name=prevalence]", "2")
    assert page.is_visible("text=are not findings")
    page.fill("[name=volume]", "50")
    assert not page.is_visible("text=are not findings")


@pytest.mark.parametrize(
    ("options", "badge", "words"),
    [
        ({"max_fpr": 0.5}, "Not proven", "has not been tested on new data"),
        ({"max_fpr": 0.5, "threshold": 2}, "Pass", "50% cap on false alarms holds"),
        ({"max_fnr": 0.01, "threshold": 2}, "Fail", "1% cap on misses is broken"),
        ({"max_fpr": 0.001, "threshold": 9}, "Not proven", "although the measured rate is 0%"),
        ({"threshold": 2}, "No cap set", "at an FPR of"),
    ],
)
def test_the_verdict(open_report, table, options, badge, words):
    page = open_report(lowfar.evaluate(table(), by="none", **options))
    assert page.inner_text(".badge") == badge
    assert words in page.inner_text("h1")


def test_the_first_screen_of_real_data(open_report, shared):
    found = lowfar.evaluate(
        shared / "data/stego/scores.csv",
        score="spam_lr",
        where="carrier=image",
        prevalence="0.1%",
        volume=10**6,
    )
    page = open_report(found)
    assert page.locator(".tiles dt + dd").all_inner_texts() == [
        "17.1%",
        "5.56%",
        "55,573",
        "1 in 326",
    ]
    text = page.inner_text("#finding")
    assert "the best threshold detects 5.73%" in text
    assert "of 127, storm has 75" in text


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_nothing_overflows_a_phone_or_its_picture(open_report, table, lang):
    page = open_report(lowfar.evaluate(table(), prevalence=0.001, volume=1e6), lang=lang)
    page.set_viewport_size({"width": 360, "height": 700})
    page.click("summary")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    clipped = page.locator("svg text").evaluate_all("""texts => texts.filter(text => {
        const [inner, outer] = [text, text.closest("svg")].map(one => one.getBoundingClientRect());
        return inner.left < outer.left - 1 || inner.right > outer.right + 1;
    }).map(text => text.textContent)""")
    assert clipped == []


def test_names_stay_text_and_tabs_choose_the_system(open_report, hostile, hostile_names):
    page = open_report(hostile)
    assert page.locator("img").count() == 0
    assert page.locator("#finding .whose b").all_text_contents() == hostile_names[:2]
    assert hostile_names[1] in page.locator("svg text").all_text_contents()
    page.locator(".tabs button").last.click()
    assert page.locator("#finding .whose b:visible").all_inner_texts() == [hostile_names[1]]
    page.emulate_media(media="print")
    assert page.locator("#finding .whose:visible").count() == 2


@pytest.mark.parametrize(
    ("change", "options", "sections"),
    [
        (lambda f: f, {}, ["decision", "curves", "conditions"]),
        (
            lambda f: f.with_columns(w=SCORE.abs()),
            {"weight": "w", "by": "none"},
            ["decision", "curves"],
        ),
        (lambda f: f.select("label", d=SCORE > 1), {"prediction": "d"}, ["decision", "curves"]),
        (
            lambda f: f.filter(label="cover"),
            {"threshold": 1, "prevalence": 0.1, "volume": 9, "by": "none"},
            ["decision", "curves"],
        ),
        (
            lambda f: f.filter(label="stego"),
            {"threshold": 1, "max_fpr": 0.1, "by": "none"},
            ["decision", "curves"],
        ),
        (
            lambda f: f.unique("label"),
            {"by": "none", "higher_means": "positive"},
            ["decision", "curves"],
        ),
    ],
    ids=["groups", "weights", "hard decisions", "negatives only", "positives only", "two trials"],
)
def test_sections_with_nothing_to_say_are_left_out(open_report, table, change, options, sections):
    page = open_report(lowfar.evaluate(change(table()), **options))
    found = page.locator("section").evaluate_all("all => all.map(one => one.id)")
    assert found == ["finding", *sections, "method"]
    assert not re.search(r"\b(nan|NaN|None|null)\b", page.inner_text("body"))


def test_ten_million_trials_make_a_small_page(tmp_path):
    random = np.random.default_rng(0)
    labels = random.random(10**7) < 0.01
    frame = pl.DataFrame({"label": labels, "score": random.normal(size=10**7) + 3 * labels})
    lowfar.evaluate(frame).save(tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 250_000


def test_eight_systems_and_many_groups_fit_in_two_megabytes(table, tmp_path):
    size = 20_000
    frame = table(size).with_columns(
        *((SCORE + SCORE.shuffle(at) * at / 8).alias(f"s{at}") for at in range(8)),
        group=pl.int_range(size) % 150,
    )
    found = lowfar.evaluate(frame, score=[f"s{at}" for at in range(8)], by="group", metrics="auc")
    found.save(tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 2 * 10**6
    assert "of 150 groups" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_command_in_the_report_writes_it_again(open_report, table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "it's $(a) 分数.csv"
    table().write_csv(name)
    found = lowfar.evaluate(name, threshold=-0.5, metrics=["eer", "tpr@1%"], by="none", lang="zh")
    checksum, command, _ = open_report(found).locator("pre").all_inner_texts()
    assert checksum == hashlib.sha256((tmp_path / name).read_bytes()).hexdigest()
    first = (tmp_path / "report.html").read_text(encoding="utf-8")
    (tmp_path / "report.html").unlink()
    assert CliRunner().invoke(main, shlex.split(command)[1:]).exit_code == 0
    again = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert re.sub("<pre>.*", "", again) == re.sub("<pre>.*", "", first)


def test_a_frame_is_reproduced_by_a_python_call(open_report, table):
    found = lowfar.evaluate(table(), where={"algorithm": ["-", "WOW"]}, by="none")
    assert open_report(found).locator("pre").first.inner_text() == (
        "lowfar.evaluate(frame, where={'algorithm': ['-', 'WOW']}, by='none').save('report.html')"
    )


def test_a_file_that_changed_gets_no_checksum(open_report, scores_file):
    found = lowfar.evaluate(scores_file, by="none")
    scores_file.write_text("label,score\n")
    assert "has changed" in open_report(found).locator("pre").first.inner_text()


def test_systems_that_tie_are_not_said_to_lead(open_report, table):
    frame = table().with_columns(twin=SCORE * 2, poor=SCORE + SCORE.shuffle(1) * 3)
    found = lowfar.evaluate(frame, score=["score", "twin", "poor"], metrics="auc", by="none")
    assert open_report(found).inner_text("h1") == "score, twin tie for the lead on AUC."


def test_a_comparison_judges_a_threshold_only_if_given_one(open_report, table):
    frame = table().with_columns(near=SCORE + SCORE.shuffle(1) / 50)
    options = {"score": ["score", "near"], "metrics": "auc", "by": "algorithm"}
    text = open_report(lowfar.compare(frame, **options)).text_content("main")
    assert "Its lead could be chance." in text
    assert not re.findall("[Dd]eployed|--max-fpr|Not proven", text)
    assert "As deployed" in open_report(lowfar.compare(frame, threshold=1, **options)).content()
