import itertools
import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import betabinom, norm

import lowfar
from benchmarks import reviews as simulation
from lowfar.reading.formats.text import text_files
from tests.refusal import refused

RANDOM = np.random.default_rng(0)
LABELS = np.repeat(["cover", "stego"], [5000, 1000])
SAVED = lowfar.threshold({"label": LABELS, "score": RANDOM.normal(3 * (LABELS == "stego"))})


def day(seed=0, size=20_000, shift=0):
    random = np.random.default_rng(seed)
    is_real, camera = random.random(size) < 0.01, random.choice(["a", "b", "c"], size)
    scores = random.normal(np.where(is_real, 3, shift))
    return pl.DataFrame(
        {"file": np.arange(size), "camera": camera, "real": is_real, "score": scores}
    )


def filled(trials, saved=SAVED, words=("stego", "cover"), **options):
    listed = lowfar.apply(saved, trials, **options).to_polars()
    return listed.with_columns(
        verdict=pl.when("real").then(pl.lit(words[0])).otherwise(pl.lit(words[1]))
    )


def figures(*lists, saved=SAVED, **options):
    found = lowfar.review(saved, *lists, **options).to_dict()
    return {
        x["metric"]: (x["low"], x["value"], x["high"]) for x in found["results"] if not x["group"]
    }


def truth(trials):
    return lowfar.confusion(trials["real"], SAVED.apply(trials["score"]))


def notes(*lists):
    return [note.code for note in lowfar.review(SAVED, *lists).notes]


DAY = day()
WHOLE = filled(DAY)


def test_a_review_of_every_trial_gives_the_exact_rates():
    trials = DAY[:2000]
    counts, found = truth(trials), figures(filled(trials, audit=2000))
    expected = counts.precision, counts.fpr, counts.positives / 2000, counts.tpr
    assert list(found.values()) == [(rate,) * 3 for rate in expected]


def test_without_an_audit_the_fpr_assumes_a_prevalence_and_the_recall_is_unknown():
    counts, found = truth(DAY), figures(WHOLE)
    assert found["fpr"][0] == counts.fp / (20_000 - counts.tp)
    assert found["fpr"][2] == pytest.approx(counts.fp / 18_000)
    assert figures(WHOLE, prevalence="50%")["fpr"][2] == pytest.approx(counts.fp / 10_000)
    assert found["tpr"] == found["prevalence"] == (None, None, None)
    doubted = lowfar.review(SAVED, WHOLE, prevalence="0.1%")
    assert (doubted.verdict, doubted.notes[0].code) == ("insufficient", "many_positives")


def test_a_sample_s_limits_are_those_of_the_beta_binomial():
    trials = day(size=100_000)
    sample, alarms = filled(trials, sample=60), truth(trials).tp + truth(trials).fp
    real = sample["real"].sum()
    low = real + betabinom.ppf(0.025, alarms - 60, real, 61 - real)
    high = real + betabinom.ppf(0.975, alarms - 60, real + 1, 60 - real)
    expected = np.array([low / alarms, real / 60, high / alarms])
    assert figures(sample)["precision"] == pytest.approx(expected, abs=0.01)


def test_rows_without_a_verdict_deleted_or_cut_off_are_all_real_or_all_false():
    half = pl.when(pl.int_range(pl.len()) < 100).then("verdict")
    real, rest = WHOLE["real"][:100].sum(), len(WHOLE) - 100
    for listed in (WHOLE.with_columns(verdict=half), WHOLE[:100], filled(DAY, top=100)):
        assert figures(listed)["precision"] == (real / len(WHOLE), None, (real + rest) / len(WHOLE))
    assert notes(WHOLE[:100]) == ["rows_missing", "rows_open"]


def test_an_audit_that_nobody_got_to_does_not_widen_the_fpr():
    listed = filled(DAY, audit=50).with_columns(verdict=pl.when("flagged").then("verdict"))
    found = figures(listed)
    assert found["fpr"] == figures(WHOLE)["fpr"]
    assert found["tpr"][1:] == (None, 1)


def test_the_draws_follow_the_seed_and_not_the_batches(run, monkeypatch):
    def drawn(table, **options):
        return (
            lowfar.apply(SAVED, table, audit=30, **options).to_polars()["file"].cast(int).to_list()
        )

    DAY.write_csv("day.csv")
    monkeypatch.setattr(text_files, "BATCH_BYTES", 100_000)
    assert drawn("day.csv", sample=20) == drawn(DAY, sample=20) != drawn(DAY, sample=20, seed=1)
    assert len(drawn(DAY, sample=20)) == 50
    assert set(drawn(DAY, sample=20)) < set(drawn(DAY, sample=40))


@pytest.mark.parametrize(
    "words", [("1", "0"), ("是", "否"), (" Stego", "COVER"), ("载密", "干净"), ("TRUE", "FALSE")]
)
def test_a_list_survives_its_reviewer(run, words):
    listed = filled(DAY, words=words).sample(fraction=1, shuffle=True, seed=0)
    listed = listed.with_columns(pl.col("score").round(1), remark=pl.lit("see; 1,5"))
    text = (
        listed.select(sorted(listed.columns))
        .rename({"verdict": "Verdict"})
        .write_csv(separator=";")
    )
    Path("back.csv").write_text(text, "utf-8")
    assert figures("back.csv") == figures(WHOLE)


def test_other_words_are_named_and_the_labels_own_come_first():
    listed = filled(DAY, words=("hit", "junk"))
    with refused("unknown_verdict"):
        figures(listed)
    assert figures(listed, positive="hit", negative="junk") == figures(WHOLE)
    saved = lowfar.threshold(
        {"label": [1] * 400 + [0], "score": range(401)}, positive=0, value=SAVED.value
    )
    assert figures(filled(DAY, saved, ("0", "1")), saved=saved) == figures(WHOLE)


def test_one_word_named_against_its_usual_meaning_unsettles_the_others():
    listed = filled(DAY, words=("0", "1"))
    with refused("unknown_verdict"):
        lowfar.review(SAVED, listed, positive="0")
    assert figures(listed, positive="0", negative="1") == figures(WHOLE)


def test_the_top_of_a_list_promises_nothing_of_its_rest():
    assert lowfar.review(SAVED, WHOLE[:100]).needed[0] == len(WHOLE) - 100


def test_repeated_rows_and_copies_count_once_unless_they_disagree():
    odd, even = (
        WHOLE.with_columns(verdict=pl.when(pl.row_index() % 2 == x).then("verdict")) for x in (0, 1)
    )
    repeated = pl.concat([WHOLE, WHOLE[:3]])
    for lists in ([repeated], [odd, even], [filled(DAY, sample=20), WHOLE]):
        assert figures(*lists) == figures(WHOLE)
        assert notes(*lists) == ["rows_repeated"]
    added = pl.concat([WHOLE, pl.DataFrame({"verdict": ["stego"]})], how="diagonal")
    assert (figures(added), notes(added)) == (figures(WHOLE), [])
    with refused("verdicts_disagree"):
        figures(WHOLE, filled(DAY, words=("0", "1")))
    with refused("two_lists_of_one_day"):
        figures(filled(DAY, sample=20), filled(DAY, sample=20, seed=1))


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda x: x.drop("lowfar_review"), "not_a_review_list"),
        (lambda x: x.with_columns(verdict=None), "no_verdicts"),
        (lambda x: x.with_columns(pl.col("lowfar_review").str.head(-3)), "damaged_review_list"),
        (
            lambda x: x.with_columns(pl.col("lowfar_review").str.replace("1", "2")),
            "damaged_review_list",
        ),
        (
            lambda _: filled(DAY, lowfar.threshold(negatives=DAY["score"].to_numpy())),
            "list_of_other_threshold",
        ),
        (lambda x: x.with_columns(lowfar_review=None), "damaged_review_list"),
        (lambda _: [], "no_verdicts"),
    ],
)
def test_a_list_that_cannot_be_judged_is_refused(change, code):
    with refused(code):
        figures(change(WHOLE))


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_days_add_up_and_one_without_alarms_counts(run, ending):
    SAVED.save("t.json")
    Path("lists").mkdir()
    quiet = DAY.filter(pl.col("score") < 1)
    lowfar.apply(SAVED, quiet).save(f"lists/2.{ending}")
    pl.concat([WHOLE, filled(day(1))]).write_csv("lists/1.csv")
    found = json.loads(run("review", "t.json", "lists", "--json"))
    assert [x["day"] for x in found["days"]] == ["1 (1)", "1 (2)", "2"]
    counts = truth(pl.concat([DAY, day(1), quiet]))
    assert found["operating_points"][0]["fpr"] == counts.fp / (found["trials"] - counts.tp)
    assert found["trials"] == 40_000 + len(quiet)


def test_a_list_of_format_1_is_still_read():
    """The file was filled in from a list that lowfar wrote. Never edit it."""
    folder = Path(__file__).parent / "review_lists"
    found = lowfar.review(
        folder.parent / "format_2/by_band.json", folder / "format_1.csv"
    ).to_dict()
    assert [found[key] for key in ("trials", "reviewed", "audited")] == [2424, 6, 3]
    assert sum(x["trials"] for x in found["operating_points"][1:]) == 2424


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_a_workbook_that_libreoffice_saved_again_is_read(run):
    openpyxl = pytest.importorskip("openpyxl")
    lowfar.apply(SAVED, DAY).save("list.xlsx")
    book = openpyxl.load_workbook("list.xlsx")
    for row, verdict in enumerate(WHOLE["verdict"], 2):
        book.active.cell(row, WHOLE.columns.index("verdict") + 1, verdict)
    book.save("list.xlsx")
    profile = f"-env:UserInstallation={Path('profile').absolute().as_uri()}"
    for ending in ("xlsx", "csv"):
        convert = ["soffice", profile, "--headless", "--convert-to", ending, "--outdir", "again"]
        subprocess.run([*convert, "list.xlsx"], check=True, capture_output=True)
        assert figures(f"again/list.{ending}") == figures(WHOLE)


def test_a_workbook_offers_the_labels_and_cuts_no_cell(run):
    lowfar.apply(SAVED, DAY[:500]).save("list.xlsx")
    with zipfile.ZipFile("list.xlsx") as book:
        assert b'"stego,cover"' in book.read("xl/worksheets/sheet1.xml")
    with refused("too_large_for_excel"):
        lowfar.apply(SAVED, {"text": ["x" * 40_000], "score": [9]}).save("long.xlsx")
    with refused("too_large_for_excel"):
        lowfar.apply(SAVED, np.zeros(2**20), all=True).save("long.xlsx")


def test_a_filled_list_is_never_written_over(run):
    applied = lowfar.apply(SAVED, DAY)
    applied.save("list.csv")
    applied.save("list.csv")
    WHOLE.write_csv("list.csv")
    with refused("replaces_verdicts"):
        applied.save("list.csv")


def test_the_input_s_own_verdicts_and_index_are_kept():
    frame = pd.DataFrame({"verdict": ["old", "older"], "score": [0.5, 9]}, index=[70, 30])
    listed = lowfar.apply(SAVED, frame).to_polars()
    assert listed["id", "input_verdict", "verdict"].rows() == [("30", "older", None)]


@pytest.mark.parametrize("call", [lowfar.evaluate, lowfar.threshold, lowfar.calibrate])
def test_a_filled_list_is_no_test_set(call):
    for tables, options in (
        ([WHOLE], {"label": "verdict"}),
        ([DAY["file", "score"]], {"key": WHOLE}),
    ):
        with refused("review_list") as found:
            call(*tables, **options)
        assert "lowfar review" in str(found.value)


@pytest.mark.parametrize("call", [lowfar.evaluate, lowfar.threshold, lowfar.calibrate])
def test_labels_for_only_the_flagged_trials_are_no_test_set(call):
    scores, key = (
        DAY.select(pl.col("file").cast(str), "score"),
        WHOLE.select("file", label="verdict"),
    )
    with refused("only_flagged_labelled"):
        call(scores, key=key)
    with refused("only_flagged_labelled"):
        call(scores, key=key.sample(50, seed=0))
    for named in ({}, {"positive": "stego", "negative": "cover"}):
        with refused("only_flagged_labelled"):
            call(scores.join(key, on="file", how="left"), **named)


@pytest.mark.parametrize("call", [lowfar.evaluate, lowfar.threshold, lowfar.calibrate])
def test_the_reviewers_column_is_not_offered_as_labels_without_a_warning(call):
    audited = filled(DAY, sample=100, audit=500).select("file", Verdict="verdict")
    for table, options in (
        (WHOLE.select("file", "score", "verdict"), {}),
        (DAY.select(pl.col("file").cast(str), "score"), {"key": audited}),
    ):
        with refused("no_label") as found:
            call(table, **options)
        assert "lowfar review" in str(found.value)


def test_a_test_set_may_call_its_labels_verdicts():
    named = lowfar.threshold(DAY.select("score", verdict="real"), label="verdict")
    assert named.value == lowfar.threshold(DAY["score", "real"], label="real").value


def test_a_column_whose_name_looks_like_a_formula_is_found_again(run):
    lowfar.apply(SAVED, DAY.rename({"camera": "=lens"})).save("list.csv")
    listed = pl.read_csv("list.csv").with_columns(verdict=WHOLE["verdict"])
    assert "'=lens" in listed.columns
    counted = lowfar.review(SAVED, listed, by="=lens").to_dict()["false_alarms_by"]
    assert sum(x["false_alarms"] for x in counted) == truth(DAY).fp


def test_a_list_that_lost_its_codes_is_no_test_set_for_its_threshold():
    with refused("all_trials_flagged") as found:
        lowfar.evaluate(WHOLE.select("score", label="verdict"), threshold=SAVED)
    assert "lowfar review" in str(found.value)


def test_the_verdict_and_the_reviews_that_would_settle_it():
    assert lowfar.review(SAVED, WHOLE, prevalence="2%").verdict == "pass"
    assert lowfar.review(SAVED, WHOLE).needed[1] > 0
    assert lowfar.review(SAVED, filled(day(shift=0.5))).verdict == "fail"
    point = lowfar.review(SAVED, filled(day(shift=-0.1), sample=10)).to_dict()["operating_points"][
        0
    ]
    assert (point["verdict"], point["audits_needed"]) == ("insufficient", 0)
    assert 0 < point["reviews_needed"] < len(WHOLE) - 10
    small = lowfar.review(SAVED, filled(DAY.filter(pl.col("score") < 2)[:100], audit=100))
    assert (small.verdict, small.overall.cause, small.needed) == (
        "insufficient",
        "unresolved",
        None,
    )


def test_a_cap_on_events_an_hour_is_answered_in_events_an_hour():
    frames = pl.DataFrame(
        {"recording": np.arange(72_000) // 720, "score": RANDOM.normal(size=72_000)}
    )
    timing = {"per": "recording", "hop": "1s", "refractory": "5s"}
    saved = lowfar.threshold(frames.with_columns(label=0), max_fpr="5/h", **timing)
    listed = lowfar.apply(saved, frames).to_polars().fill_null("0")
    assert f"the rate was {len(listed) / 20:.1f}/h" in " ".join(
        str(lowfar.review(saved, listed)).split()
    )


def test_the_group_that_breaks_the_cap_is_named():
    trials = DAY.with_columns(pl.col("score") + pl.when(camera="b").then(0.3).otherwise(-1))
    found = lowfar.review(SAVED, filled(trials, by="camera"), by="camera")
    assert (found.verdict, found.overall.cause) == ("fail", "group")
    assert [x.group for x in found.breaches] == [{"camera": "b"}]
    own = truth(trials.filter(camera="b"))
    assert found.groups[0].by_name["fpr"].low == own.fp / (own.positives + own.negatives - own.tp)
    assert found.to_dict()["false_alarms_by"][0]["false_alarms"] == own.fp
    with refused("no_such_list_column"):
        figures(WHOLE, by="lens")


def test_small_groups_do_not_break_the_cap_by_luck():
    trials = day(shift=-0.3).with_columns(site=pl.col("file") % 200)
    found = lowfar.review(SAVED, filled(trials, by="site"))
    assert any(group.by_name["fpr"].low > 0.01 for group in found.groups)
    assert found.verdict == "pass"


def test_many_groups_are_shared_out_between_the_rows():
    listed = filled(DAY.with_columns(site=pl.col("file") % 200), by="site", sample=30)
    assert listed["lowfar_review"].str.len_chars().max() < 300
    assert {x.trials for x in lowfar.review(SAVED, listed).groups} == {100}
    assert "groups_unknown" in notes(listed[:5])


@pytest.mark.parametrize("sign", [1, -1])
def test_an_update_tightens_to_the_cap_and_never_loosens(run, sign):
    direction = "positive" if sign > 0 else "negative"
    saved = lowfar.threshold(negatives=RANDOM.normal(size=5000), higher_means=direction)
    moved, later = (day(x, shift=0.7).with_columns(pl.col("score") * sign) for x in (0, 1))
    lowfar.review(saved, filled(moved, saved, ("1", "0")), update="new.json")
    new = lowfar.Threshold.load("new.json")
    assert 0.006 < lowfar.confusion(later["real"], new.apply(later["score"])).fpr < 0.01
    assert (new.rule, lowfar.apply(new, later).drift) == ("reviewed", None)
    assert lowfar.apply(new, later.with_columns(pl.col("score") + sign), prevalence="2%").drift
    quiet = day(shift=-0.5).with_columns(pl.col("score") * sign)
    lowfar.review(saved, filled(quiet, saved, ("1", "0")), update="same.json")
    assert lowfar.Threshold.load("same.json") == saved


def test_quiet_days_do_not_hide_that_the_latest_ones_break_the_cap(run):
    shifts = [-0.3, -0.3, -0.3, -0.3, 0.3]
    lists = [filled(day(seed, shift=shift)) for seed, shift in enumerate(shifts)]
    found = lowfar.review(SAVED, *lists, update="new.json")
    overall = found.to_dict()["operating_points"][0]
    assert (overall["verdict"], overall["cause"]) == ("fail", "latest_days")
    assert overall["fpr_high"] < 0.01
    assert "from 5 on" in str(found)
    assert 0.007 < norm.sf(lowfar.Threshold.load("new.json").value - 0.3) < 0.01
    assert lowfar.review(SAVED, *lists[::-1]).verdict == "pass"


def test_only_the_group_that_moved_is_tightened(run):
    covers = day(2).with_columns(label=0).filter(~pl.col("real")).drop("real")
    saved = lowfar.threshold(covers, by="camera")
    trials = DAY.with_columns(pl.col("score") + pl.when(camera="b").then(0.8).otherwise(-0.2))
    listed = filled(trials, saved, ("1", "0"))
    lowfar.review(saved, listed, update="new.json")
    new = lowfar.DeployedThreshold.load("new.json")
    assert [group for group, own in new.groups if own != saved.of(group)] == [{"camera": "b"}]


def test_an_update_needs_a_cap_and_enough_reviews(run):
    uncapped = lowfar.threshold(negatives=RANDOM.normal(size=500), value=2)
    listed = filled(DAY, uncapped, ("1", "0"))
    with refused("update_needs_cap"):
        lowfar.review(uncapped, listed, update="new.json")
    with refused("too_few_reviews"):
        lowfar.review(uncapped, listed, update="new.json", max_fpr=1e-5)
    with refused("too_few_reviews"):
        lowfar.review(SAVED, WHOLE[:150], update="new.json", max_fpr="0.5%")
    by_camera = lowfar.threshold(DAY.select("camera", "score", label=0), by="camera")
    trials = DAY.with_columns(site=pl.col("file") % 50)
    with refused("too_few_reviews"):
        lowfar.review(by_camera, filled(trials, by_camera, "10", by="site")[:2], update="new.json")
    assert not Path("new.json").exists()


def test_simulated_intervals_cover_and_updates_keep_the_cap(tmp_path):
    design = simulation.Design(0.001, trials=50_000)
    assert min(simulation.coverage(design, runs=10)[0]) >= 0.9
    assert simulation.updates(design, 0.5, 10, tmp_path / "t.json")[0] >= 0.9


@pytest.mark.parametrize(
    ("lang", "answer"), [("en", "FAIL: FPR ≤ 1% was broken"), ("zh", "未达标")]
)
def test_the_answer_comes_first_and_names_stay_text(run, lang, answer):
    SAVED.save("t.json")
    trials = day(shift=0.5).with_columns(camera=pl.lit("<b>$x$"))
    filled(trials, by="camera", sample=50).write_csv("monday.csv")
    outputs = itertools.chain(*(("-o", f"out.{x}") for x in ("html", "svg", "json")))
    assert run("review", "t.json", "monday.csv", "--lang", lang, *outputs).startswith(answer)
    page = Path("out.html").read_text("utf-8")
    assert (page.count("<svg"), "<b>$x$" in page, "&lt;b&gt;$x$" in page) == (2, False, True)
    assert json.loads(Path("out.json").read_text("utf-8"))["reviewed"] == 50


def test_a_pass_without_an_audit_names_what_it_assumes():
    def verdict(listed, **options):
        return repr(lowfar.review(SAVED, listed, max_fpr="2%", **options)).splitlines()[0]

    assert "held in real use, if at most 10% of the trials are positives" in verdict(WHOLE)
    assert "if at most 25%" in verdict(WHOLE, prevalence="25%")
    assert "held in real use: " in verdict(filled(DAY, audit=500))
