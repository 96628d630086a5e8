"""The options of every command that reads scores."""

from collections.abc import Mapping, Sequence
from numbers import Number
from typing import Any, Literal

from lowfar.core.classes import known_pair, label_key
from lowfar.options.declaration import (
    Column,
    Columns,
    Options,
    Table,
    Texts,
    option,
    several_tables,
)
from lowfar.options.embeddings import EmbeddingOptions
from lowfar.options.units import UnitOptions
from lowfar.wording.language import later


class TableOptions(Options):
    heading = later("Reading (COL is a column's name, or its number from 1)")

    label: Column | None = option("The column that holds the truth.", "COL|none")
    score: Columns = option("The column that holds a system's scores.", "COL", many=True)
    prediction: Column | None = option("A column of hard decisions, instead of scores.", "COL")
    positive: object = option(
        "The label to detect, or rest. Without labels: the column of the positives.", "VALUE"
    )
    negative: object = option("The other label or column. Further labels are left out.", "VALUE")
    higher_means: Any = option(
        "The direction of the scores: negative for distances and p-values. Give it once, or once "
        "for each system.",
        choices=("positive", "negative"),
        many=True,
    )
    key: Table | Sequence[Table] = option(
        "A table of labels and conditions, joined by id. Several are several test sets.",
        "FILE",
        many=True,
    )
    id: Columns = option("The id to join by; twice for the two sides of a trial.", "COL", many=True)
    by_position: bool = option("Pair the scores with the key row by row.", default=False)
    positives: Table | None = option("A file of the positives' scores.", "FILE")
    negatives: Table | None = option("A file of the negatives' scores.", "FILE")
    pattern: Texts = option(
        "Take columns from the ids, as in '{{label}}/{{algorithm}}_{{rate}}/*'.", "TEXT", many=True
    )
    where: str | Sequence[str] | Mapping[Column, object] = option(
        "Keep only these rows.", "COL=VALUE", many=True
    )
    weight: Column | None = option("The column of trial weights.", "COL|none")
    missing: Literal["refuse", "drop", "reject"] = option(
        "What a trial without a score gets. The default is refuse.",
        choices=("refuse", "drop", "reject"),
        default="refuse",
    )
    cluster: Columns = option(
        "The column of sources that trials share, such as speakers or photographs; twice for the "
        "two sides of a trial.",
        "COL|none",
        many=True,
    )
    split: Column | None = option("The column that marks validation and test rows.", "COL|none")
    validation: Table | None = option("A table on which thresholds are chosen.", "FILE")
    over: Column | None = option(
        "The column of runs, seeds or folds. Each is scored alone, for a mean and its spread. "
        "With none, all rows are pooled.",
        "COL|files|none",
    )
    system_by: Columns = option("A column whose values are systems.", "COL", many=True)
    sheet: str | None = option("The sheet of a workbook to read.", "NAME")
    encoding: str | None = option("The text encoding, if it is misjudged.", "NAME")
    stream: bool | None = option(
        "Count chunk by chunk, or load everything. The default goes by size.",
        flags=("--stream/--no-stream",),
    )
    #: An address, or a ``distributed.Client``.
    scheduler: Any = option("A Dask cluster to count on.", "ADDRESS")


class InputOptions(TableOptions, UnitOptions, EmbeddingOptions):
    """How to turn files into trials."""

    @property
    def key_tables(self) -> list[Table]:
        """A list of labels, rows or records is one key, and a list of tables is several."""
        found = several_tables(self.key)
        return found if all(map(_is_table, found)) else [self.key]

    @property
    def named_classes(self) -> set[str]:
        """The keys of the labels that ``positive`` and ``negative`` name."""
        return {label_key(x) for x in (self.positive, self.negative) if x is not None}


def _is_table(item: object) -> bool:
    if isinstance(item, Mapping):
        return all(hasattr(x, "__len__") and not isinstance(x, str) for x in item.values())
    if isinstance(item, str):
        return known_pair([label_key(item)]) is None
    return not isinstance(item, list | tuple | Number)
