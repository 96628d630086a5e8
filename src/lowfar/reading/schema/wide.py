"""Tables that give each class a column of scores, as ``file,cover,stego`` does."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from lowfar.core.errors import InputError
from lowfar.reading.schema.pattern import suggest_pattern
from lowfar.reading.schema.vocabulary import class_columns, name_key
from lowfar.reading.sources.cells import stacked_frames
from lowfar.reading.sources.source import LINE, Sheet, Wanted
from lowfar.reading.trials.numbers import rough_numbers


def with_labels(sheet: Sheet, asked: Collection[str] = ()) -> Sheet:
    """Turn a column of scores for each class into a label column and a score column."""
    header = sheet.header or ()
    if not (classes := class_columns(header)):
        return sheet
    others = [i for i in range(len(header)) if i not in classes]
    if any(name_key(header[i]) in asked for i in classes) or _is_named_by_class(sheet, others):
        return sheet
    names = [header[i] for i in classes]
    first, second = (rough_numbers(pl.Series(sheet.sample[i])) for i in classes)
    is_plural = names[0].casefold().endswith("ives")
    if not is_plural and _are_opposed(first, second):
        raise InputError(
            f"In {sheet.name}, {names[0]!r} rises where {names[1]!r} falls, as one trial's two "
            "probabilities or logits do. If they are that, name the positive class's probability "
            "with --score (of logits, save the difference), and bring the labels with --key or "
            "--pattern. If each column holds one class's scores, give them apart, with "
            "--positives and --negatives."
        )
    labels = [header[i].casefold().removesuffix("s") for i in classes]
    labels = [{"positive": "1", "negative": "0"}.get(label, label) for label in labels]

    def load(wanted: Wanted) -> pl.DataFrame:
        kept = {str(at): i for at, i in enumerate(others, 2) if at in wanted}
        table = sheet.load(dict.fromkeys([*classes, *kept.values()], pl.String))
        columns = {at: pl.col(str(i)) for at, i in kept.items()}
        parts = [
            table.select(LINE, **{"0": pl.lit(label), "1": pl.col(str(i))}, **columns)
            for i, label in zip(classes, labels, strict=True)
        ]
        # The shorter column ends in empty cells.
        return stacked_frames(*(x.filter(pl.col("1").backward_fill().is_not_null()) for x in parts))

    sample = [
        [label for label in labels for _ in sheet.sample[0]],
        [cell for i in classes for cell in sheet.sample[i]],
        *([*sheet.sample[i]] * 2 for i in others),
    ]
    header = ["label", "score", *(header[i] or "index" for i in others)]
    return replace(sheet, header=header, sample=sample, load=load)


def _are_opposed(first: pl.Series, second: pl.Series) -> bool:
    """A cover's score and a stego's rise together, or have nothing to do with each other."""
    if (first.is_null() != second.is_null()).tail(1).any():  # The classes differ in size.
        return False
    pairs = pl.DataFrame({"a": first, "b": second}).drop_nulls()
    a, b = pl.col("a"), pl.col("b")
    # Probabilities, percentages, one logit and its negative, and logarithms of probabilities.
    errors = a + b - 1, (a + b) / 100 - 1, (a + b) / a.abs().mean(), a.exp() + b.exp() - 1
    is_whole = pl.any_horizontal((error.abs() < 0.011).all() for error in errors)
    # Ranks see through a skew, and the values themselves say more in a few rows.
    by_rank, by_value = pl.corr(a, b, method="spearman"), pl.corr(a, b)
    z = pl.min_horizontal(
        by_rank * len(pairs) ** 0.5, by_value.clip(-0.9999).arctanh() * abs(len(pairs) - 3) ** 0.5
    )
    is_opposed = is_whole | ((by_rank < -0.3) & (z < -3.7))
    return len(pairs) > 2 and pairs.select(is_opposed).item()


def _is_named_by_class(sheet: Sheet, others: list[int]) -> bool:
    """Whether the ids hold the truth, so that each row is one trial."""
    # A row for a pair may be named after its cover, but not after either class.
    names = [sheet.sample[i] for i in others if sheet.kinds[i] == "text"]
    return any(
        suggest_pattern(cells) and any("cover" not in cell.lower() for cell in cells)
        for cells in names
    )
