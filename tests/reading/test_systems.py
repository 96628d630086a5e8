"""Systems and runs in one table are kept apart, under the right names."""

import numpy as np
import polars as pl
import pytest

import lowfar
from tests.reading.tables import AT, FILES, STRONG, WEAK, N, Y, auc, stacked, table
from tests.refusal import refused

APART = {"old": auc(WEAK), "new": auc(STRONG)}
KEY = table(file=FILES).drop("score")


@pytest.mark.parametrize("column", ["model", "模型", "model_name", "Modell"])
@pytest.mark.parametrize("ids", ["file", "Datei"])
def test_a_model_over_the_same_ids_is_a_system(read, outcomes, column, ids):
    content = stacked(column, **{ids: FILES}).sample(fraction=1, shuffle=True, seed=0)
    found = read(content)
    assert (found.pooled, found["clusters"]) == (APART, [])
    assert "stacked_systems" in found.notes
    paired = {row[ids]: (float(row["old"]), float(row["new"])) for row in outcomes(content)}
    assert paired == dict(zip(FILES, zip(WEAK, STRONG, strict=True), strict=True))
    assert read(content, over="none").sizes == (N, N)
    assert read(content, where=f"{column}=old").pooled == {"score": auc(WEAK)}


@pytest.mark.parametrize("ids", ["essay_id", "index"])
def test_numbers_that_tell_the_trials_apart_are_ids(read, ids):
    assert read(stacked("model", **{ids: AT * 7})).pooled == APART


@pytest.mark.parametrize("column", ["system", "checkpoint", "Epoch", "检测器"])
def test_the_name_of_a_system_suffices_without_ids(read, column):
    assert read(stacked(column)).pooled == APART


@pytest.mark.parametrize("column", ["Verfahren", "network", "algorithm", "source"])
def test_the_same_ids_under_another_name_are_a_question(read, column):
    content = stacked(column, file=FILES)
    for options in {}, {"cluster": "label"}:
        with refused("same_trials") as found:
            read(content, **options)
    assert found.value.questions[0].columns == (column,)
    assert read(content, system_by=column).pooled == APART
    assert read(content.drop("label"), key=KEY, system_by=column).pooled == APART


def test_without_ids_a_model_is_open(read):
    assert [columns for _, columns in read(stacked("model")).questions] == [["model"]]
    assert read(stacked("model"), system_by="model").pooled == APART


def test_repeated_ids_bar_a_promise(read):
    content = stacked("x", file=FILES).drop("x")
    found = read(content, no_intervals=False)
    assert found.questions == [("repeated_trials", ["file"])]
    assert found.json["results"][0]["low"] is None
    with refused("repeated_trials"):
        lowfar.threshold(content, max_fpr="20%")
    found = read(content, cluster="file")
    assert (found.questions, found["clusters"]) == ([], ["file"])


POOLED = {
    "folds that divide the trials": table(file=FILES, fold=AT // 40),
    "the model that wrote each text": table(file=FILES, model=np.where(Y, AT % 3, "human")),
    "covers listed for each algorithm": stacked(
        "algorithm", scores=(WEAK, np.where(Y, STRONG, WEAK)), file=FILES
    ),
    "each file under each codec": stacked("codec", file=FILES),
}


@pytest.mark.parametrize("content", POOLED.values(), ids=POOLED)
def test_what_is_pooled(read, content):
    found = read(content)
    expected = auc(content["score"].to_numpy(), labels=content["label"].to_numpy())
    assert (found.pooled, found.questions) == ({"score": expected}, [])


def test_an_attack_may_be_called_a_system(read):
    content = table(system=np.where(Y, "-", np.where(AT % 4, "A01", "A02")))
    with refused("not_whole_tests"):
        read(content)
    assert list(read(content, over="none", by="system").groups("system")) == ["A01", "A02"]


@pytest.mark.parametrize("column", ["seed", "random_seed", "run_id", "fold"])
def test_runs(read, column):
    found = read(stacked(column, (1, 2), file=FILES))
    assert found.pooled == {
        "score": pytest.approx((APART["old"].expected + APART["new"].expected) / 2)
    }
    assert (found.roles[column], found["clusters"]) == ("run", [])


def test_models_with_other_seeds_are_still_systems(read):
    parts = [stacked("model", scores=(WEAK + x, STRONG + x), file=FILES) for x in (0, 9)]
    content = pl.concat(parts).with_columns(seed=np.repeat([1, 3, 2, 4], N))
    assert read(content).pooled == APART


def test_a_column_of_systems_as_groups(read):
    found = read(stacked("model", file=FILES), by="model")
    assert {name: x["value"] for name, x in found.groups("model").items()} == APART


@pytest.mark.parametrize("values", [("ours", "baseline"), ("baseline", "ours"), (10, 2)])
def test_names_and_directions_follow_the_order_typed_or_else_seen(read, values):
    content = stacked("model", values, (WEAK, -STRONG), file=FILES)
    found = read(content, name=["old", "new"], higher_means=["positive", "negative"])
    assert found.pooled == APART
    where = [f"model={value}" for value in reversed(values)]
    found = read(content, where=where, name=["new", "old"], higher_means=["negative", "positive"])
    assert found.pooled == APART


def test_a_rejected_trial_follows_its_own_systems_direction(read):
    gaps = np.where(AT % 10 == 1, np.nan, 0)
    content = stacked("model", scores=(WEAK + gaps, -STRONG + gaps), file=FILES)
    found = read(content, missing="reject", higher_means=["positive", "negative"])
    expected = [auc(np.nan_to_num(scores + gaps, nan=-99)) for scores in (WEAK, STRONG)]
    assert list(found.pooled.values()) == expected


def test_a_file_for_each_system_in_a_folder(read, save, tmp_path):
    for name, scores in ("old", WEAK), ("new", STRONG):
        save(table(file=FILES, score=scores).write_csv(), f"{name}.csv")
    with refused("same_trials"):
        read(tmp_path)
    assert read(tmp_path, system_by="part").pooled == APART


def test_files_as_runs(read, save, tmp_path):
    files = [
        save(table(file=FILES, score=WEAK + seed).drop("label").write_csv(), f"runs/{seed}.csv")
        for seed in (1, 9)
    ]
    for tables in files, [tmp_path / "runs"]:
        assert read(*tables, over="files", key=KEY).pooled == {"score": auc(WEAK)}


@pytest.mark.parametrize("form", ["{0}/seed{1}.csv", "run_{1}/{0}.csv", "{0}_{1}.csv"])
def test_files_of_several_systems_as_runs(read, save, form):
    files = [
        save(table(file=FILES, score=scores + seed).write_csv(), form.format(name, seed))
        for name, scores in (("old", WEAK), ("new", STRONG))
        for seed in (1, 9)
    ]
    assert read(*files, over="files").pooled == APART


def test_stacked_systems_with_a_key(read):
    scores = stacked("model", file=FILES).drop("label")
    assert read(scores, key=KEY).pooled == APART
    with refused("unscored_trials"):
        read(scores[1:], key=KEY)


def test_runs_beside_a_key_are_accounted_for(read):
    assert read(stacked("seed", (1, 2), file=FILES).drop("label"), key=KEY).roles["seed"] == "run"


def test_files_that_each_hold_runs(read):
    first = stacked("seed", (1, 2), (WEAK, WEAK + 9), file=FILES)
    assert list(read(first, first.reverse()).pooled.values()) == [auc(WEAK)] * 2


def test_one_column_is_not_both_systems_and_runs(read):
    with refused("systems_are_runs"):
        read(stacked("x", file=FILES), system_by="x", over="x")


def test_files_that_go_one_above_the_other_hold_the_same_kind_of_output(read):
    decisions = table(pred=Y).drop("score")
    with refused("unlike_scores"):
        read(table(), decisions, over="files")
    with refused("unlike_scores"):
        read(positives=table().drop("label"), negatives=decisions.drop("label"))


def test_a_baseline_without_a_seed_is_the_same_in_every_run(read):
    seeded = stacked("seed", (1, 2), (STRONG, STRONG + 9), file=FILES, model=["new"] * N)
    found = read(pl.concat([table(file=FILES, model=["old"] * N), seeded], how="diagonal"))
    assert (found.pooled, "one_run_for_all" in found.notes) == (APART, True)


def test_a_baselines_missing_score_is_counted_once(read):
    seeded = stacked("seed", (1, 2), (STRONG, STRONG + 9), file=FILES, model=["new"] * N)
    baseline = table(file=FILES, model=["old"] * N, score=np.where(AT == 0, np.nan, WEAK))
    found = read(pl.concat([baseline, seeded], how="diagonal"), missing="drop")
    assert (found["rows_used"], found["rows_left_out"]) == (3 * N - 1, {"no_score": 1})
