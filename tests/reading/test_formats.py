"""Typed formats and frames."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

from lowfar.core.errors import InputError

LABELS, SCORES = [1, 0, 0], [0.123456789012345, 2.5e-12, -1.5]
THREE = list(zip(LABELS, SCORES, strict=True))
COLUMNS = {"id": ["a", "b", "c"], "label": LABELS, "score": SCORES}
RECORDS = pl.DataFrame(COLUMNS).to_dicts()


def saved(write, *arguments, **keywords):
    file = io.BytesIO()
    write(file, *arguments, **keywords)
    return file.getvalue()


def workbook(file, **sheets):
    with xlsxwriter.Workbook(file) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for i, row in enumerate(rows):
                sheet.write_row(i, 1, row)


def zipped(file, **members):
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


TABLE = [[], ["Run 7"], [], list(COLUMNS), *(list(row.values()) for row in RECORDS)]
SAME = {
    "parquet": saved(pl.DataFrame(COLUMNS).write_parquet),
    "arrow file": saved(pl.DataFrame(COLUMNS).write_ipc),
    "feather": saved(lambda file: pd.DataFrame(COLUMNS).to_feather(file)),
    **{
        packing: saved(pd.DataFrame(COLUMNS).to_csv, index=False, compression=packing)
        for packing in ("zip", "bz2", "xz")
    },
    "zipped parquet": saved(zipped, one=saved(pl.DataFrame(COLUMNS).write_parquet)),
    "json records": json.dumps(RECORDS, indent=1).encode(),
    "json wrapped": json.dumps({"version": 1, "trials": RECORDS}).encode(),
    "json by class": json.dumps({"positives": SCORES[:1], "negatives": SCORES[1:]}).encode(),
    "json columns": json.dumps(COLUMNS).encode(),
    "json rows": json.dumps(THREE).encode(),
    "json by id": json.dumps({x["id"]: x for x in RECORDS}).encode(),
    "json lines": "\n\n".join(map(json.dumps, RECORDS)).encode("utf-16"),
    "npy": saved(np.save, np.array(THREE)),
    "npy records": saved(np.save, np.array(THREE, [("label", "i1"), ("score", ">f8")])),
    "npz": saved(np.savez_compressed, y_true=LABELS, scores=np.array(SCORES)[:, None]),
    "npz unnamed": saved(np.savez, LABELS, SCORES),
    "npz by class": saved(np.savez, stego=SCORES[:1], cover=SCORES[1:]),
    "xlsx": saved(workbook, notes=[["Read me"]], data=TABLE),
    "xlsx without header": saved(workbook, data=THREE),
    "polars": pl.DataFrame(COLUMNS),
    "lazy": pl.LazyFrame(COLUMNS | {"extra": [{"a": 1}] * 3, "vector": [[1, 2]] * 3}),
    "pandas": pd.DataFrame(COLUMNS).astype({"label": "category"}).set_index("id"),
    "pandas unnamed": pd.DataFrame(THREE),
    "pandas objects": pd.DataFrame({"label": [True, "0", 0], "score": [[x] for x in SCORES]}),
    "arrow": pa.table(COLUMNS),
    "mapping": COLUMNS,
}


@pytest.mark.parametrize("table", SAME.values(), ids=SAME)
def test_gives_the_same_trials(pairs, table):
    assert pairs(table) == THREE


@pytest.mark.parametrize("dtype", ["float16", "float32", "int16", "uint64"])
def test_scores_keep_their_type(read, dtype):
    scores = np.array([7, 3, 2], dtype)
    frame = pl.DataFrame({"label": LABELS, "score": scores})
    for table in frame, saved(frame.write_parquet), saved(np.savez, label=LABELS, score=scores):
        assert read(table).systems[0].values.dtype == dtype
    assert read(positives=saved(np.save, scores), negatives=scores).systems[0].values.dtype == dtype


def test_typed_ids_join_text_ids(pairs):
    key = "id,label\n7,1\n8,0\n"
    for scores in [{"id": 8, "score": 0.25}, {"id": 7, "score": 0.5}], {"8": 0.25, "7": 0.5}:
        assert pairs(json.dumps(scores).encode(), key=key) == [(1, 0.5), (0, 0.25)]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (SAME["parquet"][:-30], "Cannot read .* as Parquet"),
        (SAME["npy"][:-8], "Cannot read .* as npy"),
        (SAME["xlsx"][:-30], "Cannot read .* as xlsx"),
        (SAME["arrow file"][:-30], "Cannot read .* as Arrow"),
        (SAME["bz2"][:-10], "damaged bzip2"),
        (SAME["xz"][:-10], "damaged xz"),
        (saved(zipped, one="1,0.5", two="0,0.5"), "several files: 'one', 'two'"),
        (pd.DataFrame({"label": pd.Categorical([1, None, 0]), "score": SCORES}), "row 2.*no label"),
        (SAME["json records"][:-30], "Cannot read .* as JSON.*line"),
        (b'{"label": 1, "score": 0.5}\n{"label": 0, "score": NaN}\n', "row 2.* is not a score"),
        (saved(np.save, np.array([{}], object)), "Cannot read .* as npy"),
        (saved(np.savez, label=[1, 0], score=[0.5]), "differ in length"),
        (saved(workbook, one=TABLE, two=TABLE), "several sheets.*'one', 'two'"),
        (saved(workbook, data=[*TABLE, ["d", 1, "high"]]), "row 8, column 'score': 'high'"),
        (pl.DataFrame({"label": [1, 0], "score": [[0.1, 0.9], [0.8, 0.2]]}), "is not a number"),
        (pl.DataFrame(COLUMNS).clear(), "holds no trials"),
        (3.5, "from float.*Give a path or a data frame"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refuses_with_the_cause(read, table, message):
    with pytest.raises(InputError, match=message):
        read(table)
