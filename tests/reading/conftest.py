import pytest

from lowfar.options.inputs import InputOptions
from lowfar.reading.read import load_trials
from lowfar.reading.schema.inputs import resolve_inputs
from lowfar.reading.schema.request import Request


def read_trials(tables, options, **wanted):
    return load_trials(resolve_inputs(tables, Request(options, **wanted)))


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file, and give its path."""

    def write(content, name="scores.txt"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(save):
    """Read trials. Bytes, and text with a line break, are saved to a file first."""

    def table(value, name):
        is_content = isinstance(value, bytes) or (isinstance(value, str) and "\n" in value)
        return save(value, f"{name}.txt") if is_content else value

    def read_saved(*tables, by=(), keep_ids=False, three_classes=False, **options):
        return read_trials(
            [table(value, name) for value, name in zip(tables, "abc", strict=False)],
            InputOptions(**{name: table(value, name) for name, value in options.items()}),
            by=by,
            keep_ids=keep_ids,
            three_classes=three_classes,
        )

    return read_saved


@pytest.fixture
def pairs(read):
    """Read trials, and give each as (1 or 0, the first system's value)."""

    def read_pairs(*tables, **options):
        trials = read(*tables, **options)
        labels = trials.is_positive.astype(int).tolist()
        return list(zip(labels, trials.systems[0].values.tolist(), strict=True))

    return read_pairs
