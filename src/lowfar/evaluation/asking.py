"""What is still open once the trials are read. Values can be given meanwhile, but no promise."""

from collections.abc import Mapping, Sequence
from functools import reduce

import polars as pl

from lowfar.core.questions import Choice, Question
from lowfar.reading.formats.cells import stacked_frames
from lowfar.reading.open_columns.differences import differing
from lowfar.reading.open_columns.sums import BLOCKS, ColumnSums, columns_to_test, tallies
from lowfar.reading.schema.schema import FEW_VALUES, examples
from lowfar.reading.schema.vocabulary import names_the_label
from lowfar.reading.trials.table import Trials
from lowfar.wording.language import Phrase

#: The code of the question whose first column is the strongest.
OPEN_COLUMNS = "open_columns"
_LISTED_COLUMNS = 3

_SERIAL_ROWS = Question(
    "serial_rows",
    "Neighbouring rows have similar scores, as the frames of one recording do, so they cannot "
    "count as independent trials. Do they share a source?",
    choices=(
        Choice(
            "--block",
            "N",
            meaning=Phrase("Every N consecutive rows share one. If in doubt, choose a large N."),
            is_placeholder=True,
        ),
        Choice("--cluster", "none", meaning=Phrase("No, the rows were only put in this order.")),
    ),
)


def open_questions(trials: Trials, *, promises: bool) -> tuple[Question, ...]:
    """Before a promise, consecutive rows are tested too."""
    columns = columns_to_test(trials)
    sums = _tallies(trials, len(trials.systems), columns) if columns else []
    if found := differing(sums):
        cells = {x: [y.cells[["value"]] for y in sums if y.column == x] for x in found}
        values = {name: reduce(stacked_frames, cells[name])["value"] for name in found}
        return (*trials.questions, _about_columns(trials, values))
    is_settled = trials.cluster_given or trials.sources or trials.questions
    if is_settled or not promises:
        return trials.questions
    # One system mostly settles it, but the rows may be sorted by another's scores.
    tried = sorted({1, len(trials.systems)})
    is_serial = all(differing(_tallies(trials, systems, [BLOCKS])) for systems in tried)
    return (_SERIAL_ROWS,) if is_serial else ()


def _tallies(trials: Trials, systems: int, columns: Sequence[str]) -> list[ColumnSums]:
    if trials.strata is None:
        return list(tallies(trials, systems, columns))
    from lowfar.scale.tables.tallying import streamed_tallies

    return list(streamed_tallies(trials, systems, columns))


def _about_columns(trials: Trials, values: Mapping[str, pl.Series]) -> Question:
    columns = list(values)
    strongest = columns[0]
    # Naming one source must not drop another that is known.
    known = trials.sources.columns if trials.sources else ()
    meaning, beside = Phrase("A source that trials share:"), known[0] if len(known) == 1 else None
    choices = [
        Choice("--cluster", name, examples(values[name]), meaning, second_value=beside)
        for name in columns[:_LISTED_COLUMNS]
    ]
    if columns[_LISTED_COLUMNS:]:
        choices.append(Choice("--cluster", "COL", (), Phrase("Another of them is."), True))
    if trials.account.unit is None:
        meaning = Phrase("The rows of each value are parts of one trial.")
        choices.append(Choice("--per", strongest, meaning=meaning))
    if values[strongest].n_unique() <= FEW_VALUES:
        meaning = Phrase("A split or a subset, of which one value is wanted.")
        choices += [
            Choice("--by", strongest, meaning=Phrase("A condition, with results for each value.")),
            Choice("--system-by", strongest, meaning=Phrase("Each value is a system.")),
            Choice("--where", f"{strongest}=VALUE", meaning=meaning, is_placeholder=True),
        ]
        # A label that was only the likeliest column may be the wrong one.
        taken = [x for x in trials.account.columns if x.role == "label" and x.reason != "option"]
        if taken and not names_the_label(taken[0].name):
            meaning = Phrase("this holds the truth, and {label} does not", label=taken[0].name)
            choices.append(Choice("--label", strongest, meaning=meaning))
    return Question(
        OPEN_COLUMNS,
        "The scores differ by {columns}, so no interval or promise can be given yet. "
        "{count:What is that column|What are those columns}?",
        {"columns": columns, "count": len(columns)},
        tuple(columns),
        (*choices, _no_further_source(trials)),
    )


def _no_further_source(trials: Trials) -> Choice:
    """Never an answer that would drop the sources that are known."""
    if trials.sources is None:
        meaning = Phrase("Only a property of each trial. The trials are independent.")
        return Choice("--cluster", "none", meaning=meaning)
    first, *second = trials.sources.columns
    meaning = Phrase("Only a property of each trial. These are the only sources.")
    return Choice("--cluster", first, meaning=meaning, second_value=next(iter(second), None))
