"""All pairs of a gallery, loaded or counted, against a count over every pair."""

from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import pdist
from threadpoolctl import threadpool_limits

import lowfar
from lowfar.scale.pairs import all_pairs, cosines, gallery, kinds, load_or_count
from lowfar.scale.runners import Threads
from tests.refusal import refused
from tests.scale.alike import nearly, results

METRICS = ["tpr@0.01", "tpr@0.001", "tpr@0", "eer", "min_dcf@0.05", "auc"]
either_way = pytest.mark.parametrize("counted", [False, True], ids=["loaded", "counted"])


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(gallery, "BLOCK_ROWS", 37)
    monkeypatch.setattr(gallery, "BLOCK_COLUMNS", 70)


@pytest.fixture
def thinned(monkeypatch):
    """As in a large gallery, most pairs are in neither sample."""
    for name, size in (("SAMPLE", 1500), ("LAYER", 600), ("FEWEST", 100)):
        monkeypatch.setattr(all_pairs, name, size)


def people(size=120, seed=0, kind="real"):
    """A row for each vector. Some identities have one, and vector 5 is a mislabelled copy of 0."""
    random = np.random.default_rng(seed)
    who = random.integers(size // 4, size=size)
    vectors = random.normal(size=(size, 12))[who] + 0.8 * random.normal(size=(size, 12))
    vectors = {"real": vectors, "binary": np.sign(vectors), "whole": np.ceil(vectors)}[kind]
    vectors[[5, 6]], who[5], who[6] = vectors[0], size, who[0]
    return pl.DataFrame(
        {
            "id": [f"u{at:03}" for at in range(size)],
            "speaker": [f"s{x}" for x in who],
            "sex": np.where(who % 2, "f", "m"),
            "device": random.choice(["desk", "phone"], size),
            "vector": vectors.astype(np.float32),
        }
    )


def every_pair(table):
    """Rounding makes ties of the cosines that are equal but for the order of their sums."""
    vectors = table["vector"].to_numpy().astype(float)
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    first, second = np.triu_indices(len(table), 1)
    pairs = pl.DataFrame({"score": (units @ units.T)[first, second].round(12)})
    for side, rows in (("1", first), ("2", second)):
        pairs = pairs.hstack(table.drop("vector")[rows].rename(lambda name, x=side: name + x))
    return pairs.with_columns(label=pl.col("speaker1") == pl.col("speaker2"))


def by_counting(pairs):
    """``METRICS``, from the two rates at every threshold."""
    mated, others = (pairs.filter(label=x)["score"].to_numpy() for x in (True, False))
    cuts = np.append(np.unique(pairs["score"]), np.inf)[:, None]
    tpr, fpr = (mated >= cuts).mean(axis=1), (others >= cuts).mean(axis=1)
    wins = (mated[:, None] > others).sum() + (mated[:, None] >= others).sum()
    return [
        *(tpr[fpr <= cap].max() for cap in (0.01, 0.001, 0)),
        np.interp(0, 1 - tpr - fpr, fpr),
        (0.05 * (1 - tpr) + 0.95 * fpr).min() / 0.05,
        float(Fraction(int(wins), 2 * len(mated) * len(others))),
    ]


def evaluated(table, **options):
    given = {"embeddings": table, "identity": "speaker", "metrics": METRICS}
    return lowfar.evaluate(**given | options).to_dict()


def values(found, **group):
    return [row["value"] for row in found["results"] if row["group"] == group]


@either_way
@pytest.mark.parametrize("kind", ["real", "binary", "whole"])
def test_values_equal_a_count_over_every_pair(thinned, counted, kind):
    table = people(kind=kind)
    found = evaluated(table, stream=counted)
    assert values(found) == pytest.approx(by_counting(every_pair(table)), abs=1e-12)
    assert found["results"][0]["positives"] + found["results"][0]["negatives"] == 120 * 119 // 2


@pytest.mark.parametrize(
    "options", [{}, {"cluster": "none"}, {"by": "sex", "max_fpr": 0.2}, {"metrics": "cllr"}]
)
def test_counted_pairs_give_the_intervals_and_thresholds_of_a_table(options):
    job = {"embeddings": people(170), "identity": "speaker", "metrics": METRICS} | options
    counted, loaded = (results(**job, stream=x) for x in (True, False))
    figures = ("/data", "/results", "/operating_points", "/false_matches")
    expected = {path: leaf for path, leaf in loaded.items() if path.startswith(figures)}
    assert {path: counted[path] for path in expected} == nearly(expected)


def test_a_thinned_sample_gives_nearly_the_same_intervals(monkeypatch):
    monkeypatch.setattr(all_pairs, "LAYER", 3000)
    monkeypatch.setattr(all_pairs, "FEWEST", 3000)
    table, metrics = people(240), ["tpr@0.01", "tpr@0.1", "eer"]
    thin, whole, independent = (
        [row["high"] - row["low"] for row in evaluated(table, metrics=metrics, **x)["results"]]
        for x in ({"stream": True}, {}, {"cluster": "none"})
    )
    assert thin == pytest.approx(whole, rel=0.03)
    assert all(np.array(whole) > 1.2 * np.array(independent))


@either_way
def test_a_group_holds_the_pairs_whose_vectors_are_both_in_it(thinned, counted):
    table = people()
    found, pairs = evaluated(table, by=["sex", "device"], stream=counted), every_pair(table)
    women = pairs.filter(sex1="f", sex2="f")
    groups = {
        "desk": women.filter(device1="desk", device2="desk"),
        "(mixed)": women.filter(pl.col("device1") != pl.col("device2")),
    }
    for device, own in groups.items():
        assert values(found, sex="f", device=device) == pytest.approx(by_counting(own))
    only = evaluated(table, where="sex=f", stream=counted)
    assert values(only) == pytest.approx(by_counting(women))


@either_way
def test_a_threshold_is_chosen_on_the_pairs_of_the_validation_vectors(counted):
    sides = pl.Series(["train", "dev", "test", "test"])
    table = people(200).with_columns(split=sides.gather(people(200)["speaker"].rank("dense") % 4))
    table[table["split"].index_of("test"), "split"] = "dev"
    found = evaluated(table, rule="empirical", max_fpr=0, stream=counted)
    held_out, test = (every_pair(table.filter(split=side)) for side in ("dev", "test"))
    worst = held_out.filter(~pl.col("label"))["score"].max()
    threshold = held_out.filter("label", pl.col("score") > worst)["score"].min()
    assert found["operating_points"][0]["threshold"] == pytest.approx(threshold)
    assert values(found) == pytest.approx(by_counting(test))
    assert {"split_unused", "leak"} <= {note["code"] for note in found["notes"]}


def test_a_condition_may_be_called_label():
    table = people().rename({"sex": "label"})
    women = by_counting(every_pair(people().filter(sex="f")))
    assert values(evaluated(table, by="label"), label="f") == pytest.approx(women)


def test_a_threshold_for_the_validation_vectors_is_judged_on_the_others():
    table = people(200).with_columns(split=pl.col("sex").replace({"f": "dev", "m": "test"}))
    saved = lowfar.threshold(embeddings=table, identity="speaker", where="split=dev", rule="eer")
    men = by_counting(every_pair(table.filter(sex="m")))
    assert values(evaluated(table, threshold=saved)) == pytest.approx(men)


@either_way
def test_the_worst_false_matches_show_a_wrong_label(thinned, counted):
    table = people()
    listed = evaluated(table, stream=counted)["false_matches"]
    worst = every_pair(table).filter(~pl.col("label")).top_k(10, by="score")
    assert [row["score"] for row in listed] == pytest.approx(worst["score"].sort(descending=True))
    assert [{row["enrol"], row["test"]} for row in listed[:2]] == [
        {"u000", "u005"},
        {"u005", "u006"},
    ]
    assert listed[0]["score"] == 1


@either_way
def test_each_vector_is_searched_for_among_all_others(counted):
    table = people(kind="binary")
    scores = table["vector"].to_numpy() @ table["vector"].to_numpy().T
    np.fill_diagonal(scores, -np.inf)
    same = table["speaker"].to_numpy()[:, None] == table["speaker"].to_numpy()
    mate, other = (np.where(x, scores, -np.inf).max(axis=1) for x in (same, ~same))
    has_mate = mate > -np.inf
    rivals = (~same & (scores >= mate[:, None])).sum(axis=1)[has_mate]
    is_found = (rivals == 0) & (mate[has_mate] > other[~has_mate].max())
    found = evaluated(table, metrics=["rank@1", "rank@5", "fnir@0"], stream=counted)
    expected = [(rivals < 1).mean(), (rivals < 5).mean(), 1 - is_found.mean()]
    assert values(found) == pytest.approx(expected)


@either_way
@pytest.mark.parametrize("kind", ["real", "binary"])
def test_euclidean_distances_are_those_of_the_raw_vectors(thinned, counted, kind):
    table = people(kind=kind).with_columns(pl.col("vector") * 4 + 3)
    distances = pdist(table["vector"].to_numpy().astype(float))
    pairs = every_pair(table).with_columns(score=-distances)
    found = evaluated(table, distance="euclidean", stream=counted, threshold=17.3)
    assert values(found) == pytest.approx(by_counting(pairs), abs=1e-12)
    point = found["operating_points"][0]
    assert point["tp"] + point["fp"] == (distances <= 17.3).sum() > 0
    assert [x["score"] for x in found["false_matches"]] == pytest.approx(
        np.sort(distances[~pairs["label"]])[:10]
    )
    scored = lowfar.score(embeddings=table, identity="speaker", distance="euclidean")
    assert scored["score"].sort().to_numpy() == pytest.approx(np.sort(distances), rel=1e-6)


def test_a_zero_vector_has_a_distance_but_no_cosine():
    given = {"embeddings": np.eye(4)[:, :3], "identity": list("aabb"), "metrics": "auc"}
    assert values(lowfar.evaluate(**given, distance="euclidean").to_dict()) == [0.5]
    with refused("broken_vector"):
        lowfar.evaluate(**given)


@either_way
def test_centring_and_as_norm_score_as_a_trial_list_does(counted):
    table, others = people(60)[7:], people(40, seed=1)
    options = {"center": others, "cohort": others, "cohort_size": 10}
    key = every_pair(table).select(enrol="id1", test="id2", label="label")
    listed = lowfar.evaluate(embeddings=table, key=key, metrics=METRICS, **options).to_dict()
    assert values(evaluated(table, stream=counted, **options)) == pytest.approx(values(listed))


@pytest.mark.parametrize("single_from", [10, 10_000], ids=["single precision", "exact"])
def test_threads_and_row_order_change_nothing(thinned, monkeypatch, single_from):
    monkeypatch.setattr(cosines, "SINGLE_FROM", single_from)
    table = people().filter(~pl.col("id").is_in(["u005", "u006"]))
    expected = evaluated(table, stream=True)
    assert values(expected) == pytest.approx(by_counting(every_pair(table)), abs=1e-5)
    monkeypatch.setattr(load_or_count, "Threads", lambda most: Threads(most=1))
    with threadpool_limits(3):
        assert evaluated(table.reverse(), stream=True) == expected


@pytest.mark.parametrize("kind", ["real", "binary"])
def test_a_large_gallery_keeps_its_ties(monkeypatch, kind):
    monkeypatch.setattr(cosines, "SINGLE_FROM", 10)
    vectors = np.random.default_rng(0).normal(size=(300, 200)).astype(np.float32)
    vectors = np.sign(vectors) if kind == "binary" else np.tile(vectors[:3], (100, 1))
    scores = cosines.Cosines(vectors).between(slice(None), np.arange(300))
    assert len(np.unique(scores)) == len(
        np.unique((vectors.astype(float) @ vectors.T).round(9))
    ) - (
        2 if kind == "real" else 0  # The three vectors' cosines with themselves are all 1.
    )


def test_exact_cosines_are_right_at_any_scale():
    vectors = np.random.default_rng(0).normal(size=(50, 512))
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    scaled = vectors * np.geomspace(1e-300, 1e300, 50)[:, None]
    scores = cosines.Cosines(scaled).between(slice(None), slice(None))
    assert np.abs(scores - units @ units.T).max() < 1e-7


def test_passes_that_disagree_are_refused(thinned, monkeypatch):
    scores = lowfar.evaluate(embeddings=people(), identity="speaker", stream=True)
    between = cosines.Cosines.between
    monkeypatch.setattr(cosines.Cosines, "between", lambda *x: between(*x) * np.float32(0.999))
    with refused("scores_changed"):
        scores.scores.of[scores.systems[0].pooled.key][0].at(-0.123)


def test_every_way_to_give_the_identities(tmp_path):
    table = people(40)
    expected, vectors = values(evaluated(table)), table["vector"].to_numpy()
    named = dict(zip(table["id"], vectors, strict=True))
    utt2spk, meta, bare = (tmp_path / name for name in ("utt2spk", "meta.csv", "labels.txt"))
    listed = table.select("id", "speaker").reverse()
    listed.write_csv(utt2spk, include_header=False, separator=" ")
    more = pl.DataFrame({"sex": "f", "speaker": "s0", "id": "not in the gallery"})
    pl.concat([table.select("sex", "speaker", "id").reverse(), more]).write_csv(meta)
    bare.write_text("\n".join(table["speaker"]))
    for embeddings, identity in [
        (named, utt2spk),
        (named, str(meta)),
        (named, dict(listed.rows())),
        (named, listed.to_pandas().set_index("id")["speaker"]),
        (named, listed.to_pandas().set_index("id").rename_axis(None)),
        (vectors, dict(reversed(list(enumerate(table["speaker"]))))),
        (vectors, table["speaker"].to_pandas()),
        (vectors, bare),
        (vectors, table["speaker"].to_list()),
        (vectors, table["speaker"].rank("dense").to_numpy()),
    ]:
        assert values(evaluated(embeddings, identity=identity)) == expected


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(
    "spelling", [None, "{id}", "{id}.png", "{speaker}/{id}", "/data/faces/{speaker}/{id}.jpg"]
)
def test_a_table_of_identity_and_path(tmp_path, header, spelling):
    table = people(40)
    listed = table.select(identity="speaker", path=pl.format("faces/{}/{}.jpg", "speaker", "id"))
    vectors = table["vector"].to_numpy()
    if spelling:
        vectors = {spelling.format(**row): row["vector"] for row in table.rows(named=True)}
        listed = listed.reverse()
    listed.write_csv(tmp_path / "people.csv", include_header=header)
    assert values(evaluated(vectors, identity=tmp_path / "people.csv")) == values(evaluated(table))


def test_an_unclear_table_of_identities_has_a_way_forward():
    table = people(40)
    listed = table.select("sex", name="speaker", photo=pl.col("id") + "-front")
    with refused("identities_without_ids") as found:
        evaluated(table, identity=listed)
    assert found.value.remedies == [("--by-position", "True")]
    with refused("no_identity_column") as found:
        evaluated(table, identity=listed, by_position=True)
    assert found.value.remedies == [("--label", "sex"), ("--label", "name")]
    found = evaluated(table, identity=listed, by_position=True, label="name")
    assert values(found) == values(evaluated(table))


def test_a_file_name_in_two_folders_is_not_one_vector():
    vectors = {"ann/1.jpg": [1.0, 0], "bo/1.jpg": [0, 1.0], "bo/2.jpg": [1.0, 2]}
    with refused("identities_without_ids"):
        evaluated(vectors, identity={"path": ["1.jpg", "2.jpg"], "identity": ["ann", "bo"]})


@pytest.mark.parametrize(
    ("code", "options"),
    [
        ("no_identity", {"identity": {"u000": "a", "u001": "b"}}),
        ("not_one_for_each_vector", {"identity": ["a", "b"]}),
        ("listed_twice", {"identity": {"id": ["u000", "u000"], "identity": ["a", "b"]}}),
        ("no_vector_column", {"identity": "person"}),
        ("no_such_column", {"by": "region"}),
        ("unknown_split", {"split": "sex"}),
        ("no_pairs", {"where": "sex=x"}),
        ("conflicting_options", {"weight": "device"}),
        ("conflicting_options", {"cluster": "device"}),
        ("identity_without_embeddings", {"embeddings": None}),
    ],
)
def test_refusals(code, options):
    with refused(code):
        evaluated(people(20), **options)


def test_a_job_that_needs_rows_loads_the_pairs_if_they_are_few(monkeypatch):
    monkeypatch.setattr(load_or_count, "COUNTED_FROM", 100)
    given = {"embeddings": people(), "identity": "speaker"}
    fitted = lowfar.calibrate(**given)
    monkeypatch.setattr(load_or_count, "MOST_HELD", 1000)
    with refused("pairs_needed_as_rows"):
        lowfar.calibrate(**given)
    assert lowfar.calibrate(**given, stream=False) == fitted
    monkeypatch.setattr(load_or_count, "MOST_HELD", 10)
    with refused("too_many_mated_pairs"):
        lowfar.evaluate(**given)


def test_identities_label_only_vectors_in_a_few_groups(monkeypatch):
    with refused("identity_without_embeddings"):
        lowfar.evaluate({"score": [1, 2]}, identity=["a", "b"])
    monkeypatch.setattr(kinds, "MOST_GROUPS", 3)
    with refused("too_many_gallery_groups"):
        evaluated(people(20), by=["sex", "device"])
