"""Chinese is complete: in the catalogue, and in all that the commands and the calls say."""

import json
import re
from string import Formatter

import polars as pl
import polib
import pytest
from click.testing import CliRunner
from rich.cells import cell_len

import lowfar
from lowfar.cli.main import COMMANDS, main
from lowfar.output.blocks import Paragraph
from lowfar.output.writers import terminal
from lowfar.wording.language import _, language
from lowfar.wording.reader import catalogue_path
from lowfar.wording.template import HAN
from tests.refusal import refused
from tools.messages import messages

DETECTORS_WORDS = "虚警|漏检|告警|检测率|复核"
#: What a user types, and so is the same in any language.
TYPED = r"lowfar( [a-z]+|:.*)|-[-a-z]+( [a-z]+)?|\w*[._@][\w.]+"


@pytest.fixture(scope="module")
def chinese():
    entries = polib.pofile(catalogue_path("zh")).translated_entries()
    return {entry.msgid: entry.msgstr for entry in entries}


@pytest.fixture
def run(table, tmp_path, monkeypatch):
    """Runs a command beside a file whose own names are Chinese, so that any English is lowfar's."""
    frame = table(labels=("载密", "载体")).with_columns(对照=pl.col("score") + pl.col("rate"))
    names = {"label": "标签", "score": "分数", "algorithm": "算法", "rate": "嵌入率"}
    frame.rename(names).write_csv(tmp_path / "s.csv")
    monkeypatch.chdir(tmp_path)

    def run_(command, locale="C"):
        variables = {"LC_ALL": "", "LC_MESSAGES": "", "LANG": locale}
        return CliRunner().invoke(main, command.split(), prog_name="lowfar", env=variables)

    return run_


def fields(template):
    """Each value and option with its format. Terms and plural forms differ between languages."""
    found = set()
    for _literal, name, spec, conversion in Formatter().parse(template):
        if name is None or name.startswith("@"):
            continue
        if "|" not in spec:
            found.add((name, spec, conversion))
        elif "#" in spec:
            found.add((name, "#", conversion))
    return found


def english_words(text):
    return re.findall(r"\b[A-Za-z][a-z]{2,}\b", re.sub(TYPED, "", text, flags=re.ASCII), re.ASCII)


class AnyValue:
    def __format__(self, spec):
        return "7"


def test_every_message_is_translated(chinese):
    assert set(chinese) == set(messages()), "run make messages, and translate what it lists"


def test_translations_keep_every_value_and_option(chinese):
    assert [text for text in chinese if fields(text) != fields(chinese[text])] == []


def test_translations_use_chinese_punctuation(chinese):
    assert [text for text in chinese.values() if re.search(f"{HAN}[,.;:?()]", text)] == []


@pytest.mark.parametrize("field", ["general", "verification"])
def test_every_translation_fills_in_its_fields_terms(chinese, field):
    for template, translation in chinese.items():
        values = dict.fromkeys(re.findall(r"\{(\w+)", template), AnyValue())
        with language("zh", field):
            text = _(template, **values)
        if field == "verification" and "{@" in template + translation:
            assert not re.search(DETECTORS_WORDS, text)
        if field == "general":
            assert not re.search("FAR|FRR|TAR|错误接受", text)


@pytest.mark.parametrize(
    "command",
    [
        "evaluate s.csv --max-fpr 1% --prevalence 1‰ --volume 100万 --by 算法 --by 嵌入率 -v",
        "evaluate s.csv --threshold 1 --require 等错误率<=50%",
        "compare s.csv --score 分数 --score 对照",
        "threshold s.csv --max-fpr １０％",
        "calibrate s.csv",
        "plan --max-fpr 1% --negatives 500",
    ],
)
def test_results_are_chinese(run, command):
    done = run(f"{command} --lang zh")
    assert done.exit_code == 0
    assert re.search(HAN, done.output)
    assert set(english_words(done.output)) <= {"Holm", "Cllr"}


def test_a_saved_threshold_is_applied_in_the_readers_language(run):
    run("threshold s.csv --max-fpr 10% -o t.json --lang en")
    output = run("apply t.json s.csv --lang zh").output
    assert "漂移" in output
    assert english_words(output) == []


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_is_chinese(run, command):
    """Help names many values in Latin letters, but English prose cannot do without these words."""
    prose = re.compile(r"\b(the|of|to|and|is|Usage|Examples|Options)\b")
    assert prose.search(run(f"{command} --help --lang en").output)
    assert not prose.search(run(f"{command} --help --lang zh").output)


@pytest.mark.parametrize(
    "command",
    [
        "evaluate 不存在.csv",
        "apply --top 3",
        "plan s.csv",
        "evaluate s.csv --score 得分",
        "evaluate s.csv --positive 是",
        "evaluate s.csv --max-fpr 很低",
        "evaluate s.csv --max-fp 1%",
        "evaluate s.csv --volume 100",
        "evaluate s.csv -o s.csv",
        "threshold s.csv --max-fpr 0.01%",
        "apply s.csv s.csv",
        "compare s.csv",
        "plot s.csv",
        "score",
        "plan",
    ],
)
def test_errors_are_chinese(run, command):
    done = run(f"{command} --lang zh")
    assert done.exit_code == 2
    assert done.stderr.startswith("错误：")
    assert english_words(done.stderr) == []


@pytest.mark.parametrize("command", ["evaluate s.csv", "evaluate s.csv --score 得分", "--help"])
def test_the_locale_chooses_the_language_unless_one_is_asked_for(run, command):
    in_chinese, in_english = run(f"{command} --lang zh").output, run(command).output
    assert in_chinese != in_english
    assert run(command, "zh_CN.UTF-8").output == in_chinese
    assert run(f"{command} --lang en", "zh_CN.UTF-8").output == in_english


def test_python_speaks_chinese_and_names_keywords(table):
    assert "虚警率" in repr(lowfar.evaluate(table(), max_fpr=0.1, lang="zh"))
    with refused("volume_alone") as found:
        lowfar.evaluate(table(), volume=100, lang="zh")
    assert "正样本占比，如 prevalence='0.1%'" in str(found.value)


def test_an_unknown_language_is_refused(table):
    with refused("unknown_choice"):
        lowfar.evaluate(table(), lang="fr")


@pytest.mark.parametrize(
    "command", ["evaluate s.csv --cluster 嵌入率", "threshold s.csv --rule empirical"]
)
def test_json_is_the_same_in_every_language(run, command):
    english, chinese = (
        json.loads(run(f"{command} --json --lang {x}").stdout) for x in ("en", "zh")
    )
    assert english["notes"]
    assert chinese == english


@pytest.mark.parametrize(
    ("labels", "lang"), [(("target", "nontarget"), "zh"), (("bonafide", "spoof"), "en")]
)
def test_verification_reads_far_but_keeps_users_names(table, tmp_path, labels, lang):
    frame = table(labels=labels).select("label", pl.col("score").alias("my FPR"))
    found = lowfar.evaluate(
        frame, score="my FPR", prevalence=0.5, volume=100, verbose=True, lang=lang
    )
    found.save(tmp_path / "report.html")
    for text in (repr(found), (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert all(word in text for word in ("FAR", "TAR", "my FPR"))
        assert not re.findall(f"(?<!my )FPR|FNR|TPR|[Aa]larm|{DETECTORS_WORDS}", text)


def test_chinese_names_get_no_spaces(run):
    output = run("evaluate s.csv --by 算法 --by 嵌入率 --lang zh").output
    assert "算法、嵌入率的各组" in output


def test_chinese_wraps_by_width_and_keeps_its_punctuation(monkeypatch):
    text = "阈值为 2.215169，在（验证集）上选定。" * 9
    for width in range(16, 40):
        monkeypatch.setenv("COLUMNS", str(width))
        lines = terminal.render([Paragraph(text)]).splitlines()
        assert width - 3 <= max(map(cell_len, lines)) <= width
        assert not any(re.search("^ *[，。）]|（$", line) for line in lines)
        assert "".join(lines).replace(" ", "") == text.replace(" ", "")
        assert sum(line.count("2.215169") for line in lines) == 9
