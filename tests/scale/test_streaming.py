"""A streamed table gives what the loaded one gives, to the last digit."""

import logging
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lowfar
from lowfar import InputError
from lowfar.core.errors import Place
from lowfar.core.ranked import RankedScores
from lowfar.scale import load_or_stream as choice
from lowfar.scale import replay
from lowfar.scale.replay import Replay
from lowfar.scale.tables import passes
from tests.refusal import refused
from tests.scale.alike import results

EVERY_METRIC = (
    "auc ap pauc@0.1 wauc tpr@1% fnr@0 fpr@0.9 eer eer_nearest eer_hull eer_kaldi min_dcf@0.05 pe "
    "min_cllr act_dcf@0.3 tpr precision"
)
QUICK = {"metrics": "eer", "by": "none"}
SHAPES = {
    "continuous": lambda scores: scores,
    "tied": lambda scores: scores.round(1).astype(np.float32),
    "infinite": lambda scores: np.where(np.abs(scores) > 2.5, scores * np.inf, scores),
    "huge integers": lambda scores: (scores * 300).astype(np.int64) + 2**60,
}


@pytest.mark.parametrize(
    ("shape", "share"), [*zip(SHAPES, [0.04, 0.96, 0.04, 0.96], strict=True), ("tied", 0.5)]
)
def test_whichever_class_is_large(trials, in_parts, shape, share):
    table = trials(share=share, shape=SHAPES[shape])
    metrics = [name for name in EVERY_METRIC.split() if share < 0.9 or name != "ap"]
    options = {"metrics": metrics, "max_fpr": 0.05, "max_fnr": 0.1, "by": "none"}
    assert results(in_parts(table, [7, 7, 4000]), stream=True, **options) == results(
        table, **options
    )


@pytest.mark.parametrize("seed", range(1, 4))
def test_any_partitioning_order_and_format(trials, in_parts, seed):
    random, table = np.random.default_rng(seed), trials(seed=seed)
    table = table.sort(["label", "score", "site"][seed % 3])
    cuts = np.sort(random.choice(np.arange(1, 6000), seed, replace=False))
    folder = in_parts(table, cuts, ["parquet", "csv"][seed % 2])
    expected = results(table)
    assert results(f"{folder}/*", stream=True) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"by": ["site", "algorithm"], "max_fpr": 0.02, "prevalence": 0.01, "volume": 1e6},
        {"where": "site=1", "threshold": 0.5},
        {"where": "algorithm=A", "metrics": ["cllr", "ap"]},
        {"higher_means": "negative", "rule": "eer"},
    ],
)
def test_options(trials, in_parts, options):
    table = trials()
    assert results(in_parts(table, [3000]), stream=True, **options) == results(table, **options)


@pytest.mark.parametrize("missing", ["drop", "reject"])
def test_splits_systems_and_gaps(trials, in_parts, missing):
    row = pl.int_range(pl.len())
    table = trials(9000).with_columns(
        other=pl.when(row % 50 > 0).then(pl.col("score") * 2 + row % 3),
        split=pl.Series(["train", "dev", "test"] * 3000).shuffle(1),
    )
    options = {"score": ["score", "other"], "missing": missing, **QUICK}
    assert results(in_parts(table, [100]), stream=True, **options) == results(table, **options)


def test_a_file_for_each_class_and_for_validation(trials, in_parts):
    table, validation = trials(), trials(seed=1)
    classes = {
        side: table.filter(label=label).select("score")
        for side, label in (("positives", "stego"), ("negatives", "cover"))
    }
    files = {side: in_parts(scores, [9], name=side) for side, scores in classes.items()}
    assert results(**files, stream=True) == results(**classes)
    found = lowfar.threshold(negatives=files["negatives"], stream=True)
    assert found == lowfar.threshold(negatives=classes["negatives"])
    held_out = in_parts(validation, name="dev")
    streamed = results(in_parts(table), validation=held_out, stream=True, **QUICK)
    assert streamed == results(table, validation=validation, **QUICK)


def test_scores_answer_exactly_after_the_evaluation(trials, in_parts):
    table = trials()
    found = lowfar.evaluate(in_parts(table), stream=True, **QUICK)
    scores = found.scores.of[found.systems[0].pooled.key][0]
    assert scores.at(0.123) == lowfar.Scores.from_labels(table["label"], table["score"]).at(0.123)


def test_large_input_streams_by_itself_or_says_why_not(trials, in_parts, monkeypatch, caplog):
    monkeypatch.setattr(choice, "STREAMED_FROM", 5000)
    folder = in_parts(trials())
    assert lowfar.evaluate(folder, **QUICK).scores.stream is not None
    scored_by_site = QUICK | {"score": ["score", "site"], "where": "site=1"}
    with caplog.at_level(logging.WARNING):
        assert lowfar.evaluate(folder, **scored_by_site).scores.stream is None
    assert "Loading about 6,000 rows" in caplog.text
    monkeypatch.setattr(choice, "MOST_LOADED", 5000)
    with refused("cannot_stream") as found:
        lowfar.evaluate(folder, **scored_by_site)
    assert found.value.remedies == [("--stream", "False")]


def test_what_cannot_be_streamed_is_refused_first(trials, in_parts, monkeypatch):
    monkeypatch.setattr(passes, "summarise", pytest.fail)
    table = trials().with_columns(flagged=pl.col("score") > 1)
    with refused("cannot_stream"):
        lowfar.evaluate(in_parts(table), stream=True, prediction="flagged")


def test_outcomes_list_every_trial_of_a_large_table(trials, in_parts, monkeypatch, tmp_path):
    table, listed = trials(), tmp_path / "outcomes.csv"
    folder = in_parts(table)
    with refused("cannot_stream"):
        lowfar.evaluate(folder, stream=True, outcomes=listed)
    monkeypatch.setattr(choice, "STREAMED_FROM", 100)
    lowfar.evaluate(folder, outcomes=listed)
    assert len(pl.read_csv(listed)) == len(table)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-5])


def scramble(path):
    content = path.read_bytes()
    path.write_bytes(content[:60] + bytes(len(content) // 2) + content[60 + len(content) // 2 :])


def rename_a_column(path):
    pl.read_parquet(path).rename({"site": "place"}).write_parquet(path)


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(
    ("extension", "damage"),
    [
        ("parquet", cut_short),
        ("parquet", scramble),
        ("parquet", rename_a_column),
        ("parquet", lambda path: path.write_bytes(b"")),
        ("csv", cut_short),
        ("csv", scramble),
    ],
)
def test_a_damaged_part_is_named(trials, in_parts, extension, damage, stream):
    folder = in_parts(trials(), range(300, 6000, 300), extension)
    damage(folder / f"07.{extension}")
    with pytest.raises(InputError) as found:
        lowfar.evaluate(folder, stream=stream)
    assert found.value.place.file.endswith(f"07.{extension}")


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(("extension", "place"), [("parquet", "row 4,001"), ("csv", "line 4,002")])
@pytest.mark.parametrize(("column", "cell"), [("score", None), ("score", "oops"), ("label", "x")])
def test_a_bad_cell_is_placed_in_its_part(trials, in_parts, extension, place, column, cell, stream):
    table = trials().cast({"score": pl.String})
    table[5000, column] = cell
    with pytest.raises(InputError) as found:
        lowfar.evaluate(in_parts(table, [1000], extension), stream=stream)
    assert str(found.value.place).endswith(f"01.{extension}, {place}")


@pytest.mark.parametrize(
    ("extension", "options"),
    [("csv", {"where": "site=1"}), ("parquet", {"split": "split"}), ("csv", {"negative": "cover"})],
)
def test_a_bad_score_matters_only_in_rows_that_are_used(trials, in_parts, extension, options):
    table = trials().cast({"score": pl.String}).with_columns(split=pl.lit("test"))
    for row in (2500, 2501, 5000):
        table[row, "score"], table[row, "site"] = f"failed {row}", 0
        table[row, "split"] = "train" if "split" in options else "test"
        table[row, "label"] = "unknown" if "negative" in options else "cover"
    options = options | {"positive": "stego", **QUICK}
    expected = results(table, **options)
    assert results(in_parts(table, [1000], extension), stream=True, **options) == expected

    table[4000, "score"], table[4000, "site"] = "oops", 1
    folder, messages = in_parts(table, [1000], extension, "used"), set()
    for stream in (True, False):
        with refused("not_a_number") as error:
            lowfar.evaluate(folder, stream=stream, missing="drop", **options)
        messages.add(str(error.value))
    assert len(messages) == 1


def test_a_part_that_changes_between_passes(trials, in_parts, monkeypatch):
    folder, fetch = in_parts(trials(), [3000]), Replay._fetch

    def change_and_fetch(stream, guessers):
        trials(3000, seed=5).write_parquet(folder / "01.parquet")
        fetch(stream, guessers)

    monkeypatch.setattr(Replay, "_fetch", change_and_fetch)
    with refused("file_changed") as found:
        lowfar.evaluate(folder, stream=True)
    assert found.value.place.file.endswith("01.parquet")


@pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX signals and terminals")
def test_progress_and_ctrl_c(trials, in_parts, tmp_path):
    import os
    import pty

    program = """
import os, signal, sys
from lowfar.cli.main import main
from lowfar.scale import sorted_runs as runs
from lowfar.scale.tables import table_stream
table_stream.MOST_HELD = 500
runs.merge_on_disk = lambda *_: os.kill(os.getpid(), signal.SIGINT)
main(sys.argv[1:])
"""
    folder, scratch = in_parts(trials(share=0.5)), tmp_path / "scratch"
    scratch.mkdir()
    command = [
        sys.executable,
        "-c",
        program,
        "evaluate",
        folder,
        "--stream",
        "-o",
        scratch / "r.json",
    ]
    environment = os.environ | {"TMPDIR": str(scratch), "TERM": "xterm"}
    piped = subprocess.run(command, capture_output=True, env=environment)
    assert (piped.returncode, piped.stdout, piped.stderr) == (130, b"", b"")
    assert not list(scratch.iterdir())
    screen, terminal = pty.openpty()
    subprocess.run(command, stderr=terminal, env=environment)
    assert b"Reading" in os.read(screen, 1 << 16)


@pytest.mark.parametrize("name", ["latest.csv", "00.csv.gz", "00.parquet"])
def test_a_part_is_not_counted_twice(trials, in_parts, name):
    folder = in_parts(trials(), [3000], "csv")
    if name == "latest.csv":
        (folder / name).symlink_to(folder / "01.csv")
    else:
        (folder / name).touch()
    with refused("part_twice"):
        lowfar.evaluate(folder)


def test_integer_parts_never_wrap_round(in_parts):
    folder = in_parts(pl.DataFrame({"label": [0, 1], "score": [-1, 2**60]}))
    scores = pl.Series([0, 1, 2**63 + 5], dtype=pl.UInt64)
    pl.DataFrame({"label": [0, 1, 1], "score": scores}).write_parquet(folder / "01.parquet")
    with refused("mixed_score_types"):
        lowfar.evaluate(folder, score="score", stream=True)


def test_the_auc_of_a_trillion_negatives():
    class Negatives:
        """The whole numbers below 10^12."""

        def __len__(self):
            return 10**12

        def searchsorted(self, needles, side="left"):
            return needles + (side == "right")

    positives = RankedScores(np.full(10**7, 99 * 10**10))
    scores = lowfar.Scores.from_ranked(positives, RankedScores(Negatives()))
    assert lowfar.auc(scores) == 0.9900000000005


def test_what_needs_every_score_says_so(trials, in_parts):
    found = lowfar.evaluate(in_parts(trials()), stream=True, **QUICK)
    scores = found.scores.of[found.systems[0].pooled.key][0]
    for call in (lowfar.roc_curve, lowfar.cllr):
        with refused("scores_not_held"):
            call(scores)


@pytest.mark.parametrize("line", [3, 6000])
@pytest.mark.parametrize("fault", [b"cover,,1,0.5,surplus", b"cover,,1,0.\0"])
def test_a_broken_line_of_a_long_text_has_its_number(trials, in_parts, line, fault):
    path = in_parts(trials(), extension="csv") / "00.csv"
    lines = path.read_bytes().split(b"\n")
    lines[line - 1] = fault
    path.write_bytes(b"\n".join(lines))
    with pytest.raises(InputError) as found:
        lowfar.evaluate(path, stream=True)
    assert found.value.place == Place(str(path), line)


def test_results_saved_among_the_parts_are_not_parts(trials, in_parts):
    folder = in_parts(trials().rename({"score": "outcome"}), [3000], "csv")
    found = lowfar.evaluate(folder, score="outcome", outcomes=folder / "trials.csv", **QUICK)
    found.save(*(folder / f"00.{end}" for end in ("html", "md", "tex", "json", "xlsx")))
    found.save(folder / "results.csv")
    lowfar.plot(found, output=folder / "roc.svg")
    lowfar.threshold(folder, score="outcome").save(folder / "threshold.json")
    lowfar.calibrate(folder, score="outcome").save(folder / "calibration.json")
    for table in (folder, folder / "*", folder / "*.csv"):
        assert lowfar.evaluate(table, score="outcome", **QUICK).trials == found.trials


def test_brackets_are_a_pattern_unless_they_are_in_a_name(trials, in_parts):
    folder = in_parts(trials(), [1000, 3000], name="run[1]")
    in_parts(trials(50), name="run1")

    def rows(pattern):
        return sum(lowfar.evaluate(folder / pattern, **QUICK).trials)

    assert (rows("0[01].parquet"), rows("*.parquet"), rows(".")) == (3000, 6000, 6000)
    trials(700).write_parquet(folder / "0[01].parquet")
    assert rows("0[01].parquet") == 700


def test_limits_and_clashes(trials, in_parts, monkeypatch):
    folder = in_parts(trials())
    with refused("scheduler_without_stream"):
        lowfar.evaluate(folder, scheduler="tcp://127.0.0.1:1", stream=False)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with refused("no_dask"):
        lowfar.evaluate(folder, scheduler="tcp://127.0.0.1:1")
    monkeypatch.setattr(replay, "MOST_CUTS", 10)
    with refused("too_many_counters"):
        lowfar.evaluate(folder, stream=True, **QUICK)


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
def test_a_full_temporary_folder(trials, in_parts, monkeypatch):
    folder, full = in_parts(trials(share=0.5)), Path("/dev/full")
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda buffering: full.open("wb", buffering))
    with refused("no_temporary_space"):
        lowfar.evaluate(folder, stream=True, **QUICK)


def test_a_column_that_would_make_too_many_strata_is_named(trials, in_parts):
    random = np.random.default_rng(1)
    table = trials().with_columns(a=random.integers(2, size=6000), b=random.integers(40, size=6000))
    notes = lowfar.evaluate(in_parts(table), stream=True, **QUICK).notes
    assert [note.values["columns"] for note in notes if note.code == "not_grouped"] == [["b"]]
