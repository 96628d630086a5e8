import json
import re
import shutil
import subprocess
import sys

import openpyxl
import polars as pl
import pytest
from click.testing import CliRunner
from sklearn.metrics import roc_auc_score

import lowfar
from benchmarks.paper_table import DETECTORS, SCRIPT, arguments, experiment, largest_gap
from lowfar.cli.main import main
from lowfar.output.tables.paper_table import layout_table
from lowfar.output.text import numbers
from lowfar.wording.language import language
from tests.refusal import refused

SCORE = pl.col("score")


def markdown_rows(path):
    lines = [line for line in path.read_text("utf-8").splitlines() if line.startswith("|")]
    return [line.strip("| ").split(" | ") for line in lines if "--" not in line]


def compiled(folder, *names):
    inputs = "".join(rf"\input{{{name}}}" for name in names)
    (folder / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{inputs}\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log
    assert not re.findall("Overfull.*|Float too large.*", log)
    return log


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    """The folder in which one command, and the usual script, have each made the paper's table."""
    folder = tmp_path_factory.mktemp("paper")
    experiment(covers=40).write_csv(scores := folder / "scores.csv")
    outputs = [f"--output={folder}/table.{end}" for end in ("tex", "md", "xlsx", "json")]
    done = CliRunner().invoke(main, [*arguments(scores), *outputs], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    (folder / "printed.txt").write_text(done.stdout, "utf-8")
    subprocess.run(
        [sys.executable, "-c", SCRIPT, scores, folder / "script", *DETECTORS], check=True
    )
    return folder


def test_the_papers_table_has_the_scripts_figures_in_every_format(paper):
    ours, script = (json.loads((paper / f"{x}.json").read_text()) for x in ("table", "script"))
    assert largest_gap(ours["results"], script) < 1e-12
    script.sort(
        key=lambda x: (x["algorithm"].lower(), list(DETECTORS).index(x["system"]), x["rate"])
    )
    expected = [100 * cell[key] for cell in script for key in ("mean", "std")]
    (sheet,) = openpyxl.load_workbook(paper / "table.xlsx")
    texts = [(paper / name).read_text("utf-8") for name in ("table.tex", "table.md", "printed.txt")]
    for text in [*texts, str(list(sheet.values))]:
        shown = re.findall(r"([\d.]+) (?:±|\$\\pm\$) ([\d.]+)", text)
        assert [float(x) for pair in shown for x in pair] == pytest.approx(expected, abs=0.00501)


def test_the_best_detector_is_bold_in_each_cell(paper):
    script = pl.read_json(paper / "script.json")
    best = script.filter(pl.col("mean") - pl.col("mean").min().over("algorithm", "rate") < 1e-12)
    header, *rows = markdown_rows(paper / "table.md")
    bold = {
        (row[0], row[1], float(title.removeprefix("rate ")))
        for row in rows
        for title, cell in zip(header, row, strict=True)
        if cell.startswith("**")
    }
    assert bold == set(best.select("algorithm", "system", "rate").rows())
    (sheet,) = openpyxl.load_workbook(paper / "table.xlsx")
    assert sum(cell.font.b for row in sheet.iter_rows() for cell in row) == len(bold)
    assert (paper / "table.tex").read_text().count(r"\textbf") == len(bold)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_it_is_one_latex_table_on_one_page_however_it_is_laid_out(paper):
    options = {"score": list(DETECTORS), "over": "seed", "metrics": "pe", "no_intervals": True}
    sides = ["algorithm", "rate", "system"]
    lowfar.evaluate(paper / "scores.csv", rows=sides, **options).save(paper / "tall.tex")
    lowfar.evaluate(paper / "scores.csv", columns=sides[:2], **options).save(paper / "wide.tex")
    for name in ("table", "tall", "wide"):
        text = (paper / f"{name}.tex").read_text()
        assert text.count(r"\begin{tabular}") == 1
        assert r"$P_\mathrm{E}$" in text
        assert "(1 page" in compiled(paper, name)


@pytest.fixture
def two(table):
    return table(2000).with_columns(noisy=SCORE + 2 * SCORE.shuffle(1))


@pytest.mark.parametrize(
    ("options", "header", "first"),
    [
        ({"rows": "algorithm"}, ["algorithm", "score", "noisy"], ["HUGO"]),
        ({"rows": 3, "columns": "metric"}, ["algorithm", "System", "EER (%)"], ["HUGO", "score"]),
        ({"columns": "System"}, ["Metric", "score", "noisy"], ["EER (%)"]),
        ({"rows": "system", "columns": "rate:0.1"}, ["System", "≤ 0.1", "> 0.1"], ["score"]),
        ({"rows": "system", "by": "algorithm"}, ["System", "HUGO", "WOW"], ["score"]),
        ({"rows": "system", "name": ["Ours", "Theirs"]}, ["System", "EER (%)"], ["Ours"]),
    ],
)
def test_whatever_varies_gets_a_side(two, options, header, first):
    found = layout_table(
        lowfar.evaluate(two, score=["score", "noisy"], metrics="eer", **options).view()
    )
    assert (list(found.header), found.rows[0][: found.names]) == (header, first)
    assert all(cell.value for row in found.rows for cell in row[found.names :])


@pytest.mark.parametrize("call", [lowfar.evaluate, lowfar.compare])
def test_a_significant_lead_is_marked_cell_by_cell(two, call):
    same_on_wow = two.with_columns(
        noisy=pl.when(algorithm="HUGO").then(SCORE - 1).otherwise(SCORE + SCORE.shuffle(1) / 100)
    )
    found = call(same_on_wow, score=["noisy", "score"], metrics="auc", rows="algorithm")
    hugo, wow = layout_table(found.view()).rows
    assert [(cell.bold, cell.mark) for cell in hugo[1:]] == [(False, ""), (True, "†")]
    assert [cell.mark for cell in wow[1:]] == ["", ""]


def marks(frame, **options):
    found = lowfar.evaluate(frame, metrics="auc", rows="algorithm", **options)
    by_group = ["".join(cell.mark for cell in row[1:]) for row in layout_table(found.view()).rows]
    return by_group, layout_table(found.view()).footnotes, {note.code for note in found.notes}


def test_a_table_says_why_it_has_no_mark(two):
    options = {"score": ["score", "noisy"]}
    assert marks(two, **options)[0] == ["†", "†"]
    assert marks(two, no_intervals=True, **options)[:2] == (["", ""], [])

    alike = two.with_columns(noisy=SCORE + SCORE.shuffle(1) / 100)
    assert "No system is significantly better" in marks(alike, **options)[1][0]

    on_other_trials = pl.concat(
        two.select("label", "algorithm", system=pl.lit(name), score=name)
        for name in options["score"]
    )
    assert "leads_untested" in marks(on_other_trials)[2]


def test_a_cell_is_tested_although_a_system_lacks_another(two):
    lacking = two.with_columns(noisy=pl.when(algorithm="WOW").then(None).otherwise("noisy"))
    assert marks(lacking, score=["score", "noisy"], missing="drop")[0] == ["†", ""]


def test_values_alone_are_numbers_in_a_workbook(two, tmp_path):
    found = lowfar.evaluate(
        two, score="score", metrics="eer", rows="algorithm", no_intervals=True, digits=1
    )
    found.save(tmp_path / "t.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "t.xlsx").active["B2"]
    result = found.to_dict()["results"][1]
    assert (cell.value, cell.number_format) == (pytest.approx(100 * result["value"]), "0.0")
    assert result["low"] is None


def test_bad_layouts_and_names(two):
    with refused("laid_out_twice"):
        lowfar.evaluate(two, score="score", rows="rate", columns="rate:0.1")
    for names in (["one"], ["same", "same"]):
        with refused("names_do_not_fit"):
            lowfar.evaluate(two, score=["score", "noisy"], name=names)


@pytest.mark.parametrize(
    ("digits", "value", "unit", "shown"),
    [
        (None, 0.7297, "rate", "73.0%"),
        (2, 0.7297, "rate", "72.97%"),
        (0, 0.7297, "rate", "73%"),
        (2, 0.7297, "number", "0.73"),
        (2, 1, "rate", "100.00%"),
        (1, 0.99996, "rate", "99.996%"),
        (2, 0.00004, "rate", "0.004%"),
        (2, 1234, "count", "1,234"),
    ],
)
def test_digits_never_make_a_figure_perfect(digits, value, unit, shown):
    with language("en", digits=digits):
        assert numbers.figure(value, unit) == shown


def test_an_interval_from_zero_starts_at_zero():
    assert numbers.interval(0, 37_000, "count") == "0–37,000"
    assert numbers.interval(0, 20_000, "number") == "0.0000–20,000.0000"


def test_systems_stacked_in_a_column_are_a_side_under_that_name(two):
    stacked = two.with_row_index("id").unpivot(
        ["score", "noisy"], index=["id", "label", "algorithm"], variable_name="detector"
    )
    found = lowfar.compare(
        stacked, score="value", metrics="auc", rows="Detector", columns="algorithm"
    )
    rows = {name: [cell.mark for cell in cells] for name, *cells in layout_table(found.view()).rows}
    assert rows == {"score": ["†", "†"], "noisy": ["", ""]}


def test_test_sets_are_columns_in_the_order_given(two, tmp_path):
    trials = two.select("label", "score", file=pl.format("f{}", pl.int_range(pl.len())))
    keys = {"O": trials.head(300), "E": trials, "H": trials.tail(900)}
    for name, rows in keys.items():
        rows.drop("score").write_csv(tmp_path / f"{name}.csv")
    paths = [tmp_path / f"{name}.csv" for name in keys]
    found = lowfar.evaluate(trials.drop("label"), key=paths, metrics="auc", columns="test_set")
    table = layout_table(found.view())
    assert table.header[1:] == list(keys)
    expected = [roc_auc_score(x["label"] == "stego", x["score"]) for x in keys.values()]
    assert [cell.number for cell in table.rows[0][1:]] == pytest.approx(expected)
    assert all(row.deployed for row in found.systems[0].totals)  # Figures draw each there.

    plain = lowfar.evaluate(trials.drop("label"), key=paths, metrics="auc", digits=4)
    lines = [x.split() for x in repr(plain).splitlines() if x.startswith(("O ", "E ", "H "))]
    assert [x[0] for x in lines] == list(keys)
    assert [float(x[3]) for x in lines] == pytest.approx(expected, abs=5e-5)
