import re

import matplotlib
import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

import lowfar
from lowfar.cli.main import main
from lowfar.evaluation.curves.sampling import thinned_curve
from lowfar.evaluation.curves.sweep import sweep
from lowfar.output.figures import fonts
from lowfar.output.figures.registry import all_kinds

pytestmark = pytest.mark.filterwarnings("error:Glyph")
TRIALS = st.lists(st.tuples(st.integers(-9, 9), st.integers(1, 4)), min_size=1, max_size=30)


def normal_scores(size):
    random = np.random.default_rng(0)
    labels = random.random(size) < 0.2
    return labels, random.normal(size=size) + 2 * labels


def points(fpr, tpr):
    return set(zip(fpr.tolist(), tpr.tolist(), strict=True))


@given(TRIALS, TRIALS, st.sampled_from(["positive", "negative"]))
def test_a_short_curve_is_not_thinned(positives, negatives, direction):
    labels = [1] * len(positives) + [0] * len(negatives)
    scores, weights = np.array(positives + negatives).T
    found = thinned_curve(
        lowfar.Scores.from_labels(labels, scores, weights=weights, higher_means=direction)
    )
    oriented = scores if direction == "positive" else -scores
    fpr, tpr, _ = roc_curve(labels, oriented, sample_weight=weights, drop_intermediate=False)
    assert points(found.fpr, found.tpr) == points(fpr, tpr)


def test_a_long_roc_is_drawn_from_real_points_and_exact_in_its_corner():
    labels, values = normal_scores(200_000)
    scores = lowfar.Scores.from_labels(labels, values)
    x, y = lowfar.plot(scores).axes[0].lines[0].get_data()
    fpr, tpr, _ = roc_curve(labels, values, drop_intermediate=False)
    assert len(x) < 1200
    assert points(x, y) <= points(fpr.clip(x[0]), tpr)

    def drawn_at(cap):
        return y[x.searchsorted(cap, "right") - 1]

    for false_alarms in np.arange(30) + 0.5:
        cap = false_alarms / (~labels).sum()
        assert drawn_at(cap) == lowfar.tpr_at(scores, fpr=cap)
    for cap in np.geomspace(1e-4, 1, 200):
        assert 0 <= lowfar.tpr_at(scores, fpr=cap) - drawn_at(cap) < 0.012


@pytest.mark.parametrize("offset", [0, 2**62])
def test_bins_hold_the_share_of_each_class(offset):
    labels, values = normal_scores(3000)
    values = (values * 100).astype(np.int64)
    found = sweep(lowfar.Scores.from_labels(labels, values + offset), None)
    edges = found.edges + (found.origin - offset)
    assert len(set(np.diff(edges))) == 1
    assert found.positives == pytest.approx(np.histogram(values[labels], edges)[0] / labels.sum())
    assert found.outside == 0


def test_det_marks_the_eer_and_the_least_cost():
    scores = lowfar.Scores.from_labels(*normal_scores(100_000))
    eer, cost = lowfar.plot(scores, "det").axes[0].lines[1:3]
    assert eer.get_xydata().tolist() == [[lowfar.eer(scores)] * 2]
    ((fpr, fnr),) = cost.get_xydata()
    assert fnr + 99 * fpr == pytest.approx(lowfar.min_dcf(scores, prior=0.01))


def test_the_heat_map_has_each_value_in_its_own_cell(table):
    found = lowfar.evaluate(table(), by=["rate", "algorithm"], metrics="auc")
    ax = lowfar.plot(found, "heatmap").axes[0]
    rates, names = (
        [one.get_text() for one in f()] for f in (ax.get_xticklabels, ax.get_yticklabels)
    )
    drawn = {
        (float(rates[text.get_position()[0]]), names[text.get_position()[1]]): text.get_text()
        for text in ax.texts
    }
    cells = found.to_polars().drop_nulls("rate").select("rate", "algorithm", "value").rows()
    assert {key: text.rstrip("~") for key, text in drawn.items()} == {
        (rate, name): f"{value:.4f}" for rate, name, value in cells
    }


@pytest.mark.parametrize("kind", all_kinds(), ids=lambda kind: kind.name)
@pytest.mark.parametrize("lang", ["en", "zh"])
def test_every_figure_fits_a_column(table, needs, kind, lang):
    needs(lang == "en" or has_chinese_font(), "A Chinese font")
    found = lowfar.evaluate(table().with_columns(source=pl.int_range(600) % 40))
    figure = lowfar.plot(found, kind.name, lang=lang)
    drawn = figure.get_tightbbox()
    assert min(drawn.x0, drawn.y0, 3.5 - drawn.x1, figure.get_figheight() - drawn.y1) > -0.01


def has_chinese_font():
    try:
        return fonts.chinese_family()
    except lowfar.InputError:
        return None


def test_a_missing_font_is_named(table, monkeypatch, tmp_path):
    monkeypatch.setattr(fonts, "_FAMILIES", ())
    fonts.chinese_family.cache_clear()
    found = lowfar.evaluate(table(), by="none", lang="zh")
    with pytest.raises(lowfar.InputError, match="fonts-noto-cjk"):
        lowfar.plot(found, output=tmp_path / "roc.png")
    found.save(tmp_path / "report.html")
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


def test_a_callers_axes_and_styles_are_left_alone(hostile_names, tmp_path):
    scores = lowfar.Scores.from_labels(*normal_scores(500))
    names = [hostile_names[1], "_private"]
    with matplotlib.rc_context({"font.size": 19}):
        before, ax = matplotlib.rcParams.copy(), Figure().subplots()
        title = ax.set_title("$x^2$")
        assert lowfar.plot(dict.fromkeys(names, scores), ax=ax) is ax.figure
        lowfar.plot(scores, output=tmp_path / "own.svg")
        assert matplotlib.rcParams.copy() == before
        ax.figure.savefig(tmp_path / "theirs.png")
    assert [text.get_text() for text in ax.get_legend().get_texts()][:2] == names
    assert title.get_parse_math()


def test_the_command_writes_each_format(scores_file, tmp_path):
    starts = {"pdf": b"%PDF", "svg": b"<?xml", "PNG": b"\x89PNG"}
    outputs = [f"-o{tmp_path}/det.{extension}" for extension in starts]
    assert (
        CliRunner().invoke(main, ["plot", str(scores_file), "-k", "det", *outputs]).exit_code == 0
    )
    for extension, start in starts.items():
        assert (tmp_path / f"det.{extension}").read_bytes().startswith(start)
    assert b"/Type3" not in (tmp_path / "det.pdf").read_bytes()
    assert (tmp_path / "det.pdf").read_bytes().count(b"/FontFile2") == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "rock"}, "Choose from .*roc"),
        ({"kind": "errors"}, "shows one system"),
        ({"kind": "heatmap", "system": "a"}, "needs two --by columns"),
        ({"system": "c"}, "no system 'c'"),
        ({"output": "roc.gif"}, r"\.pdf, \.svg, \.png"),
        ({"width": 0}, "inches"),
        ({"score": "a"}, r"not take 'score'.*lowfar\.evaluate"),
    ],
)
def test_bad_requests(options, message):
    scores = lowfar.Scores(positives=[1], negatives=[0])
    with pytest.raises(lowfar.InputError, match=message):
        lowfar.plot({"a": scores, "b": scores}, **options)


def test_long_names_are_told_apart():
    names = [f"/experiments/steganalysis/run{at}/evaluation/scores.txt" for at in (1, 2)]
    ax = lowfar.plot(dict.fromkeys(names, lowfar.Scores(positives=[1], negatives=[0]))).axes[0]
    first, second, *_ = (text.get_text() for text in ax.get_legend().get_texts())
    assert "run1" in first
    assert "run2" in second


def test_the_help_lists_every_kind():
    (option,) = (one for one in main.commands["plot"].params if one.name == "kind")
    listed = [set(part.split(", ")) for part in re.findall(r": (.*?)\.", option.help)]
    assert listed == [{k.name for k in all_kinds() if k.per_system == one} for one in (False, True)]


def test_curves_from_different_trials_say_so(table, tmp_path):
    is_image = pl.int_range(600) < 400
    table().with_columns(
        carrier=pl.when(is_image).then(pl.lit("image")).otherwise(pl.lit("audio")),
        part=pl.when(is_image).then("score"),
    ).write_csv(path := tmp_path / "scores.csv")
    options = f"--score score --score part -o {tmp_path}/roc.svg"
    done = CliRunner().invoke(main, ["plot", str(path), *options.split()])
    assert "part scored no trial whose carrier is 'audio'" in done.stderr
    found = lowfar.evaluate(path, score=["score", "part"])
    for ax in (None, Figure().subplots()):
        legend = lowfar.plot(found, ax=ax).axes[0].get_legend()
        assert legend.get_title().get_text() == "part: only 400 of 600 trials"
        assert "95% interval" in [text.get_text() for text in legend.get_texts()]


@pytest.mark.parametrize("kind", ["heatmap", "groups"])
def test_marks_have_a_key(table, kind):
    frame = table().with_columns(pl.col("score").shuffle(1))
    legend = lowfar.plot(lowfar.evaluate(frame, metrics="tpr@0.1%"), kind).axes[0].get_legend()
    assert [line[0] for line in legend.get_title().get_text().splitlines()] == ["~", "*"]
