"""Questions on a pseudo-terminal."""

import json
import os
import shlex
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from lowfar.cli.main import main

pty = pytest.importorskip("pty")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels, regime = np.arange(800) % 2, np.arange(800) // 2 % 2
    scores = np.random.default_rng(0).normal(size=800) + 2 * labels + 2 * regime
    columns = {"label": labels, "score": scores, "the regime": np.where(regime, "seen", "unseen")}
    pl.DataFrame(columns).write_csv("s.csv")


def on_terminal(command, typed):
    """The exit status, and the lines on the screen. It fails if the command waits for more."""
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    words = [sys.executable, "-m", "lowfar", *shlex.split(command)]
    status = subprocess.call(words, stdin=theirs, stdout=theirs, stderr=theirs, timeout=100)
    os.set_blocking(ours, False)
    with os.fdopen(ours, "rb", buffering=0) as screen, os.fdopen(theirs, "rb"):
        return status, screen.readall().decode().splitlines()


def test_a_prompted_run_ends_with_the_command_that_repeats_it():
    choices = CliRunner().invoke(main, ["threshold", "s.csv"]).stderr.splitlines()
    number = next(line for line in choices if "--where" in line).split(".")[0]
    status, lines = on_terminal("threshold s.csv --max-fpr 5% -o a.json", f"99\n{number}\nseen\n")
    assert status == 0
    assert lines[-1] == "lowfar threshold s.csv --max-fpr 5% --where 'the regime=seen' -o a.json"
    again = CliRunner().invoke(main, shlex.split(lines[-1])[1:])
    assert again.stdout.splitlines()[0] in "\n".join(lines)


def test_evaluate_shows_its_values_first_and_intervals_after_the_answer():
    status, lines = on_terminal("evaluate s.csv -m auc", "3\n")
    before, after = "\n".join(lines).split("Type a number")
    assert status == 0
    assert "unseen" in before
    assert "95% interval" in after
    assert "95% interval" not in before
    assert lines[-1] == "lowfar evaluate s.csv --metric auc --by 'the regime'"


@pytest.mark.parametrize(("options", "typed"), [("", "\n"), ("--json", "")])
def test_without_an_answer_a_promise_is_refused(options, typed):
    status, lines = on_terminal(f"threshold s.csv {options}", typed)
    assert status == 2
    assert any("Type a number" in line for line in lines) == bool(typed)


def test_json_holds_the_questions_that_stop_a_run():
    done = CliRunner().invoke(main, ["threshold", "s.csv", "--json", "--lang", "zh"])
    assert done.exit_code == 2
    assert "--cluster none" in done.stderr
    left_open = json.loads(CliRunner().invoke(main, ["evaluate", "s.csv", "--json"]).stdout)
    (asked,) = json.loads(done.stdout)["questions"]
    assert asked.keys() == left_open["questions"][0].keys()
    assert (asked["code"], asked["columns"]) == (left_open["questions"][0]["code"], ["the regime"])
    assert "--cluster none" in asked["choices"]
    assert asked["message"].isascii()


def test_the_repeated_command_is_quoted_as_every_printed_command_is():
    pl.read_csv("s.csv").rename({"the regime": "a\x1b[1m"}).write_csv("分数.csv")
    _status, lines = on_terminal("evaluate 分数.csv", "3\n")
    assert lines[-1] == r"lowfar evaluate 分数.csv --by $'a\x1b[1m'"
