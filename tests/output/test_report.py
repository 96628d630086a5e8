"""The report in a real browser."""

import hashlib
import json
import re
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from matplotlib.text import Text

import lowfar
from lowfar.cli.main import main
from lowfar.output.report import sections
from lowfar.output.text import numbers

DEMO = Path(__file__).parents[2] / "examples/stego_scores.csv"
EVERY_STOP = """slider => Array.from({length: Number(slider.max) + 1}, (_, at) => {
    slider.value = at;
    slider.dispatchEvent(new Event("input"));
    const cells = slider.closest(".explorer").querySelectorAll("[data-stop]");
    const shown = Object.fromEntries([...cells].map(cell => [cell.dataset.stop, cell.textContent]));
    return {threshold: document.querySelector("[name=threshold]").value, ...shown};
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
    found = lowfar.evaluate(frame.select("label", "score"), **options)
    page = open_report(found, figures=["decision"] if case == "plain" else ["distributions"])
    library = lowfar.Scores.from_labels(frame["label"], frame["score"], **options)
    stops = page.locator("[name=stop]").evaluate(EVERY_STOP)
    for stop in stops:
        counts = library.at(stop["threshold"])
        assert [number(stop[name]) for name in vars(counts)] == list(vars(counts).values())
    flagged = [number(stop["tp"]) + number(stop["fp"]) for stop in stops]
    assert flagged == sorted(set(flagged))
    assert (flagged[0], flagged[-1]) == (0, len(frame))


@pytest.mark.parametrize(("size", "sign"), [(600, 1), (600, -1), (20_000, 1)])
def test_a_typed_threshold_gets_its_counts_or_their_range(open_report, table, size, sign):
    frame = table(size).select("label", score=SCORE * sign)
    options = {"higher_means": "positive" if sign > 0 else "negative"}
    page = open_report(lowfar.evaluate(frame, **options))
    assert ("above" if sign > 0 else "below") in page.inner_text(".readout")
    library = lowfar.Scores.from_labels(frame["label"], frame["score"], **options)
    for typed in ("0.3", "-1,5", "２", "1e-2", "99", "-inf", "none"):
        page.fill("[name=threshold]", typed)
        for name, count in vars(library.at(typed.replace(",", "."))).items():
            ends = list(map(number, page.inner_text(f"[data-stop={name}]").split("–")))
            assert ends[0] <= count <= ends[-1]
            assert len(ends) == 1 or (size > 5000 and page.is_visible(".when-between"))
    page.fill("[name=threshold]", "1,250")
    assert page.is_visible(".when-unread")
    assert not page.is_visible(".commands pre")


def test_most_stops_are_at_low_rates_and_one_is_the_best(open_report):
    found = lowfar.evaluate(DEMO, max_fpr="1%")
    stops = open_report(found).locator("[name=stop]").evaluate(EVERY_STOP)
    assert np.mean([number(stop["fpr"]) <= 10 for stop in stops]) > 0.6
    best = next(x for x in found.to_dict()["results"] if x["metric"] == "tpr@0.01")
    assert str(best["threshold"]) in [stop["threshold"] for stop in stops]


@pytest.mark.parametrize(
    "arguments",
    [
        "s.csv --score score --max-fpr 5% --by algorithm",
        "s.csv --score twin --score score --higher-means negative --higher-means positive",
        "twin.csv s.csv --by-position --score score --name A --name B --require auc>=0.5",
    ],
)
def test_the_commands_follow_the_slider(page, table, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sections, "all_kinds", dict)
    noisy = SCORE + 3 * SCORE.shuffle(1)
    table().with_columns(twin=-noisy).write_csv("s.csv")
    table().with_columns(score=noisy).write_csv("twin.csv")
    run(f"lowfar evaluate {arguments} --cluster none --prevalence 1% -o report.html")
    page.goto((tmp_path / "report.html").as_uri())
    page.locator("[name=threshold]:visible").fill("1.25")
    page.locator("[name=prevalence]:visible").fill("5‰")
    page.locator("[name=volume]:visible").fill("2万")
    listing, saving = page.locator(".commands pre:visible").all_inner_texts()
    (point, *_groups) = json.loads(run(f"{listing} --json"))["operating_points"]
    shown = {x: number(page.inner_text(f"[data-stop={x}]:visible")) for x in ("fp", "fn")}
    outcomes = pl.read_csv("outcomes.csv")["outcome"].to_list()
    assert shown == {"fp": outcomes.count("FP"), "fn": outcomes.count("FN")}
    reviews = number(page.inner_text("[data-day=reviews]:visible"))
    assert reviews == round(point["reviews_per_day"])
    run(saving)
    assert lowfar.Threshold.load("threshold.json").value == 1.25


def run(command):
    done = CliRunner().invoke(main, shlex.split(command)[1:])
    assert done.exit_code == 0, done.output
    return done.stdout


def test_the_daily_cost_follows_the_fields_and_the_slider(open_report, table):
    frame = table()
    page = open_report(lowfar.evaluate(frame, by="none"))
    page.locator("[name=stop]").press("ArrowRight")
    page.fill("[name=prevalence]", "20")
    page.fill("[name=volume]", "5000000")
    cut = page.input_value("[name=threshold]")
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
        ({"max_fpr": 0.5}, "Not proven", "has not had a fair test"),
        ({"max_fpr": 0.5, "threshold": 2}, "Pass", "50% cap on false alarms holds"),
        ({"max_fnr": 0.01, "threshold": 2}, "Fail", "1% cap on misses is broken"),
        ({"max_fpr": 0.001, "threshold": 3.5}, "Not proven", "although the test gave 0%"),
        ({"max_fpr": 0.5, "threshold": 9}, "No use", "Nothing useful is detected"),
        ({"threshold": 2}, "No cap", "at an FPR of"),
        ({"threshold": 2, "metrics": "hter"}, "No cap", "HTER is "),
        ({"metrics": "eer"}, "No threshold judged", "EER is "),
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
        "55,744",
        "1 in 326",
    ]
    text = page.inner_text("#finding")
    assert "the best threshold detects 5.73%" in text
    assert "Of the 127 false alarms, 75 come from source storm" in text


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_a_phones_first_screen_has_the_verdict_the_reviews_and_the_weak_spot(open_report, lang):
    found = lowfar.evaluate(DEMO, max_fpr="1%", prevalence="0.1%", volume=10**6)
    page = open_report(found, lang=lang, size=(375, 667))
    page.click("#conditions summary")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.click("nav a >> nth=0")
    weak_spot = page.locator(".weak-spots p").first
    assert "Blinds" in weak_spot.inner_text()
    for shown in (page.locator("h1"), page.locator(".tiles"), weak_spot):
        box = shown.bounding_box()
        assert 0 < box["y"] < box["y"] + box["height"] < 667
    page.click("nav a >> nth=-1")
    assert page.locator("nav").bounding_box()["y"] == 0
    assert 0 < page.locator("#method h2").bounding_box()["y"] < 667


def test_names_stay_text_and_tabs_choose_the_system(open_report, hostile, hostile_names):
    page = open_report(hostile, figures=["roc", "groups"])
    assert page.locator("img").count() == 0
    assert page.locator("#conditions .whose b").all_text_contents() == hostile_names[:2]
    assert hostile_names[1] in page.locator("svg text").all_text_contents()
    page.locator(".tabs button").last.click()
    assert page.locator("#conditions .whose b:visible").all_inner_texts() == [hostile_names[1]]
    page.emulate_media(media="print")
    assert page.locator("#conditions .whose:visible").count() == 2


@pytest.mark.parametrize(
    ("change", "options", "expected"),
    [
        (
            lambda f: f.with_columns(w=SCORE.abs()),
            {"weight": "w"},
            ["decision", "conditions", "curves"],
        ),
        (lambda f: f.select("label", d=SCORE > 1), {"prediction": "d"}, ["decision"]),
        (
            lambda f: f.filter(label="cover"),
            {"threshold": 1, "prevalence": 0.1, "volume": 9, "by": "none"},
            ["decision", "curves"],
        ),
        (
            lambda f: f.filter(label="stego").select("label", "score"),
            {"threshold": 1, "max_fpr": 0.1, "by": "none"},
            ["decision", "curves"],
        ),
        (
            lambda f: f.unique("label"),
            {"by": "none", "higher_means": "positive"},
            ["decision", "curves"],
        ),
    ],
    ids=["weights", "hard decisions", "negatives only", "positives only", "two trials"],
)
def test_sections_with_nothing_to_say_are_left_out(open_report, table, change, options, expected):
    page = open_report(lowfar.evaluate(change(table()), **options), figures="all")
    found = page.locator("section").evaluate_all("all => all.map(one => one.id)")
    assert found == ["finding", *expected, "method"]
    assert not re.search(r"\b(nan|NaN|None|null)\b", page.inner_text("body"))


def test_a_million_trials_make_a_small_page(tmp_path):
    random = np.random.default_rng(0)
    labels = random.random(10**6) < 0.01
    frame = pl.DataFrame({"label": labels, "score": random.normal(size=10**6) + 3 * labels})
    lowfar.evaluate(frame).save(tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 250_000


def test_of_many_systems_and_groups_the_best_and_the_worst_are_shown(open_report, table):
    noise = {f"s{at}": SCORE + SCORE.shuffle(at) * (9 - at) / 3 for at in range(10)}
    frame = table(1200).with_columns(**noise, group=pl.int_range(1200) % 40)
    page = open_report(
        lowfar.evaluate(frame, score=list(noise), by="group", metrics="auc"),
        figures=["systems", "roc"],
    )
    assert page.locator("#overview tbody th").first.inner_text() == "s9"
    assert page.inner_text(".tabs [aria-pressed=true]") == "s9"
    for section in ("#comparison", "#curves"):
        drawn = page.locator(f"{section} svg").first.locator("text").all_text_contents()
        assert "s9" in drawn
        assert "s0" not in drawn
    assert "of 40 groups" in page.text_content("main")


def test_a_streamed_report_is_rendered_once(table, tmp_path, monkeypatch):
    monkeypatch.setattr("lowfar.scale.tables.table_stream.MOST_HELD", 400)
    frame = table(6000).filter((pl.col("label") == "cover") | (pl.int_range(6000) < 400))
    frame.select("label", "score").write_parquet(tmp_path / "scores.parquet")
    drawn, inline = [], sections.inline
    monkeypatch.setattr(sections, "inline", lambda *of: drawn.append(of[1]) or inline(*of))
    pictures = []
    for stream in (False, True):
        found = lowfar.evaluate(tmp_path / "scores.parquet", by="none", stream=stream)
        found.save(tmp_path / "report.html")
        pictures.append(re.findall("<svg.*?</svg>", (tmp_path / "report.html").read_text("utf-8")))
    assert pictures[0] == pictures[1]
    assert len(drawn) == 2 * len(pictures[0]) > 0


def test_the_command_in_the_report_writes_it_again(open_report, table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "it's $(a) 分数.csv"
    table().write_csv(name)
    found = lowfar.evaluate(name, threshold=-0.5, metrics=["eer", "tpr@1%"], by="none", lang="zh")
    checksum, command, _ = open_report(found).locator("#method pre").all_inner_texts()
    assert checksum == hashlib.sha256((tmp_path / name).read_bytes()).hexdigest()
    first = (tmp_path / "report.html").read_text(encoding="utf-8")
    (tmp_path / "report.html").unlink()
    assert CliRunner().invoke(main, shlex.split(command)[1:]).exit_code == 0
    again = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert re.sub("<pre.*", "", again) == re.sub("<pre.*", "", first)


def test_a_frame_is_reproduced_by_a_python_call(open_report, table):
    found = lowfar.evaluate(table(), where={"algorithm": ["-", "WOW"]}, by="none")
    assert open_report(found).locator("#method pre").first.inner_text() == (
        "lowfar.evaluate(frame, by='none', where={'algorithm': ['-', 'WOW']}).save('report.html')"
    )


def test_a_file_that_changed_gets_no_checksum(open_report, scores_file):
    found = lowfar.evaluate(scores_file, by="none")
    scores_file.write_text("label,score\n")
    assert "has changed" in open_report(found).locator("#method pre").first.inner_text()


def test_systems_that_tie_are_not_said_to_lead(open_report, table):
    frame = table().with_columns(twin=SCORE * 2, poor=SCORE + SCORE.shuffle(1) * 3)
    found = lowfar.evaluate(frame, score=["score", "twin", "poor"], metrics="auc", by="none")
    assert open_report(found).inner_text("h1") == "score, twin tie for the lead on AUC."


def test_a_comparison_says_when_its_metrics_disagree(open_report):
    random = np.random.default_rng(0)
    is_stego, is_easy = np.arange(4000) % 2 == 0, np.arange(4000) % 5 < 2
    frame = pl.DataFrame(
        {
            "label": is_stego,
            "sharp": random.normal(size=4000) + 9 * (is_stego & is_easy),
            "broad": random.normal(size=4000) + 1.3 * is_stego,
            "algorithm": np.where(is_stego, np.where(is_easy, "LSB", "HUGO"), "-"),
        }
    )
    page = open_report(lowfar.compare(frame, score=["sharp", "broad"], metrics=["tpr@1%", "auc"]))
    assert page.inner_text("h1") == "The metrics disagree."
    assert "broad is significantly better on AUC." in page.inner_text(".reason")
    worst = page.locator("#comparison tr", has_text="HUGO").first.locator("td")
    assert "‡" in worst.first.inner_text()
    assert worst.last.locator("b").count() == 1


def test_a_rare_share_and_its_interval_are_both_odds(open_report, table):
    found = lowfar.evaluate(table(), threshold=1, prevalence=0.001, metrics="tpr@0.1%")
    point = found.to_dict()["operating_points"][0]
    tile = open_report(found).locator(".tiles div").last.inner_text()
    value, low, high = map(number, re.findall(r"1 in ([\d,]+)", tile))
    assert value == round(1 / point["deployed_precision"])
    assert low > value > high
    assert "%" not in tile.replace("95%", "")


def test_no_mark_on_the_first_screen_lacks_a_key(open_report, table):
    text = open_report(lowfar.evaluate(table(), metrics="tpr@0.1%")).inner_text("#finding")
    assert "*" not in text
    assert "Too little data" in text


def test_each_group_can_have_its_own_threshold(open_report, table):
    frame = table(2000).select("label", "score", device=pl.int_range(2000) % 2)
    found = lowfar.evaluate(frame, threshold_by="device", max_fpr=0.1)
    page = open_report(found, figures=["decision", "errors"])
    pooled = found.to_dict()["operating_points"][0]
    assert number(page.inner_text("[data-stop=fp]")) == pooled["fp"]
    assert not page.is_visible("[name=stop]")
    assert "Deployed threshold" not in page.locator("svg text").all_text_contents()


def test_runs_show_their_mean_and_a_score_axis_names_its_run(open_report, table):
    runs = [table(seed=seed).select("label", "score", seed=seed) for seed in range(3)]
    aucs = [lowfar.auc(lowfar.Scores.from_labels(run["label"], run["score"])) for run in runs]
    page = open_report(lowfar.evaluate(pl.concat(runs), metrics="auc"), figures=["det", "errors"])
    assert page.inner_text("h1") == f"AUC is {np.mean(aucs):.4f} ± {np.std(aucs, ddof=1):.4f}."
    remarks = {"Mean of 3 runs", "Only seed 0, the first of 3"}
    assert remarks <= set(page.locator("svg text").all_text_contents())


def test_test_sets_are_never_pooled(open_report, table, tmp_path):
    frame = table().with_row_index("id")
    keys = [tmp_path / "easy.csv", tmp_path / "hard.csv"]
    frame.filter(pl.col("rate") != 0.1).select("id", "label").write_csv(keys[0])
    frame.filter(pl.col("rate") < 0.2).select("id", "label").write_csv(keys[1])
    found = lowfar.evaluate(frame.select("id", "score"), key=keys, metrics="auc")
    page = open_report(found, figures=["roc"])
    assert page.locator("#overview thead th").all_inner_texts()[1:] == ["easy", "hard"]
    assert {"easy", "hard"} <= set(page.locator("svg text").all_text_contents())


def test_the_worst_false_matches_are_listed(open_report):
    vectors = np.random.default_rng(0).normal(size=(20, 16)).repeat(3, axis=0)
    vectors += np.random.default_rng(1).normal(size=vectors.shape) / 9
    vectors[5] = vectors[0]
    table = {"id": [f"u{at}" for at in range(60)], "who": np.arange(60) // 3, "vector": vectors}
    page = open_report(lowfar.evaluate(embeddings=pl.DataFrame(table), identity="who"))
    worst = page.locator("#matches tbody tr").first.locator("th").all_inner_texts()
    assert {"u0", "u5"} <= set(worst)


def test_a_comparison_judges_a_threshold_only_if_given_one(open_report, table):
    frame = table().with_columns(near=SCORE + SCORE.shuffle(1) / 50)
    options = {"score": ["score", "near"], "metrics": "auc", "by": "algorithm"}
    text = open_report(lowfar.compare(frame, **options)).text_content("main")
    assert "No system is significantly better" in text
    assert not re.findall("[Dd]eployed|--max-fpr|Not proven", text)
    assert "As deployed" in open_report(lowfar.compare(frame, threshold=1, **options)).content()


def test_a_title_heads_the_page(open_report, table, hostile_names):
    page = open_report(lowfar.evaluate(table(), by="none", title=hostile_names[0]))
    assert page.inner_text("header b") == hostile_names[0]
    assert page.title().startswith(hostile_names[0])


@pytest.mark.parametrize("name", ["report.html", "tables.tex", "notes.md"])
@pytest.mark.parametrize("folder", ["mine", "elsewhere"])
def test_no_absolute_path_is_passed_on(table, tmp_path, monkeypatch, name, folder):
    frame, mine = table().with_row_index("id"), tmp_path / "mine"
    for path in (mine / "a", mine / "b", tmp_path / "elsewhere"):
        path.mkdir(parents=True)
    monkeypatch.chdir(tmp_path / folder)
    monkeypatch.setattr(sections, "all_kinds", dict)
    frame.head(500).select("id", "label").write_csv(mine / "key.csv")
    for system in "ab":
        frame.select("id", "score").write_csv(mine / system / "scores.csv")
    tables = mine / "a/scores.csv", str(mine / "b/scores.csv")
    found = lowfar.evaluate(*tables, key=mine / "key.csv", outcomes=mine / "outcomes.csv")
    found.save(mine / name)
    text = (mine / name).read_text("utf-8").replace("\\", "")
    assert "a/scores.csv" in text
    assert tmp_path.name not in text


def test_the_slider_counts_false_accepts_an_hour(open_report):
    recording = np.repeat(np.arange(20), 900)
    scores = np.random.default_rng(0).normal(recording % 2)
    frames = {"recording": recording, "label": recording % 2, "score": scores}
    found = lowfar.evaluate(frames, per="recording", hop="1s", refractory="1s", threshold=2.5)
    page = open_report(found)
    hourly = (scores[recording % 2 == 0] >= 2.5).sum() / 2.5
    assert page.inner_text("[data-stop=hourly]") == f"{hourly:.3g}/h"
    assert not page.is_visible(".day")
    assert "Chance" not in [x.get_text() for x in lowfar.plot(found, "roc").findobj(Text)]


def test_the_first_screen_has_the_verdict_of_every_test_set(open_report, tmp_path):
    rows = np.arange(4000)
    trials = pl.DataFrame({"id": rows, "label": rows % 2})
    trials[:2000].write_csv(tmp_path / "easy.csv")
    trials[2000:].write_csv(tmp_path / "hard.csv")
    scores = {"id": rows, "score": np.random.default_rng(0).normal(4 * (rows % 2) + rows // 2000)}
    keys = [tmp_path / "easy.csv", tmp_path / "hard.csv"]
    page = open_report(lowfar.evaluate(scores, key=keys, threshold=2, max_fpr="5%"))
    assert re.search(r"easy\s+PASS.*hard\s+FAIL", page.inner_text("#overview"), re.DOTALL)


def test_each_test_set_has_its_rates_once_and_its_own_conditions(open_report, table):
    trials = table(1200).with_row_index("id")
    keys = [part.drop("score", "rate") for part in (trials[:600], trials[600:])]
    found = lowfar.evaluate(trials["id", "score"], key=keys, threshold=1, by="algorithm")
    page, points = open_report(found), found.to_dict()["operating_points"]
    for point in (x for x in points if len(x["group"]) == 1):
        assert page.text_content("#overview").count(numbers.rate(point["fpr"])) == 1
    for tab, name in enumerate("12"):
        own = page.text_content(f"#conditions [data-system='{tab}']")
        for point in (x for x in points if len(x["group"]) == 2):
            is_own = point["group"]["test_set"].endswith(name)
            assert (numbers.interval(point["tpr_low"], point["tpr_high"], "rate") in own) == is_own


def test_an_audit_is_not_folded_away(open_report, table):
    trials = table().select("label", "score", speaker=pl.int_range(pl.len()) % 41)
    people = {"speaker": range(41), "accent": [["north", "south"][x % 2] for x in range(41)]}
    page = open_report(lowfar.evaluate(trials, attributes=people, by="accent", threshold=1))
    assert "GARBE" in page.inner_text("#conditions")
