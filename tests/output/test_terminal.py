import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

import lowfar
from lowfar.output.blocks import Table
from lowfar.output.columns import panels

SCORE = pl.col("score")
SYSTEMS = ["residual_network", "rich_model_ensemble", "sample_pairs", "weighted_stego"]


@pytest.mark.parametrize("width", [80, 100])
@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize(
    ("call", "options"),
    [
        (lowfar.evaluate, {"score": "score", "prevalence": 0.001, "volume": 1e7}),
        (lowfar.evaluate, {"score": "score", "max_fpr": [0.2, 0.1, 0.05, 0.02], "prevalence": 0.1}),
        (lowfar.evaluate, {"score": "score", "by": ["algorithm", "site"]}),
        (lowfar.compare, {"score": SYSTEMS}),
        (lowfar.compare, {"score": SYSTEMS[:2], "by": "algorithm"}),
    ],
)
def test_no_line_but_the_signature_is_too_wide(table, monkeypatch, call, options, lang, width):
    monkeypatch.setenv("COLUMNS", str(width))
    frame = table(3000).with_columns(
        *((SCORE + SCORE.shuffle(at) * at / 3).alias(name) for at, name in enumerate(SYSTEMS)),
        site=pl.int_range(3000) % 12,
    )
    *lines, _signature = repr(call(frame, lang=lang, **options)).splitlines()
    assert [line for line in lines if cell_len(line) > width] == []


@given(st.integers(1, 9), st.integers(1, 4), st.integers(20, 100))
def test_every_figure_stays_whole_and_under_its_header(across, down, width):
    rows = [[f"r{y}", *(f"v{y}.{x} (0–{y}.{x})" for x in range(across))] for y in range(down)]
    header = ["", *(f"c{x}" for x in range(across))]
    seen = []
    for top, *lines in panels(Table(header=header, rows=rows), width):
        columns = {found.end(): found[1] for found in re.finditer(r"c(\d)", top)}
        for line in lines:
            assert len(line) <= width
            for found in re.finditer(r"v(\d)\.(\d)(?: \(0–\1\.\2\))?", line):
                assert line.startswith(f"r{found[1]}")
                assert columns[found.end()] == found[2]
                seen.append(found.groups())
    assert len(set(seen)) == len(seen) == across * down


def test_the_daily_cost_stands_beside_the_rates_if_there_is_room(table, monkeypatch):
    found = lowfar.evaluate(table(), threshold=2, prevalence=0.01, volume=1000)
    for width, is_beside in ((100, True), (60, False)):
        monkeypatch.setenv("COLUMNS", str(width))
        (line,) = [line for line in repr(found).splitlines() if "In real use" in line]
        assert line.startswith("As deployed") == is_beside
