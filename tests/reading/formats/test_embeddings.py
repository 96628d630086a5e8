"""Trial lists, against a plain loop over the definitions."""

import json
import math
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from click.testing import CliRunner
from sklearn.metrics import roc_auc_score

import lowfar
from lowfar.cli.main import main
from tests.refusal import refused

RANDOM = np.random.default_rng(0)
IDS = [f"spk{i // 4}-{i % 4}" for i in range(48)]
MATRIX = RANDOM.normal(RANDOM.normal(size=(12, 8)).repeat(4, 0) + 0.5).astype(np.float32)
VECTORS = dict(zip(IDS, MATRIX, strict=True))
COHORT = RANDOM.normal(0.5, size=(40, 8)).astype(np.float32)
PAIRS = [(IDS[a], IDS[b]) for a in range(0, 48, 4) for b in range(48) if b % 4]
IS_TARGET = [a.split("-")[0] == b.split("-")[0] for a, b in PAIRS]


@pytest.fixture(autouse=True)
def trial_list(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = zip(PAIRS, np.where(IS_TARGET, "target", "nontarget"), strict=True)
    Path("trials").write_text("".join(f"{a} {b} {label}\n" for (a, b), label in lines))


def reference(pairs=PAIRS, vectors=VECTORS, mean=0.0, top=None):
    def cosine(a, b):
        a, b = np.float64(a) - mean, np.float64(b) - mean
        return a @ b / np.linalg.norm(a) / np.linalg.norm(b)

    highest = {x: sorted(cosine(v, c) for c in COHORT)[-top:] for x, v in vectors.items() if top}
    scores = [cosine(vectors[a], vectors[b]) for a, b in pairs]
    if top is None:
        return scores
    return [
        np.mean([(raw - np.mean(highest[x])) / np.std(highest[x]) for x in pair])
        for raw, pair in zip(scores, pairs, strict=True)
    ]


def scores(embeddings=VECTORS, key="trials", **options):
    return lowfar.score(embeddings=embeddings, key=key, **options)["score"].to_list()


def entry(vector, kind):
    if kind == "text":
        return f" [ {' '.join(map(repr, vector.tolist()))} ]\n".encode()
    rows = b"\4\1\0\0\0" if kind[1] == "M" else b""
    values = vector.astype("<f4" if kind[0] == "F" else "<f8").tobytes()
    return b"\0B" + kind.encode() + b" " + rows + struct.pack("<bi", 4, len(vector)) + values


def ark(kind="FV", vectors=None, name="x"):
    content, lines = b"", []
    for key, vector in (VECTORS if vectors is None else vectors).items():
        content += f"{key} ".encode()
        lines.append(f"{key} {name}.ark:{len(content)}\n")
        content += entry(vector, kind)
    Path(f"{name}.ark").write_bytes(content)
    Path(f"{name}.scp").write_text("".join(reversed(lines)))
    return f"{name}.ark"


def written(name, content):
    Path(name).write_text(content)
    return name


def saved(write, name, *arguments, **keywords):
    write(name, *arguments, **keywords)
    return name


def npy(name="x.npy", array=MATRIX):
    return saved(np.save, name, array)


def recipe():
    Path("exp/log").mkdir(parents=True)
    ark(name="exp/xvector.1")
    ark(vectors={IDS[0]: MATRIX[9]}, name="exp/spk_xvector")
    written("exp/num_utts.ark", "spk0 4\nspk1 4\n")
    written("exp/log/extract.1.log", "Done.\n")
    return "exp"


TABLE = pl.DataFrame({"sex": ["f", "m"] * 24, "name": IDS, "vector": MATRIX})
LISTS = TABLE.with_columns(pl.col("vector").arr.to_list())
FORMS = {
    **{kind: lambda kind=kind: ark(kind) for kind in ("FV", "DV", "FM", "text")},
    "scp": lambda: ark().replace("ark", "scp"),
    "scp of text": lambda: ark("text").replace("ark", "scp"),
    "two archives": lambda: [
        ark("FV", dict(list(VECTORS.items())[:9]), "a"),
        ark("DV", dict(list(VECTORS.items())[9:]), "b"),
    ],
    "pattern": lambda: ark() and "x.*",
    "a recipe's folder": recipe,
    "npy and list": lambda: [npy(), written("names", "\r\n".join(IDS))],
    "npy and utt2spk": lambda: [npy(), written("u", "".join(f"{x} {x[:-2]}\n" for x in IDS))],
    "npy and table": lambda: [npy(), written("t.csv", TABLE.drop("vector").write_csv())],
    "npy and npy": lambda: [npy(), npy("ids.npy", IDS)],
    "list beside": lambda: written("x.ids", "\n".join(IDS)) and npy(),
    "npz": lambda: saved(np.savez, "x.npz", names=IDS, data=MATRIX, seconds=MATRIX[:, 0]),
    "npz by id": lambda: saved(np.savez, "x.npz", **VECTORS),
    "parquet lists": lambda: saved(LISTS.write_parquet, "x.parquet"),
    "parquet arrays": lambda: saved(TABLE.write_parquet, "x.parquet"),
    "json": lambda: written("x.json", json.dumps({x: v.tolist() for x, v in VECTORS.items()})),
    "json lines": lambda: saved(LISTS.cast({"vector": pl.List(float)}).write_ndjson, "x.jsonl"),
    "csv": lambda: saved(pd.DataFrame(np.float64(MATRIX), IDS).to_csv, "x.csv"),
    "csv from a spreadsheet": lambda: written(
        "x.csv",
        pd.DataFrame(np.float64(MATRIX), IDS)
        .rename_axis("id")
        .add_prefix("x")
        .to_csv(sep=";", decimal=",", lineterminator=";\n"),
    ),
    "bare text": lambda: saved(
        pd.DataFrame(np.float64(MATRIX), IDS).to_csv, "x.txt", sep=" ", header=False
    ),
    "dict": lambda: VECTORS,
    "dict of batches of one": lambda: {x: v[None, None] for x, v in VECTORS.items()},
    "dict of columns": lambda: {"ids": IDS, "vectors": MATRIX.tolist()},
    "ids and matrix": lambda: (IDS, MATRIX),
    "matrix and ids": lambda: (MATRIX, np.array(IDS)),
    "polars": lambda: LISTS,
    "arrow": lambda: pa.table(LISTS),
    "pandas": lambda: LISTS.to_pandas(),
    "pandas by index": lambda: pd.DataFrame(MATRIX, IDS),
    "extensions": lambda: {f"{x}.wav": vector for x, vector in VECTORS.items()},
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_cosine(form):
    assert scores(form()) == pytest.approx(reference(), abs=1e-14)


def test_tensors():
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(MATRIX, requires_grad=True)[:, None]
    for form in (IDS, tensor), dict(zip(IDS, tensor, strict=True)), (IDS, list(tensor[:, 0])):
        assert scores(form) == pytest.approx(reference(), abs=1e-14)


def test_a_bare_matrix_is_indexed_from_0():
    key = pl.DataFrame({"same": [1, 0, 0], "a": [0, 5, 47], "b": [1, 9, 2]})
    pairs = [(IDS[a], IDS[b]) for _, a, b in key.rows()]
    assert scores(MATRIX, key) == pytest.approx(reference(pairs))


@pytest.mark.parametrize("top", [None, 10, 300])
@pytest.mark.parametrize("center", [None, COHORT[:25]], ids=["", "centred"])
def test_enrolment_centring_and_as_norm(top, center):
    models = {f"spk{i}": IDS[4 * i : 4 * i + 1 + i % 3] for i in range(12)}
    means = {x: np.mean([np.float64(VECTORS[u]) for u in ids], 0) for x, ids in models.items()}
    pairs = [(model, utterance) for model in models for utterance in IDS[3::4]]
    mean = 0.0 if center is None else center.mean(0, np.float64)
    expected = pytest.approx(
        reference(pairs, VECTORS | means, mean, top), abs=1e-4 if top else 1e-14
    )
    options = {"center": center} | ({"cohort": COHORT, "cohort_size": top} if top else {})
    lines = "".join(f"{model} {' '.join(ids)}\n" for model, ids in models.items())
    by_line = "".join(f"{model}\t{x}\n" for model, ids in models.items() for x in ids)
    for enrol in models, written("a", lines), written("b", by_line):
        assert scores(key=pairs, enrol=enrol, **options) == expected
    assert scores(key=[pair[::-1] for pair in pairs], enrol=models, **options) == expected


@pytest.mark.parametrize("image", ["{}.jpg", "img{}"])
def test_both_sides_may_name_templates(image):
    images = {image.format(at + 1): vector for at, vector in enumerate(MATRIX)}
    templates = {str(at + 1): list(images)[2 * at : 2 * at + 2] for at in range(24)}
    means = {x: np.mean([np.float64(images[y]) for y in ids], 0) for x, ids in templates.items()}
    pairs = [(a, b) for a in ("2", "3") for b in templates]
    assert scores(images, pairs, enrol=templates) == pytest.approx(reference(pairs, means))
    del templates["3"]
    with refused("no_such_vector"):
        scores(images, [("3", "4"), ("2", "5"), ("2", "6")], enrol=templates)


def test_a_cohort_is_averaged_by_speaker():
    spread = RANDOM.normal(size=COHORT.shape)
    cohort = {
        f"{x}{at}": v for x in "ab" for at, v in enumerate(COHORT + (1, -1)[x == "a"] * spread)
    }
    spk2utt = written("spk2utt", "".join(f"s{at} a{at} b{at}\n" for at in range(40)))
    utt2spk = written("utt2spk", "".join(f"{x} s{x[1:]}\n" for x in cohort))
    for speakers in spk2utt, utt2spk:
        found = scores(cohort=cohort, cohort_speakers=speakers, cohort_size=10)
        assert found == pytest.approx(reference(top=10), abs=1e-4)


def test_euclidean_distances_run_downward():
    distances = [math.dist(VECTORS[a].tolist(), VECTORS[b].tolist()) for a, b in PAIRS]
    assert scores(distance="euclidean") == pytest.approx(distances, abs=1e-14)
    assert scores({"a": [0, 0], "b": [3, 4]}, [("a", "b")], distance="euclidean") == [5]
    found = lowfar.evaluate(
        embeddings=VECTORS, key="trials", distance="euclidean", metrics="tpr", threshold=3.5
    )
    assert found.to_dict()["results"][0]["value"] == np.mean(np.array(distances)[IS_TARGET] <= 3.5)


@pytest.mark.parametrize(("distance", "said"), [(None, "cosines"), ("euclidean", "Euclidean")])
def test_the_output_says_what_the_scores_are(distance, said):
    found = lowfar.evaluate(embeddings=VECTORS, key="trials", distance=distance, metrics="auc")
    assert f"Scores and thresholds are {said}" in repr(found)


def test_a_saved_threshold_remembers_the_distance():
    given = {"embeddings": VECTORS, "key": "trials"}
    saved = lowfar.threshold(**given, distance="euclidean", rule="eer")
    saved.save("saved.json")
    found = lowfar.evaluate(**given, threshold="saved.json", metrics="tpr").to_dict()["results"]
    assert found[0]["value"] == np.mean(
        np.array(scores(distance="euclidean"))[IS_TARGET] <= saved.value
    )
    with refused("saved_for_other_scoring"):
        lowfar.evaluate(**given, threshold="saved.json", distance="cosine")


def test_a_stored_mean_is_the_center():
    mean = COHORT.mean(0, np.float64)
    Path("mean.vec").write_bytes(entry(mean, "text"))
    for center in "mean.vec", npy("mean_vec.npy", mean), mean.tolist():
        assert scores(center=center) == pytest.approx(reference(mean=mean), abs=1e-14)


def test_copies_tie_and_size_does_not_matter():
    vectors = {
        "a": MATRIX[0],
        "b": MATRIX[1],
        "c": MATRIX[1],
        "d": 2.0**90 * np.float64(MATRIX[1]),
    }
    assert len(set(scores(vectors, [("a", "b"), ("b", "a"), ("c", "a"), ("a", "d")]))) == 1


def test_the_first_trial_is_no_header():
    vectors = dict(zip(["ann", "bo", "cy", "di"], MATRIX, strict=False))
    assert len(scores(vectors, written("list", "ann bo\n" + "cy di\n" * 5))) == 6


@pytest.mark.parametrize(
    ("changed", "code"),
    [
        ({"spk3-1": np.zeros(8)}, "broken_vector"),
        ({"spk3-1": np.full(8, np.nan)}, "broken_vector"),
        ({"spk3-1": np.ones(7)}, "vector_shape"),
        ({"spk3-1": None}, "no_such_vector"),
    ],
)
@pytest.mark.parametrize("form", ["dict", "ark", "polars"])
def test_a_bad_vector_is_named(changed, code, form):
    vectors = {x: v for x, v in (VECTORS | changed).items() if v is not None}
    table = pl.DataFrame({"id": list(vectors), "v": [v.tolist() for v in vectors.values()]})
    with refused(code) as found:
        scores({"dict": vectors, "ark": ark("FV", vectors), "polars": table}[form])
    assert "'spk3-1'" in str(found.value)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        (lambda: {"embeddings": [ark(), ark()]}, "repeated_vector_id"),
        (lambda: {"embeddings": VECTORS | {"x": MATRIX[:2]}}, "vector_shape"),
        (lambda: {"embeddings": npy()}, "vectors_without_ids"),
        (
            lambda: {"embeddings": [npy(), written("i", "\n".join(IDS[1:]))]},
            "not_one_for_each_vector",
        ),
        (lambda: {"embeddings": npy(array=np.array(VECTORS))}, "pickle"),
        (lambda: {"embeddings": written("x.scp", "a touch ran |\n")}, "no_archive"),
        (lambda: {"embeddings": written("x.scp", "a gone.ark:2\n")}, "no_archive"),
        (lambda: {"embeddings": written("y.scp", f"a {ark()}:3\n")}, "not_a_vector"),
        (lambda: {"embeddings": written("x.ark", "a [\n 1 2\n 3 4 ]\n")}, "not_a_vector"),
        (lambda: {"embeddings": "trials"}, "no_vectors"),
        (lambda: {"center": MATRIX[4]}, "broken_vector"),
        (lambda: {"center": MATRIX[:, :5]}, "vector_shape"),
        (lambda: {"cohort": COHORT, "cohort_size": 1}, "cohort_without_spread"),
        (lambda: {"cohort": COHORT.repeat(3, 0), "cohort_size": 3}, "cohort_without_spread"),
        (lambda: {"enrol": {"spk0-0": ["spk0-1", "gone"]}}, "no_such_vector"),
        (lambda: {"enrol": written("e", "spk0-0\n")}, "bad_enrolment"),
        (lambda: {"key": [tuple(IDS[:3])] * 3}, "no_trial_sides"),
        (lambda: {"enrol": {}}, "bad_enrolment"),
        (lambda: {"enrol": dict.fromkeys(IDS, IDS[:2])}, "model_or_utterance"),
        (lambda: {"embeddings": LISTS.with_columns(b="vector")}, "no_vectors"),
        (lambda: {"cohort_speakers": "spk2utt"}, "option_without_effect"),
        (lambda: {"distance": "euclidean", "center": COHORT}, "conflicting_options"),
        (lambda: {"key": PAIRS, "with_labels": True}, "no_labels_to_write"),
        (lambda: {"key": None}, "nothing_to_score"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(options, code):
    with refused(code):
        scores(**options())
    assert not Path("ran").exists()


def test_a_cut_off_archive():
    path = Path(ark())
    for lost in 3, 36, 44:
        path.write_bytes(Path(ark()).read_bytes()[:-lost])
        with refused("not_a_vector"):
            scores(path)


def run(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


@pytest.mark.parametrize("output", ["scores.txt", "scores.csv", "scores.parquet"])
def test_written_scores_evaluate_as_the_embeddings_do(output):
    assert run(f"score --embeddings {ark()} --key trials -o {output}").exit_code == 0
    direct, stored = (
        json.loads(run(f"evaluate {scored} --key trials -m auc --json").stdout)["results"][0]
        for scored in ("--embeddings x.scp", output)
    )
    assert direct["value"] == pytest.approx(roc_auc_score(IS_TARGET, reference()), abs=1e-15)
    assert direct | {"system": ""} == stored | {"system": ""}


def test_score_prints_kaldis_layout_and_spares_the_archive():
    first = run(f"score --embeddings {ark()} --key trials").stdout.splitlines()[0].split()
    assert (*first[:2], float(first[2])) == (*PAIRS[0], pytest.approx(reference()[0]))
    assert run("score --embeddings x.scp --key trials -o x.ark").exit_code == 2


def test_several_lists_with_the_labels_that_wespeaker_expects():
    voxceleb = zip(PAIRS[:50], IS_TARGET, strict=False)
    written("vox.txt", "".join(f"{int(label)} {a} {b}\n" for (a, b), label in voxceleb))
    command = f"score --embeddings {ark()} --key vox.txt --key trials --cohort {npy(array=COHORT)}"
    assert run(f"{command} --with-labels -o exp/scores").exit_code == 0
    for name, count in ("vox.txt", 50), ("trials", len(PAIRS)):
        lines = [x.split() for x in Path(f"exp/scores/{name}.score").read_text().splitlines()]
        assert [tuple(x[:2]) for x in lines] == PAIRS[:count]
        assert [float(x[2]) for x in lines] == pytest.approx(reference(top=300)[:count], abs=1e-4)
        assert [x[3:] for x in lines] == [
            ["target" if x else "nontarget"] for x in IS_TARGET[:count]
        ]
    frame = lowfar.score(embeddings=VECTORS, key=["vox.txt", "trials"])
    assert frame["key"].to_list() == ["vox.txt"] * 50 + ["trials"] * len(PAIRS)
    assert "Name a folder" in run(command).stderr  # several_lists
    assert "two outputs" in run(f"{command} --key ./trials -o exp").stderr  # same_output_twice


def test_all_pairs_with_labels():
    people = [name[:-2] for name in IDS]
    frame = lowfar.score(embeddings=VECTORS, identity=people, with_labels=True)
    assert all((a[:-2] == b[:-2]) == (label == "target") for a, b, _, label in frame.rows())


@pytest.mark.parametrize("command", ["threshold --rule eer", "calibrate", "plot -o det.svg"])
def test_every_command_takes_embeddings(command):
    result = run(f"{command} --embeddings {ark()} --key trials --cohort {npy(array=COHORT)}")
    assert result.exit_code == 0, result.output


def test_trials_without_vectors_can_be_dropped():
    vectors = {name: vector for name, vector in VECTORS.items() if name != "spk3-1"}
    found = lowfar.evaluate(embeddings=vectors, key="trials", missing="drop", metrics="auc")
    (result,) = found.to_dict()["results"]
    assert result["positives"] + result["negatives"] == len(PAIRS) - 12


def test_real_x_vectors(shared):
    path = shared / "data/kaldi/ES2005a.ark"
    entries = np.fromfile(path, [("id", "S30"), ("marks", "S11"), ("vector", "<f4", 256)])
    vectors = dict(zip(entries["id"].astype(str).tolist(), entries["vector"], strict=True))
    pairs = list(zip(vectors, reversed(vectors), strict=True))
    assert scores(path, pairs) == pytest.approx(reference(pairs, vectors), abs=1e-14)
