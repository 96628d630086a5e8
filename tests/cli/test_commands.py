"""The commands as a user runs them."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from lowfar.cli.main import COMMANDS, command_named, main

EXAMPLE = Path(__file__).parents[2] / "examples/stego_scores.csv"
ROWS = "1,.92,1 1,.68,0 0,.15,0 1,.88,1 0,.21,0 0,.09,0 1,.95,1 0,.13,0 0,.61,1 0,.02,0"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    Path("s.csv").write_text("\n".join(["label,score,said", *ROWS.split()]))


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def words(text):
    return " ".join(text.split())


def test_the_default_output_fits_a_screen():
    Path("big.csv").write_text(
        "".join(f"{int(n > 480)},{n % 490}\n" for n in range(481, 490))
        + "".join(f"0,{n}.5\n" for n in range(485))
    )
    lines = run("evaluate", "big.csv").stdout.splitlines()
    assert len(lines) <= 12
    assert lines[0] == "Read big.csv: 9 positives (1) and 485 negatives (0)."
    assert "unresolved" not in "".join(lines)
    assert "TPR at FPR 0.01% 55.6%* unresolved" in words(run("evaluate", "big.csv", "-v").stdout)


def test_the_smallest_resolved_cap_is_added():
    Path("big.csv").write_text("1,100\n" + "".join(f"0,{n}.5\n" for n in range(80)))
    results = json.loads(run("evaluate", "big.csv", "--json").stdout)["results"]
    caps = [(x["metric"], x["unresolved"]) for x in results if x["metric"].startswith("tpr")]
    assert caps == [
        ("tpr@0.05", False),
        ("tpr@0.01", True),
        ("tpr@0.001", True),
        ("tpr@0.0001", True),
    ]


def test_hard_decisions_print_a_named_matrix():
    text = words(run("evaluate", "s.csv", "--prediction", "said", "-v").stdout)
    assert "Truly positive (1) 3 detected (TP) 1 missed (FN)" in text
    assert "Truly negative (0) 1 false alarm (FP) 5 passed (TN)" in text
    assert "80.0%" in text
    assert "flagging nothing: 60.0%" in text


def test_json_is_strict_and_echoes_names():
    arguments = "-m", "TPR@10%", "-m", "precision", "-m", "FAR", "--threshold", "inf", "--json"
    found = json.loads(run("evaluate", "s.csv", *arguments).stdout, parse_constant=pytest.fail)
    assert [(x["metric"], x["value"], x["threshold"]) for x in found["results"]] == [
        ("TPR@10%", 1, 0.68),
        ("precision", None, "inf"),
        ("FAR", 0, "inf"),
    ]
    assert found["format"] == 1
    assert "flag:score>=t" in found["signature"]


def test_exit_statuses():
    run("evaluate", "s.csv", "--require", "auc>=0.1")
    assert "NOT met" in run("evaluate", "s.csv", "--require", "auc>=0.9", status=1).stdout
    refused = run("evaluate", "s.csv", "-m", "auk", status=2)
    assert "The metrics are: auc, " in refused.stderr
    assert not refused.stdout
    assert "takes 299" in run("threshold", "s.csv", status=2).stderr


def test_a_threshold_is_saved_and_applied():
    assert "0.68" in run("threshold", "s.csv", "--rule", "empirical", "-o", "t.json").stdout
    found = json.loads(run("evaluate", "s.csv", "--threshold", "t.json", "--json").stdout)
    assert [(x["threshold"], x["tp"], x["fp"]) for x in found["operating_points"]] == [(0.68, 4, 0)]


@pytest.mark.parametrize(
    "command",
    [
        "threshold s.csv --rule eer -o s.csv",
        "calibrate s.csv -o s.csv",
        "evaluate s.csv --outcomes s.csv",
    ],
)
def test_an_input_is_never_overwritten(command):
    before = Path("s.csv").read_bytes()
    assert "one of the inputs" in run(*command.split(), status=2).stderr
    assert Path("s.csv").read_bytes() == before


def test_rows_with_other_labels_are_reported_once():
    Path("three.csv").write_text("label,score\na,3\nb,1\nc,2\na,4\nb,0\n")
    text = run("evaluate", "three.csv", "--positive", "a", "--negative", "b").stdout
    assert words(text).count("other labels") == 1


def test_compare_marks_significant_differences():
    rows = (f"{n % 2},{n % 2 + n % 7 / 10},{n % 11}\n" for n in range(400))
    Path("two.csv").write_text("label,good,poor\n" + "".join(rows))
    text = run("compare", "two.csv", "--score", "good", "--score", "poor", "-m", "auc").stdout
    assert "yes: good is better" in text


def test_plan():
    assert "2,995" in run("plan", "--max-fpr", "0.1%").stdout
    found = json.loads(run("plan", "--negatives", "2995", "--json").stdout)
    assert found["supports"][0]["certifiable_cap"] == pytest.approx(0.001, rel=1e-3)


def test_names_cannot_steer_the_terminal():
    Path("e.csv").write_text("label,score,kind\n1,2,\x1b[2J[red]\n0,1,\x1b[2J[red]\n")
    assert "\\x1b[2J[red]" in run("evaluate", "e.csv", "--by", "kind").stdout


def test_the_example():
    found = json.loads(run("evaluate", EXAMPLE, "--json").stdout)
    assert found["operating_points"][0]["chosen_on"] == "validation"
    assert "pe" in [result["metric"] for result in found["results"]]


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "lowfar", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True).stderr.split()
    assert {"click", "numpy", "polars"} & set(imported) == {"click"}


def test_a_repeated_option_is_not_dropped():
    refused = run("evaluate", "--positives", "a.txt", "--positives", "b.txt", status=2)
    assert "--positives can be given only once" in refused.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/stdin and /dev/full")
@pytest.mark.parametrize(
    ("redirected", "message"),
    [
        ("- -o s.csv < s.csv", "one of the inputs"),
        ("s.csv > /dev/full", "space"),
        ("- <&-", "standard input"),
    ],
)
def test_redirections(redirected, message):
    before = Path("s.csv").read_bytes()
    command = f"{shlex.quote(sys.executable)} -m lowfar evaluate {redirected}"
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert done.returncode not in (0, 1)
    assert Path("s.csv").read_bytes() == before


def test_a_closed_pipe_is_no_failed_gate():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "lowfar", "evaluate", "s.csv"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("fault", "status"),
    [(MemoryError, 3), (ZeroDivisionError, 3), (EOFError, 2), (KeyboardInterrupt, 130)],
)
def test_only_a_failed_gate_exits_with_one(monkeypatch, fault, status):
    def fail(*_arguments):
        raise fault

    monkeypatch.setattr("lowfar.api.evaluation.find", fail)
    run("evaluate", "s.csv", status=status)


def test_a_quoted_pattern_is_not_expanded_on_windows(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["lowfar", "evaluate", "s.csv", "--where", "label=*"])
    monkeypatch.setattr("click.core._expand_args", pytest.fail)
    monkeypatch.setattr("click.core.os", SimpleNamespace(name="nt", environ={}))
    with pytest.raises(SystemExit) as ended:
        main(prog_name="lowfar")
    assert ended.value.code == 2


def test_each_command_has_its_own_help():
    listed = run("--help").stdout
    for name in COMMANDS:
        assert f"lowfar {name} " in run(name, "--help").stdout
        assert listed.count(command_named(name).summary[:30]) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--max-fpr", "1"], "Write 1% or 100%"),
        (["-m", "t-DCF"], "--metric min_tdcf_2021"),
        (["-m", "tdcf_2019"], "needs the speaker verifier"),
    ],
)
def test_likely_slips_are_explained(arguments, message):
    assert message in words(CliRunner().invoke(main, ["evaluate", "s.csv", *arguments]).stderr)
