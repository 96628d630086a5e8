"""Resolved inputs in, validated trials out."""

from collections.abc import Mapping

from lowfar.reading.schema.inputs import Inputs
from lowfar.reading.schema.schema import Input
from lowfar.reading.trials.checks.guesses import check_guesses
from lowfar.reading.trials.choose import choose_rows
from lowfar.reading.trials.collect import collect
from lowfar.reading.trials.gather import gather
from lowfar.reading.trials.ledger import Ledger
from lowfar.reading.trials.prepare import load
from lowfar.reading.trials.rows import Rows
from lowfar.reading.trials.table import Trials


def load_trials(inputs: Inputs) -> Trials:
    """Load every input whole, as one batch."""
    return trials_from(inputs, {table: load(table) for table in inputs.tables})


def trials_from(inputs: Inputs, loaded: Mapping[Input, Rows]) -> Trials:
    """Put the prepared rows of each input together, check them, and choose those to use."""
    ledger = Ledger()
    rows, held_out = gather(inputs, loaded, ledger), None
    check_guesses(rows, inputs, ledger.notes)
    if inputs.validation:
        held_out = gather(inputs.validation, loaded, ledger)
        check_guesses(held_out, inputs.validation, [])
    return collect(*choose_rows(rows, held_out, inputs, ledger), inputs, loaded, ledger)
