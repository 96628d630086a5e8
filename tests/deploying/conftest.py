import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from lowfar.cli.main import main

MEANS = {75: 0.0, 85: 0.5, 95: 1.0}


@pytest.fixture
def qualities():
    """Labelled trials of three qualities, whose covers score differently."""

    def draw(seed, size=3000):
        random = np.random.default_rng(seed)
        quality, is_stego = random.choice(list(MEANS), size), random.random(size) < 0.2
        return pl.DataFrame(
            {
                "file": [f"{seed}/{number:05}.jpg" for number in range(size)],
                "label": np.where(is_stego, "stego", "cover"),
                "quality": quality,
                "score": random.normal([MEANS[q] for q in quality]) + 2.5 * is_stego,
            }
        )

    return draw


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in an empty folder, and return what it printed, on one line."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0, stdin=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), input=stdin)
        assert result.exit_code == status, result.output
        return " ".join(result.output.split())

    return invoke
