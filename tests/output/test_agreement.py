"""Every number in a figure, a table or a sentence is one of the JSON's, and they all agree."""

import math
import re
from decimal import Decimal
from functools import cache

import numpy as np
import polars as pl
import pytest
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

import lowfar
from lowfar.output.blocks import Table
from lowfar.output.figures.canvas import Canvas
from lowfar.output.report import sections
from lowfar.output.report.finding import finding
from lowfar.output.report.tables import comparison_blocks, group_blocks
from lowfar.output.text.summary import summary

SCORE, VOLUME = pl.col("score"), 100_000
#: Thresholds and p-values are matched as any number is. Words such as F1 hold none.
NUMBER = re.compile(r"(?<![\w.@])-?\d[\d,]*(?:\.\d+)?(?:e-?\d+)?(?![\w])")


def trials(size, sites=3, seed=0):
    """The site "s_g" raises all its scores, so it breaks a cap, but has the best curve."""
    random = np.random.default_rng(seed)
    label, site = random.random(size) < 0.3, np.arange(size) % sites
    is_raised = site == sites - 1
    score = random.normal(2 * label + 2.5 * is_raised + 3 * (is_raised & label))
    names = ["s_" + "".join("abcdefghij"[int(digit)] for digit in str(x)) for x in range(sites)]
    return pl.DataFrame(
        {
            "id": np.arange(size),
            "label": label,
            "score": score,
            "other": score + random.normal(size=size) - 3 * (label & (site == 1)),
            "site": np.array([*names[:-1], "raised"])[site],
        }
    )


def on_two_test_sets():
    frame = trials(2400)
    keys = [frame.filter(pl.col("id") % 2 == x).select("id", "label") for x in (0, 1)]
    return lowfar.evaluate(frame.select("id", "score"), key=keys, threshold=2.0, max_fpr=0.3)


def compared_on_two_test_sets():
    frame = trials(4000, 20)
    keys = [x.select("id", "label", "site") for x in (frame, frame.filter(pl.col("id") % 20 > 1))]
    scores = frame.select("id", "score", "other")
    return lowfar.compare(scores, key=keys, by="site", metrics="auc", **BOTH)


BOTH = {"score": ["score", "other"], "cluster": "none"}
ONE = {"score": "score", "cluster": "none"}
SPLIT = pl.when(pl.col("id") % 2 == 0).then(pl.lit("validation")).otherwise(pl.lit("test"))
CASES = {
    "a day": lambda: lowfar.evaluate(
        trials(3000), by="site", threshold=2.5, max_fpr=0.05, prevalence=0.01, volume=VOLUME, **ONE
    ),
    "no cap": lambda: lowfar.evaluate(trials(3000), **ONE),
    "many groups": lambda: lowfar.evaluate(
        trials(26_000, 130), by="site", threshold=2.5, max_fpr=0.02, metrics="auc", **ONE
    ),
    "few sources": lambda: lowfar.evaluate(
        trials(3000, 12).with_columns(kind=pl.col("id") % 5 > 1),
        score="score",
        cluster="site",
        by="kind",
        metrics=["tpr@1%", "tpr@0.1%"],
    ),
    "a comparison": lambda: lowfar.compare(trials(3000), by="site", max_fpr=0.05, **BOTH),
    "a comparison of many groups": lambda: lowfar.compare(
        trials(8000, 70), by="site", metrics="auc", **BOTH
    ),
    "a comparison with validation rows": lambda: lowfar.compare(
        trials(3000).with_columns(SCORE + (pl.col("id") % 2), split=SPLIT), **BOTH
    ),
    "several systems": lambda: lowfar.evaluate(trials(3000), by="site", **BOTH),
    "runs": lambda: lowfar.evaluate(
        pl.concat(trials(900, seed=x).with_columns(seed=x) for x in range(3)),
        by="site",
        threshold=2.5,
        **ONE,
    ),
    "test sets": on_two_test_sets,
}


@cache
def evaluated(case):
    return CASES[case]()


@cache
def report_figures(case):
    """Each figure of the report, on axes of its own, with its kind, subject and caption."""
    found = []

    def drawn(draw, _name):
        canvas = Canvas(Figure().add_subplot())
        found.append((draw.func.__self__, draw.args[0], canvas, draw(canvas)))
        return

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sections, "inline", drawn)
        view = evaluated(case).view()
        curves = view.curves(view.wholes, ["tradeoff", "band", "sweep", "stops"])
        subject = sections.Subject(curves, view)
        sections.sections(view, subject, {})
        if len(view.systems) > 1:
            sections.comparison(view, subject)
    return found


def numbers_in(value):
    if isinstance(value, dict):
        return [x for item in value.values() for x in numbers_in(item)]
    if isinstance(value, list):
        return [len(value), *(x for item in value for x in numbers_in(item))]
    if isinstance(value, str):  # As in the name of a metric, or in a note.
        return [float(x.replace(",", "")) for x in NUMBER.findall(value.replace("@", " "))]
    return [value] if isinstance(value, int | float) else []


@cache
def known_numbers(case):
    """Those of the JSON, and the few that sentences work out from one record of it."""
    record = evaluated(case).to_dict()
    known = [*numbers_in(record), 1 - record["data"]["confidence"], VOLUME]
    for spot in record["weak_spots"]:
        rest = (spot["all_errors"] - spot["errors"]) / (spot["all_trials"] - spot["trials"])
        known += [spot["errors"] / spot["trials"], rest]
    for point in record["operating_points"]:
        positives, negatives = point["tp"] + point["fn"], point["fp"] + point["tn"]
        known += [negatives / (positives + negatives), negatives / positives]
        known.append(1 / (point.get("deployed_precision") or 1))
    if validation := record["data"]["validation"]:
        known.append(sum(validation.values()))
    return np.array(known, dtype=float)


def unknown_numbers(case, texts):
    """A number matches if it lies within its last digit of a known one, or of its percentage."""
    known = known_numbers(case)
    known = np.concatenate([known, 100 * known])
    return [
        (number, text)
        for text in texts
        for number in NUMBER.findall(re.sub(r"Only \d+ of \d+ groups|<0\.0001", "", text))
        for exact in [Decimal(number.replace(",", ""))]
        if not (abs(known - float(exact)) < 10.0 ** exact.as_tuple().exponent).any()
    ]


def texts_of(blocks):
    for block in blocks:
        if isinstance(block, Table):
            yield from (block.title, *block.header, *block.footnotes)
            yield from (str(cell) for row in block.rows for cell in row)
        elif not getattr(block, "is_whole", False):
            yield block.text


@pytest.mark.parametrize("case", CASES)
def test_every_number_in_a_sentence_or_a_table_is_in_the_json(case):
    view = evaluated(case).view()
    texts = [*texts_of(summary(view)), *texts_of(summary(view, in_full=True))]
    for system in view.wholes:
        found = finding(view, system)
        texts += [found.verdict.headline, *found.weak_spots, *(x for _, x in found.points)]
    for _kind, _subject, canvas, caption in report_figures(case):
        labels = [label for label, _handle in canvas.keys if "minDCF" not in label]
        texts += [caption, *canvas.remarks, *labels]
    assert len(texts) > 50
    assert unknown_numbers(case, texts) == []


def test_a_wrong_number_would_be_noticed():
    fpr = evaluated("a day").to_dict()["operating_points"][0]["fpr"]
    assert len(unknown_numbers("a day", [f"{fpr:.3%}", f"{fpr + 0.0001:.3%}"])) == 1


def record_of(record, system, metric, group):
    """Its value and its ends, or no ends if it is unresolved."""

    def is_own(x):
        return x["system"] == system and list(x["group"].values()) == group

    for x in filter(is_own, record["results"]):
        if x["metric"] == metric.name:
            return [x["value"], *([] if x["unresolved"] else [x["low"], x["high"]])]
    point = next(filter(is_own, record["operating_points"]))
    return [point[metric.name + end] for end in ("", "_low", "_high")]


@pytest.mark.parametrize("case", CASES)
def test_every_dot_and_bar_is_its_rows_record(case):
    record, checked = evaluated(case).to_dict(), 0
    values = {str(x): x for row in record["results"] for x in row["group"].values()}
    for kind, subject, canvas, _caption in report_figures(case):
        if kind.name not in ("groups", "versus", "systems"):
            continue
        names = [label.get_text().split()[0] for label in canvas.ax.get_yticklabels()]
        bars = [x.get_segments() for x in canvas.ax.collections if isinstance(x, LineCollection)]
        left = canvas.ax.get_xlim()[0] if canvas.ax.get_xscale() == "log" else -math.inf
        for at, system in enumerate(subject.systems if kind.name == "versus" else [None]):
            for row, (name, x) in enumerate(
                zip(names, canvas.ax.lines[at].get_xdata(), strict=True)
            ):
                if kind.name == "systems":
                    own = subject.systems[row].pooled
                    place = own.system, subject.metric, list(own.group.values())
                else:
                    owner = (system or subject.systems[0]).pooled.system
                    place = owner, subject.metric, [values[name]]
                expected = np.maximum(record_of(record, *place), left).tolist()
                ends = bars[at][row].reshape(-1, 2)[:, 0].tolist()
                assert [x, *ends] == expected
                checked += 1
    assert checked or case == "test sets"


@pytest.mark.parametrize("case", [name for name in CASES if "compar" in name or "several" in name])
def test_a_figure_of_systems_shows_the_metric_of_the_table_under_it(case):
    shown, _folded = comparison_blocks(evaluated(case).view())
    tables = {x.title.partition(", by")[0] for x in shown if ", by" in x.title}
    figures = {
        x.metric.title for kind, x, *_ in report_figures(case) if kind.section == "comparison"
    }
    assert len(figures) == 1
    assert tables <= figures
    assert tables or not evaluated(case).plan.by


def test_no_band_is_drawn_where_the_table_says_unresolved():
    found = evaluated("few sources")
    assert found.to_dict()["results"][0]["unresolved"]
    for kind, _subject, canvas, _caption in report_figures("few sources"):
        if kind.name in ("roc", "det"):
            bands = [x for x in canvas.ax.collections if isinstance(x, PolyCollection)]
            assert all(path.vertices[:, 0].min() > 0.01 for x in bands for path in x.get_paths())


def test_a_cut_list_keeps_the_group_that_breaks_the_cap():
    found = evaluated("many groups")
    assert found.to_dict()["operating_points"][0]["breaches"][0]["group"] == {"site": "raised"}
    tables = [x for x in group_blocks(found.view(), found.systems[0]) if isinstance(x, Table)]
    for table in tables:
        assert len(table.rows) == 121
        assert "raised" in [row[0] for row in table.rows]
    drawn = [
        canvas for kind, _, canvas, _ in report_figures("many groups") if kind.name == "groups"
    ]
    assert len(drawn) == 3
    for canvas in drawn:
        assert "raised" in [label.get_text() for label in canvas.ax.get_yticklabels()]


def test_a_cut_comparison_keeps_each_systems_worst_group():
    found = evaluated("a comparison of many groups")
    worst = {x["worst"]["site"] for x in found.to_dict()["breakdowns"]}
    ax = lowfar.plot(found, "versus").axes[0]
    table = comparison_blocks(found.view())[0][-1]
    assert len(worst) == 2
    assert worst <= {label.get_text() for label in ax.get_yticklabels()}
    assert worst <= {row[0] for row in table.rows}


def test_the_report_draws_each_system_once_over_the_groups_of_all_test_sets(monkeypatch):
    found, drawn = compared_on_two_test_sets(), []
    inline = sections.inline
    monkeypatch.setattr(sections, "inline", lambda *x: drawn.append(x[0]) or inline(*x))
    view = found.view()
    sections.comparison(view, sections.Subject(view.curves(view.wholes, ()), view))
    assert [x.name for x in drawn[-1].args[0].systems] == ["score", "other"]
    labels = lowfar.plot(found, "versus").axes[0].get_yticklabels()
    assert any("s_b" in label.get_text() for label in labels)
    assert "score is significantly better on AUC." in str(found)


def test_a_figure_of_systems_by_group_marks_what_is_unresolved():
    found = lowfar.compare(trials(900), by="site", metrics="tpr@1%", **BOTH)
    labels = lowfar.plot(found, "versus").axes[0].get_yticklabels()
    assert [label.get_text()[-1] for label in labels] == ["*"] * 3


def test_an_example_threshold_is_described_by_its_measured_rate():
    found = lowfar.evaluate(trials(3000), **ONE)
    fpr = found.to_dict()["operating_points"][0]["fpr"]
    assert f"a threshold that flags {fpr:.3%} of the negatives" in repr(found)


def test_means_over_runs_say_so():
    for kind, _subject, canvas, _caption in report_figures("runs"):
        remark = "Only seed 0, the first of 3" if "sweep" in kind.traces else "Mean of 3 runs"
        assert remark in canvas.remarks
    for block in summary(evaluated("runs").view(), in_full=True):
        if isinstance(block, Table):
            assert re.search("[Mm]ean", " ".join([*block.key, *block.footnotes])), block.caption


def test_a_short_output_has_two_notes_that_name_their_figures(table):
    frame = table().with_columns(source=pl.int_range(600) % 9)
    options = {"metrics": ["fpr@1%", "tpr@1%", "tpr"], "max_fpr": 0.01, "by": "rate"}
    short, full = (repr(lowfar.evaluate(frame, verbose=x, **options)) for x in (False, True))
    assert re.findall("^Note.*?:", short, re.MULTILINE) == [
        "Note on the threshold:",
        "Note on FPR at TPR 1%:",
    ]
    assert "more notes, add verbose=True" in short
    assert full.count("\nNote on ") > 2
