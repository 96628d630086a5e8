import re
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from rich.cells import cell_len
from sklearn.metrics import roc_curve

import lowfar
from lowfar.cli.main import main
from lowfar.evaluation.curves.sampling import thinned_curve
from lowfar.evaluation.curves.sweep import sweep
from lowfar.options.figures import FigureOptions
from lowfar.output.figures import fonts
from lowfar.output.figures.registry import all_kinds
from lowfar.output.shortening import told_apart
from tests.refusal import refused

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
    lines = lowfar.plot(scores, "det").axes[0].lines
    eer, cost = (x for x in lines if x.get_marker() in ("o", "D") and len(x.get_xdata()))
    assert eer.get_xydata().tolist() == [[lowfar.eer(scores)] * 2]
    ((fpr, fnr),) = cost.get_xydata()
    assert fnr + 99 * fpr == pytest.approx(lowfar.min_dcf(scores, prior=0.01))


def test_det_names_its_marks_where_no_curve_can_cross_them(three_systems):
    ax = lowfar.plot(three_systems, "det").axes[0]
    names = [text.get_text() for text in ax.get_legend().get_texts()]
    assert names[-2:] == ["EER", "minDCF (prior 0.01)"]
    assert {text.get_text() for text in ax.texts} <= {"Too few negatives"}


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


@pytest.fixture(scope="module")
def searches():
    """Each of 60 probes against a gallery of 30, in which the first is its mate."""
    scores = np.random.default_rng(0).normal(size=(60, 30)) + 2 * (np.arange(30) == 0)
    probe, place = np.indices(scores.shape).reshape(2, -1)
    trials = {"enrol": (probe + place) % 30, "probe": probe, "label": place == 0}
    frame = pl.DataFrame(trials | {"score": scores.ravel()})
    return scores, lowfar.evaluate(frame, id=["enrol", "probe"], metrics="rank@1")


def test_the_cmc_is_the_share_of_mates_within_each_rank(searches):
    scores, found = searches
    mate_ranks = (scores >= scores[:, :1]).sum(axis=1)
    ranks, rates = lowfar.plot(found, "cmc").axes[0].lines[0].get_data()
    assert (ranks[0], ranks[-1]) == (1, mate_ranks.max())
    assert rates.tolist() == [(mate_ranks <= rank).mean() for rank in ranks]


@pytest.fixture(scope="module")
def with_sources(table):
    return lowfar.evaluate(table().with_columns(source=pl.int_range(600) % 40), claims="z")


@pytest.mark.parametrize("kind", all_kinds().values(), ids=lambda kind: kind.name)
@pytest.mark.parametrize("lang", ["en", "zh"])
def test_every_figure_fits_a_column(with_sources, searches, needs, kind, lang):
    needs(lang == "en" or has_chinese_font(), "A Chinese font")
    found = searches[1] if kind.name == "cmc" else with_sources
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
    found = lowfar.evaluate(table().select("label", prediction=pl.col("score") > 1), lang="zh")
    with refused("no_chinese_font"):
        lowfar.plot(found, "prevalence", output=tmp_path / "figure.png")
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
    ("options", "code"),
    [
        ({"kind": "rock"}, "unknown_choice"),
        ({"kind": "errors"}, "figure_of_one_system"),
        ({"kind": "heatmap", "system": "a"}, "figure_needs"),
        ({"system": "c"}, "unknown_choice"),
        ({"output": "roc.gif"}, "unknown_output_format"),
        ({"width": 0}, "bad_width"),
        ({"name": "one"}, "names_do_not_fit"),
        ({"bands": "some"}, "unknown_choice"),
        ({"xlim": "20%,1%"}, "bad_limits"),
        ({"xlim": "0,1,20"}, "bad_limits"),
        ({"ylim": (0.1, 20)}, "limits_not_rates"),
        ({"kind": "systems", "ylim": (0, 1)}, "limits_on_names"),
    ],
)
def test_bad_requests(options, code):
    scores = lowfar.Scores(positives=[1], negatives=[0])
    with refused(code):
        lowfar.plot({"a": scores, "b": scores}, **options)


def legend_of(figure):
    return [text.get_text() for text in figure.axes[0].get_legend().get_texts()]


@pytest.fixture(scope="module")
def three_systems():
    labels, values = normal_scores(2000)
    shifts = {"poor": -1, "best": 1, "fair": 0}
    return {k: lowfar.Scores.from_labels(labels, values + by * labels) for k, by in shifts.items()}


@pytest.mark.parametrize("kind", ["det", "roc", "pr"])
def test_limits_and_names(three_systems, kind):
    figure = lowfar.plot(three_systems, kind, xlim="0.2%,20%", ylim=(0.01, 0.6), name=[*"ABC"])
    ax = figure.axes[0]
    assert (*ax.get_xlim(), *ax.get_ylim()) == (0.002, 0.2, 0.01, 0.6)
    assert all(0.002 <= tick <= 0.2 for tick in ax.get_xticks())
    assert len(ax.get_xticks()) > 2
    assert legend_of(figure)[:3] == [*"ABC"]


@pytest.mark.parametrize(
    ("options", "banded"), [({}, [1]), ({"bands": "all"}, [0, 1, 2]), ({"bands": "none"}, [])]
)
def test_only_the_best_system_has_a_band_by_default(three_systems, options, banded):
    ax = lowfar.plot(three_systems, "det", **options).axes[0]
    colours = [matplotlib.colors.to_hex(band.get_facecolor()[0]) for band in ax.collections]
    assert colours == [ax.lines[at].get_color() for at in banded]


def test_long_names_are_told_apart_and_have_a_key():
    names = [f"/experiments/steganalysis/run{at}/evaluation/scores.txt" for at in (1, 2)]
    figure = lowfar.plot(dict.fromkeys(names, lowfar.Scores(positives=[1], negatives=[0])))
    labels = [f"…alysis/run{at}/evaluation/scores.txt" for at in (1, 2)]
    assert legend_of(figure)[:2] == labels
    key = figure.texts[0].get_text().replace("\n", "")
    assert key == f"{labels[0]} = {names[0]}{labels[1]} = {names[1]}"


@given(
    st.lists(st.lists(st.sampled_from(["ab" * 6, "载密" * 4, "/", "_", "1", "2"])).map("".join)),
    st.integers(8, 30),
)
def test_labels_fit_and_differ_as_their_names_do(names, width):
    labels = told_apart(names, width)
    assert len(set(labels)) == len(set(names)) == len(set(zip(names, labels, strict=True)))
    for name, label in zip(names, labels, strict=True):
        assert label == name if cell_len(name) <= width else cell_len(label) <= width


def test_chinese_names_do_not_touch_in_the_heat_map(table, needs):
    needs(has_chinese_font(), "A Chinese font")
    devices = ["佳能相机", "尼康相机", "索尼手机", "华为手机", "小米手机", "扫描仪器"]
    frame = table().with_columns(device=pl.Series(devices * 100))
    found = lowfar.evaluate(frame, by=["algorithm", "device"], metrics="auc")
    ax = lowfar.plot(found, "heatmap").axes[0]
    labels = ax.get_xticklabels()
    assert sorted(label.get_text() for label in labels) == sorted(devices)
    places = ax.transData.transform([(at, 0) for at in range(6)])[:, 0] * 72 / ax.figure.dpi
    # Slanted lines are clear of each other if they lie more than their height apart.
    apart = np.diff(places) * np.sin(np.radians(labels[0].get_rotation()))
    assert apart.min() > 1.2 * labels[0].get_fontsize()


def test_groups_are_drawn_at_the_deployed_threshold(table):
    """A scanner that raises all its scores would look fine at a threshold of its own."""
    device = pl.Series(["camera", "phone", "scanner"] * 200)
    frame = table().select(
        "label", score=pl.col("score") + 2 * (device == "scanner").cast(int), device=device
    )
    ax = lowfar.plot(lowfar.evaluate(frame, by="device", threshold=2), "groups").axes[0]
    covers = frame.filter(label="cover").group_by("device").agg((pl.col("score") >= 2).mean())
    assert ax.get_xlabel() == "FPR, as deployed"
    assert ax.lines[0].get_xdata().tolist() == covers.sort("device")["score"].to_list()


def test_a_band_is_drawn_at_the_median_of_its_trials(table):
    is_stego = pl.col("label") == "stego"
    frame = table().with_columns(rate=(pl.int_range(600) + 1) / 1000 * is_stego)
    found = lowfar.evaluate(frame, by="rate:0,0.2,0.4,0.6", metrics="auc")
    rates = frame.filter(is_stego)["rate"].to_numpy()
    medians = [np.median(rates[(low < rates) & (rates <= low + 0.2)]) for low in (0, 0.2, 0.4)]
    xs, ys = lowfar.plot(found, "rate").axes[0].lines[0].get_data()
    assert xs == pytest.approx(medians, abs=0.004)
    assert ys.tolist() == found.to_polars().drop_nulls("rate")["value"].to_list()


def test_threads_change_neither_the_reports_nor_matplotlibs_settings(table, tmp_path):
    found = lowfar.evaluate(table().select("label", prediction=pl.col("score") > 1))

    def saved(at):
        (tmp_path / str(at)).mkdir()
        found.save(path := tmp_path / str(at) / "report.html", lang=["en", "zh"][at % 2])
        return path.read_bytes()

    with matplotlib.rc_context({"font.size": 19}), ThreadPoolExecutor(6) as threads:
        before, alone = matplotlib.rcParams.copy(), [saved(0), saved(1)]
        assert list(threads.map(saved, range(2, 8))) == alone * 3
        assert matplotlib.rcParams.copy() == before


def test_the_help_and_the_docstring_list_every_kind():
    kinds = [
        {kind.name for kind in all_kinds().values() if kind.per_system == one}
        for one in (False, True)
    ]
    for text in (FigureOptions.declared()["kind"].help, " ".join(lowfar.plot.__doc__.split())):
        listed = re.findall(r"Of (?:all systems|one): (.*?)\.", text)
        assert [set(part.split(", ")) for part in listed] == kinds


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
