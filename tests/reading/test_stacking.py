"""Systems and runs in one table are never pooled unasked, whatever their column is called."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from lowfar.options.inputs import InputOptions
from tests.reading.conftest import read_trials
from tests.refusal import refused

N = 60
Y = np.arange(N) % 2
WEAK, STRONG = np.random.default_rng(0).normal(size=(2, N)).round(4) + [[0.5], [4]] * Y
TRIALS = pl.DataFrame({"file": [f"{i}.png" for i in range(N)], "label": Y})


def stacked(column, values=("old", "new"), scores=(WEAK, STRONG), trials=TRIALS):
    return pl.concat(
        trials.with_columns(pl.lit(value).alias(column), score=pl.Series(found))
        for value, found in zip(values, scores, strict=True)
    )


def systems(trials):
    return {
        x.name: sorted(x.values if x.scored is None else x.values[x.scored]) for x in trials.systems
    }


APART = {"old": sorted(WEAK), "new": sorted(STRONG)}


@pytest.mark.parametrize("column", ["model", "模型", "Verfahren", "x"])
@pytest.mark.parametrize("ids", ["file", "Datei"])
def test_repeated_trials_are_systems(read, column, ids):
    table = stacked(column).rename({"file": ids}).sample(fraction=1, shuffle=True, seed=0)
    trials = read(table, keep_ids=True)
    assert (systems(trials), trials.stacked_by, trials.sources) == (APART, column, None)
    order = trials.columns[ids].str.strip_suffix(".png").cast(int)
    assert [x.values.tolist() for x in trials.systems] == [list(STRONG[order]), list(WEAK[order])]
    assert len(read(table, over="none").is_positive) == 2 * N
    assert systems(read(table, where=f"{column}=old")) == {"score": sorted(WEAK)}


@pytest.mark.parametrize("column", ["source", "Session", "condition", "来源"])
def test_a_loose_name_yields_to_the_rows(read, column):
    assert systems(read(stacked(column))) == APART
    assert len(read(stacked(column), over="none").is_positive) == 2 * N


def test_sources_may_number_their_trials_anew(read):
    trials = read(stacked("source", ("s1", "s2"), trials=TRIALS.select("label", id=np.arange(N))))
    assert (len(trials.systems), trials.sources.columns) == (1, ("source",))


def test_frames_that_pandas_stacked_by_name(read):
    frames = {"old": WEAK, "new": STRONG}
    table = pd.concat({name: pd.DataFrame({"label": Y, "score": x}) for name, x in frames.items()})
    assert systems(read(table)) == APART


def test_a_videos_frames_are_no_systems(read):
    trials = read(stacked("frame_idx", (0, 1)))
    assert (len(trials.systems), trials.sources.columns) == (1, ("file",))


def test_steps_within_epochs_are_no_systems(read):
    table = stacked("epoch", (1, 2)).with_columns(step=np.arange(2 * N) // 20)
    assert list(systems(read(table))) == ["1", "2"]


def test_a_system_may_lack_a_trial(read):
    assert list(systems(read(stacked("method").drop("file")[1:]))) == ["new", "old"]


def test_trials_without_ids_that_are_listed_again(read):
    random = np.random.default_rng(1)
    haphazard, alternating = (pl.DataFrame({"label": y}) for y in (random.permutation(Y), Y))
    with refused("same_trials"):
        read(stacked("x", trials=haphazard))
    with refused("appended_trials"):
        read(stacked("x", trials=haphazard).drop("x"))
    with refused("same_trials"):
        read(stacked("x", scores=(WEAK, WEAK + STRONG / 9), trials=alternating))
    for scores in (WEAK, STRONG), (np.sort(WEAK), np.sort(STRONG)):
        assert len(read(stacked("x", scores=scores, trials=alternating)).is_positive) == 2 * N


def test_trials_that_are_only_numbered(read):
    numbered = TRIALS.drop("file").with_row_index("Nummer")
    assert systems(read(stacked("Verfahren", trials=numbered))) == APART
    assert systems(read(stacked("Verfahren").with_row_index("id"))) == APART


@pytest.mark.parametrize("column", ["model_name", "checkpoint", "Epoch", "轮次"])
def test_a_name_suffices_without_ids(read, column):
    assert systems(read(stacked(column).drop("file"))) == APART


@pytest.mark.parametrize("column", ["seed", "random_seed", "run_id", "fold"])
def test_runs(read, column):
    trials = read(stacked(column, (1, 2)))
    assert (trials.roles["run"], len(trials.systems), trials.sources) == (column, 1, None)


def test_systems_by_runs(read):
    table = pl.concat(
        stacked("x", scores=(WEAK + i, STRONG + i)).with_columns(seed=i) for i in (1, 2, 3)
    )
    trials = read(table)
    assert [(x.name, x.scored) for x in trials.systems] == [("new", None), ("old", None)]
    assert trials.columns[trials.roles["run"]].unique_counts().to_list() == [N] * 3


@pytest.mark.parametrize(("column", "source"), [("x", "cover_id"), ("detector", "speaker")])
def test_sources_line_trials_up_without_ids(read, column, source):
    trials = read(stacked(column, trials=pl.DataFrame({source: np.arange(N) // 2, "label": Y})))
    assert [x.values.tolist() for x in trials.systems] == [STRONG.tolist(), WEAK.tolist()]


def test_a_column_of_systems_as_groups(read):
    trials = read(stacked("model"), by=["model"])
    assert (trials.roles["test_set"], trials.by, trials.sources) == ("model", ("model",), None)


POOLED = {
    "folds that divide the trials": TRIALS.with_columns(score=WEAK, fold=np.arange(N) // 20),
    "a seed for each pair of images": TRIALS.with_columns(score=WEAK, seed=np.arange(N) // 2),
    "the model that wrote each text": TRIALS.with_columns(
        score=WEAK, model=np.where(Y, np.resize(["gpt", "gpt", "llama", "llama"], N), "human")
    ),
    "decisions named after their detector": TRIALS.with_columns(detector=STRONG > 1, score=STRONG),
    "covers listed for each algorithm": stacked(
        "algorithm", scores=(WEAK, np.where(Y, STRONG, WEAK))
    ),
    "covers that keep their scores": stacked("Verfahren", scores=(WEAK, np.where(Y, STRONG, WEAK))),
    "the same without ids": stacked("x", scores=(WEAK, WEAK + Y)).drop("file"),
    "utterances tried against each model": pl.concat(
        TRIALS.with_columns(model=i, label=np.arange(N) % 3 == i, score=WEAK + i) for i in range(3)
    ),
}


@pytest.mark.parametrize("table", POOLED.values(), ids=POOLED)
def test_what_may_be_pooled(read, table):
    trials = read(table)
    assert (len(trials.is_positive), len(trials.systems)) == (len(table), 1)
    assert "run" not in trials.roles


@pytest.mark.parametrize("form", ["{}.csv", "{}/scores.csv", "net={}/0.csv"])
@pytest.mark.parametrize("columns", [["file", "label", "score"], ["label", "score"]])
def test_a_file_for_each_system(read, save, tmp_path, form, columns):
    for (name,), part in stacked("x").partition_by("x", as_dict=True).items():
        save(part.select(columns).write_csv(), form.format(name))
    assert systems(read(tmp_path)) == APART


def test_parts_that_number_their_rows_anew(read, save, tmp_path):
    for at, scores in enumerate((WEAK, STRONG)):
        save(
            pl.DataFrame({"id": range(N), "label": Y, "score": scores}).write_csv(), f"part{at}.csv"
        )
    assert len(read(tmp_path).is_positive) == 2 * N


def test_results_that_were_appended_to_one_file(read):
    trials = read(stacked("x").drop("x"))
    assert ([x.code for x in trials.notes], len(trials.sources.names)) == (["repeated_trials"], N)


def test_files_as_runs(read, save, tmp_path):
    key = TRIALS.write_csv()
    files = [
        save(TRIALS.select("file", score=scores).write_csv(), f"runs/{name}.csv")
        for name, scores in (("a", WEAK), ("b", STRONG))
    ]
    for tables in files, [tmp_path / "runs"]:
        trials = read(*tables, over="files", key=key)
        assert trials.columns[trials.roles["run"]].to_list() == ["a"] * N + ["b"] * N
        assert trials.systems[0].values.tolist() == [*WEAK, *STRONG]


@pytest.mark.parametrize("form", ["{0}/seed{1}.csv", "run_{1}/{0}.csv", "{0}_{1}.csv"])
@pytest.mark.parametrize("columns", [["file", "label", "score"], ["label", "score"]])
def test_files_of_several_systems_as_runs(save, form, columns):
    files = [
        save(TRIALS.with_columns(score=x + seed)[columns].write_csv(), form.format(name, seed))
        for name, x in (("old", WEAK), ("new", STRONG))
        for seed in (1, 2)
    ]
    trials = read_trials(files, InputOptions(over="files"))
    assert systems(trials) == {x: sorted([*np.add(y, 1), *np.add(y, 2)]) for x, y in APART.items()}
    assert trials.columns[trials.roles["run"]].n_unique() == 2


def test_stacked_systems_with_a_key(read):
    scores = stacked("Verfahren").drop("label")
    assert systems(read(scores, key=TRIALS)) == APART
    with refused("unscored_trials"):
        read(scores[1:], key=TRIALS)


def test_files_that_each_hold_runs(read):
    first = stacked("seed", (1, 2))
    trials = read(first, first.reverse())
    assert trials.roles["run"] == "seed"
    assert all(x.values.tolist() == [*WEAK, *STRONG] for x in trials.systems)
