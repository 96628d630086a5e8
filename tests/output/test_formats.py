import csv
import json
import re
import shutil
import subprocess
import sys
import unicodedata

import openpyxl
import polars as pl
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

import lowfar
from lowfar.cli.main import main
from lowfar.output.blocks import Table, visible
from lowfar.output.writers.latex import render
from tests.refusal import refused

SCORE = pl.col("score")


def saved(evaluation, path, **options):
    evaluation.save(path, **options)
    return path.read_text(encoding="utf-8-sig")


def compiled(folder, *names):
    """The log of a paper that holds these files."""
    inputs = "".join(rf"\input{{{name}}}" for name in names)
    (folder / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}"
        rf"\begin{{document}}{inputs}\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log
    return log


def test_markdown_keeps_names_as_text(hostile, hostile_names, tmp_path):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = parser.parse(saved(hostile, tmp_path / "t.md"))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close"}
    assert {*map(visible, hostile_names)} <= {child.content for child in inline}


def test_latex_keeps_names_as_text(hostile, tmp_path):
    text = saved(hostile, tmp_path / "t.tex")
    assert r"\$\textbackslash{}frac\{\$ 50\% a\_b \& \#1 \textasciitilde{}" in text
    assert r"\frac" not in re.sub("(?m)^%.*", "", text)


def test_latex_prints_only_tables_with_their_own_captions_labels_and_keys(table, tmp_path):
    frame = table().with_columns(pl.col("score").shuffle(1).alias("a\n\\input{x}"))
    found = lowfar.evaluate(
        frame, score=frame.columns[1::3], by="algorithm", metrics="tpr@0.1%", max_fpr=0.1
    )
    text = saved(found, tmp_path / "t.tex")
    floats = r"(?s)\\begin\{table\}.*?\\end\{table\}"
    tables, rest = re.findall(floats, text), re.sub(floats, "", text)
    assert all(line.startswith("% ") for line in rest.splitlines() if line)
    assert found.signature in rest
    for command in ("caption", "label"):
        assert len(set(re.findall(rf"\\{command}\{{.+\}}", text))) == len(tables) > 8
    assert r"\label{tab:t-score-results-by-algorithm}" in text
    for mark in ("{*}", r"\textasciitilde{}"):
        marked = [mark in one.split(r"\bottomrule")[0] for one in tables]
        assert any(marked)
        assert marked == [rf"\footnotesize {mark}" in one for one in tables]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_latex_compiles_and_fits_the_page(table, hostile_names, tmp_path):
    frame = table(6000).with_columns(
        *((SCORE + SCORE.shuffle(at)).alias(f"s{at}") for at in range(7)),
        g=pl.Series([f"{n}{k}" for n in hostile_names[:4] for k in range(15)] * 100),
    )
    lowfar.evaluate(frame, score="score", by="g", max_fpr=0.1).save(tmp_path / "t.tex")
    systems = [f"s{at}" for at in range(7)]
    lowfar.compare(frame, score=systems, by="g", metrics="auc").save(tmp_path / "many.tex")
    log = compiled(tmp_path, "t", "many")
    assert not re.findall("Overfull.*|Float too large.*|multiply.defined", log)


def test_latex_sets_greek_letters_and_signs(table, tmp_path):
    blocks = (0xA1, 0xAB), (0xAC, 0xB8), (0x370, 0x3E2), (0x2070, 0x208F), (0x2190, 0x2300)
    found = [chr(code) for block in blocks for code in range(*block)]
    signs = [x for x in found if re.search("GREEK|SCRIPT", unicodedata.name(x, ""))]
    signs += [x for x in found if unicodedata.category(x) == "Sm"]

    def written(name):
        frame = table().rename({"algorithm": "ε"})
        found = lowfar.evaluate(frame, name=name, rows="system", columns="ε", metrics="auc")
        return saved(found, tmp_path / "t.tex")

    expected = r"$\alpha$-Net $\lambda$$\Omega$\textsuperscript{2}$\neq${R}＄\$"
    assert expected in written("α-Net λΩ²≠ℝ＄$")
    if shutil.which("pdflatex"):
        (tmp_path / "all.tex").write_text(
            render([Table(header=["x"], rows=[*map(list, signs)])], "")
        )
        written("α-Net")
        compiled(tmp_path, "t", "all")


@pytest.mark.parametrize("call", [lowfar.compare, lowfar.evaluate])
def test_each_system_has_its_value_in_each_group(table, tmp_path, call):
    frame = table().with_columns(other=SCORE + SCORE.shuffle(1))
    found = call(frame, score=["score", "other"], by="algorithm", metrics=["eer", "auc"])
    rows = found.to_polars().filter(algorithm="WOW", metric="auc")
    line = r"WOW\D+{:.4f}[^\n]+{:.4f}".format(*rows["value"])
    texts = [saved(found, tmp_path / f"t.{end}") for end in ("md", "tex")]
    texts.append(re.sub(r">\s+", ">", saved(found, tmp_path / "t.html")))
    for text in texts + [repr(found)] * (call is lowfar.compare):
        assert re.search(line, text.split("AUC, by algorithm")[1])


def test_the_best_is_bold_and_marked_only_if_significant(table, tmp_path):
    frame = table().with_columns(near=SCORE + SCORE.shuffle(1) / 1000, noise=SCORE.shuffle(2))

    def eer_row(call, rival, extension):
        found = call(frame, score=[rival, "score"], metrics="eer", higher_means="positive")
        return re.search(r"EER [&|].*", saved(found, tmp_path / f"t.{extension}"))[0]

    assert re.fullmatch(
        r"EER & [^&{]* & \\textbf\{.*\}.*\$\^\\dagger\$ \\\\",
        eer_row(lowfar.compare, "noise", "tex"),
    )
    assert re.fullmatch(
        r"EER \| [^|*]* \| \*\*.*\*\* \(.*\)† \|", eer_row(lowfar.compare, "noise", "md")
    )
    assert re.fullmatch(
        r"EER \| [^|*]* \| \*\*.*\*\* \(.*\) \|", eer_row(lowfar.evaluate, "noise", "md")
    )
    assert "†" not in eer_row(lowfar.compare, "near", "md")


def test_spreadsheets_hold_no_formula(hostile, hostile_names, tmp_path):
    rows = list(csv.reader(saved(hostile, tmp_path / "t.csv").splitlines()))
    assert "'" + hostile_names[2] in {cell for row in rows for cell in row}
    hostile.save(tmp_path / "t.xlsx")
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    # A workbook stores a control character as _xHHHH_.
    stored = {name.replace("\x1b", "_x001B_") for name in hostile_names}
    assert stored <= {cell.value for cell in cells}


@pytest.mark.parametrize(
    "scores",
    [SCORE, (SCORE * 50).cast(pl.Int64) + 2**62 + 1, SCORE.round(0) * float("inf")],
    ids=["floats", "huge integers", "infinite"],
)
def test_every_format_keeps_values_and_exact_thresholds(table, tmp_path, scores):
    frame = table().with_columns(score=scores).fill_nan(0)
    lowfar.evaluate(frame, by="none").save(
        *(tmp_path / f"t.{end}" for end in ("json", "csv", "xlsx"))
    )
    expected = json.loads((tmp_path / "t.json").read_text())["results"]
    header, *rows = openpyxl.load_workbook(tmp_path / "t.xlsx")["results"].values
    in_csv = csv.DictReader((tmp_path / "t.csv").read_text(encoding="utf-8-sig").splitlines())
    library = lowfar.Scores.from_labels(frame["label"], frame["score"])
    for found in ([dict(zip(header, row, strict=True)) for row in rows], in_csv):
        for row, record in zip(found, expected, strict=True):
            assert float(row["value"]) == pytest.approx(record["value"], rel=1e-14)
            if record["threshold"] is not None:
                counts = library.at(row["threshold"])
                assert (counts.fp, counts.fn) == (record["fp"], record["fn"])


def test_a_notebook_shows_tables(hostile):
    shown = hostile._repr_html_()
    assert "<table" in shown
    assert "&lt;/script&gt;&lt;img" in shown
    assert "<img" not in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate -o good.md -o bad.docx", "must end in one of"),
        ("evaluate -o good.md -o absent/a.html", "folder does not exist"),
        ("evaluate -o a.md -o ./a.md", "two outputs"),
        ("evaluate -o a.csv --outcomes a.csv", "two outputs"),
        ("compare -o broken.csv", "one of the inputs"),
        ("evaluate -o link.html", "one of the inputs"),
        ("threshold -o broken.csv", "one of the inputs"),
        ("plot -o a.html", "must end in one of"),
    ],
)
def test_outputs_are_checked_before_the_input_is_read(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "broken.csv").write_text("label,score\n")
    (tmp_path / "link.html").symlink_to("broken.csv")
    done = CliRunner().invoke(main, [*arguments.split(), "broken.csv"])
    assert done.exit_code == 2
    assert message in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["broken.csv", "link.html"]


def test_an_input_is_safe_after_a_change_of_folder(scores_file, monkeypatch):
    monkeypatch.chdir(scores_file.parent)
    found = lowfar.evaluate(scores_file.name)
    monkeypatch.chdir("..")
    with refused("output_is_input"):
        found.save(scores_file)


def test_printing_imports_no_library_of_another_format(scores_file):
    code = "import sys, lowfar; print(lowfar.evaluate(sys.argv[1]), *sys.modules)"
    printed = subprocess.check_output([sys.executable, "-X", "utf8", "-c", code, scores_file])
    unused = [
        "matplotlib",
        "jinja2",
        "xlsxwriter",
        "polib",
        "distributed",
        "lowfar.output.writers.latex",
    ]
    unused += [
        "lowfar.output.writers.records",
        "lowfar.scale.tables",
        "lowfar.reading.formats.embeddings",
        "lowfar.reading.formats.excel",
    ]
    assert not {name.encode() for name in unused} & set(printed.split())
