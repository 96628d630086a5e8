"""Tables that give each class a column of scores, as ``file,cover,stego`` does."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from lowfar.reading.cells import stacked_frames
from lowfar.reading.pattern import suggest_pattern
from lowfar.reading.sheet import LINE, Sheet, Wanted
from lowfar.reading.vocabulary import class_columns, name_key


def with_labels(sheet: Sheet, asked: Collection[str] = ()) -> Sheet:
    """Turn a column of scores for each class into a label column and a score column."""
    header = sheet.header or ()
    if not (classes := class_columns(header)):
        return sheet
    others = [i for i in range(len(header)) if i not in classes]
    is_asked = any(name_key(header[i]) in asked for i in classes)
    if others and (is_asked or _has_a_trial_a_row(sheet, classes, others)):
        return sheet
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


def _has_a_trial_a_row(sheet: Sheet, classes: list[int], others: list[int]) -> bool:
    """Whether the two columns are rather one trial's class probabilities or logits."""
    first, second = (pl.Series(sheet.sample[i]).cast(pl.Float64, strict=False) for i in classes)
    is_whole = ((first + second - 1).abs() < 0.011).drop_nulls()
    if len(is_whole) > 2 and is_whole.all():
        return True
    # A row for a pair may be named after its cover, but not after either class.
    names = [sheet.sample[i] for i in others if sheet.kinds[i] == "text"]
    return any(
        suggest_pattern(cells) and any("cover" not in cell.lower() for cell in cells)
        for cells in names
    )
