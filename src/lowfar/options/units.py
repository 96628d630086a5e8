"""The options that say what one trial is, where it is not one row."""

from lowfar.options.declaration import Column, Columns, Options, option
from lowfar.wording.language import later


class UnitOptions(Options):
    heading = later("What one trial is")

    per: Columns = option(
        "The rows of each value, such as a file's tiles, are one trial.", "COL|none", many=True
    )
    pool: str | None = option(
        "How those rows are scored: by their mean (the default), by the most suspicious, or by "
        "the mean of the K most suspicious.",
        "mean|max|top:K",
    )
    hop: float | str | None = option(
        "The time between a recording's frames, such as 10ms. False accepts are then events.",
        "TIME",
    )
    refractory: float | str | None = option(
        "The time from an event to the next that can count, such as 0.5s.", "TIME"
    )
    count: Column | None = option("The column that says how many trials a row stands for.", "COL")
    block: int | None = option("Take every N consecutive rows for one source.", "N", least=1)
