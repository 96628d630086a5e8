import re
from string import Formatter

import polars as pl
import polib
import pytest
from click.testing import CliRunner
from rich.cells import cell_len

import lowfar
from lowfar.cli.main import main
from lowfar.output.blocks import Paragraph
from lowfar.output.writers import terminal
from lowfar.wording.language import _ as worded
from lowfar.wording.language import language
from lowfar.wording.reader import CATALOGUES
from tools.messages import messages


def fields(template):
    """The values and options that a template shows. Terms differ between languages."""
    names = {name for _, name, _, _ in Formatter().parse(template) if name is not None}
    return {name for name in names if not name.startswith("@")}


def test_every_message_is_translated_with_the_same_fields():
    entries = polib.pofile(str(CATALOGUES / "zh.po")).translated_entries()
    chinese = {entry.msgid: entry.msgstr for entry in entries}
    assert set(chinese) == set(messages()), "run make messages, and translate what it lists"
    assert [text for text in chinese if fields(text) != fields(chinese[text])] == []


@pytest.mark.parametrize(
    "arguments",
    [
        "evaluate {} --max-fpr 1% --prevalence 1% --volume 100 --by algorithm --by rate",
        "evaluate {} --threshold 1",
        "compare {} --score score --score rate",
        "threshold {} --max-fpr 10%",
        "plan --max-fpr 1% --negatives 500",
    ],
)
def test_every_command_speaks_chinese(scores_file, monkeypatch, arguments):
    monkeypatch.chdir(scores_file.parent)
    done = CliRunner().invoke(main, [*arguments.format(scores_file.name).split(), "--lang", "zh"])
    assert "虚警率" in done.stdout
    prose = re.sub(r"lowfar:.*|--[a-z-]+|[a-z_]+@", "", done.stdout)
    own = {"scores", "csv", "score", "stego", "cover", "algorithm", "rate", "split"}
    assert set(re.findall(r"\b[a-z]{3,}\b", prose, re.ASCII)) <= own


def test_json_is_the_same_in_every_language(table):
    assert lowfar.evaluate(table(), lang="zh").to_dict() == lowfar.evaluate(table()).to_dict()


def test_an_unknown_language_is_refused(table):
    with pytest.raises(lowfar.InputError, match="en or zh"):
        lowfar.evaluate(table(), lang="fr")


@pytest.mark.parametrize("labels", [("target", "nontarget"), ("bonafide", "spoof")])
@pytest.mark.parametrize("lang", ["en", "zh"])
def test_verification_reads_far_and_frr_but_keeps_users_names(table, tmp_path, labels, lang):
    frame = table(labels=labels).select("label", pl.col("score").alias("my FPR"))
    found = lowfar.evaluate(frame, score="my FPR", prevalence=0.5, volume=100, lang=lang)
    found.save(tmp_path / "report.html")
    for text in (repr(found), (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert all(word in text for word in ("FAR", "FRR", "my FPR"))
        assert not re.findall("(?<!my )FPR|FNR|TPR|[Aa]larm|虚警|漏检|告警", text)


def test_chinese_wraps_by_width_and_keeps_its_punctuation(monkeypatch):
    text = "阈值为 2.215169，在（验证集）上选定。" * 9
    for width in range(16, 40):
        monkeypatch.setenv("COLUMNS", str(width))
        lines = terminal.render([Paragraph(text)]).splitlines()
        assert width - 3 <= max(map(cell_len, lines)) <= width
        assert not any(re.search("^ *[，。）]|（$", line) for line in lines)
        assert "".join(lines).replace(" ", "") == text.replace(" ", "")
        assert sum(line.count("2.215169") for line in lines) == 9


@pytest.mark.parametrize("field", ["general", "verification"])
def test_a_count_of_one_is_singular_in_every_message(field):
    counts = r"count|total|rows|trials|volume|alarms|found|missed|needed|\w*(tives|sources)"
    verbs = "(?:is|has|was|leads|holds)"
    for template in messages():
        names = fields(template)
        if ones := {name for name in names if re.fullmatch(counts, name)}:
            with language("en", field):
                text = worded(template, **{name: 1 if name in ones else 2 for name in names})
            assert not re.search(rf"\b1 (\w+ )?(?!{verbs})\w+[^s ]s\b|\b1 \w+ (are|were)\b", text)


def test_only_the_counted_noun_changes():
    template = (
        "{count:# row|# rows} of {name} {count:was|were} left out, with {total:# miss|# misses}."
    )
    assert worded(template, count=1, name="1 rows", total=11) == (
        "1 row of 1 rows was left out, with 11 misses."
    )
    assert (
        worded(template, count=21, name="x", total="1")
        == "21 rows of x were left out, with 1 miss."
    )


def test_latin_fields_are_set_off_from_chinese():
    template = "{names} leads on {metric}."
    with language("zh"):
        assert worded(template, names="甲a", metric="AUC") == "就 AUC 而言，甲a 领先。"
        assert worded(template, names="a", metric="等错误率") == "就等错误率而言，a 领先。"


def test_chinese_names_get_no_spaces_and_stay_on_the_signatures_line(table):
    frame = table(labels=("载密", "载体")).rename({"algorithm": "算法", "label": "标签"})
    found = lowfar.evaluate(frame, label="标签", positive="载密", lang="zh", by=["算法", "rate"])
    text = repr(found)
    assert "取自标签列" in text
    assert "算法、rate 的各组" in text
    assert "0.1%、0.01%" in text
    assert text.splitlines()[-1] == found.signature
