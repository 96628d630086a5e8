"""Whether all the rows bear out what a sample and the columns' names proposed."""

from lowfar.core.notes import Note
from lowfar.reading.schema import pattern
from lowfar.reading.schema.inputs import Inputs
from lowfar.reading.schema.schema import Input
from lowfar.reading.schema.vocabulary import (
    names_a_verdict,
    names_the_truth,
)
from lowfar.reading.trials.checks.evidence import two_valued
from lowfar.reading.trials.checks.of_counts import check_counts
from lowfar.reading.trials.checks.of_label import check_label
from lowfar.reading.trials.checks.of_scores import check_scores
from lowfar.reading.trials.rows import Rows

_MAX_ANSWERS = 5


def check_guesses(rows: Rows, inputs: Inputs, notes: list[Note]) -> None:
    """Refuse a label that may be a verdict, a score that may be none, and counts read as trials."""
    options = inputs.request.options
    is_named = options.label is not None or pattern.label_field(inputs.request.patterns)
    first_scores = next(iter(_outputs_of(rows, inputs.scores[0], decisions=False)), None)
    truth = next((x for x in (*inputs.keys, *inputs.scores) if x.schema.label), None)
    if truth and not is_named and not names_the_truth(truth.schema.label or ""):
        check_label(rows, truth, first_scores, inputs, notes)
    for table in inputs.scores:
        if scores := _outputs_of(rows, table, decisions=False):
            others = two_valued(rows, table, inputs) + _outputs_of(rows, table, decisions=True)
            others += [x for x in _graded_verdicts(rows, table) if x not in others]
            check_scores(rows, table, scores, others, notes)
        if options.weight is None and all(table.schema.kinds.get(x) == "integer" for x in rows.ids):
            check_counts(rows, table, inputs)


def _outputs_of(rows: Rows, table: Input, *, decisions: bool) -> list[str]:
    """Stacked files share their columns of outputs, and joined ones each have their own."""
    names = [x for x in rows.outputs if any(o.source is table.source for o in rows.origins[x])]
    kinds = zip(names, table.schema.outputs.values(), strict=False)
    return [name for name, is_decision in kinds if is_decision == decisions]


def _graded_verdicts(rows: Rows, table: Input) -> list[str]:
    """A detector may also answer "unsure"."""
    names = [x for x in rows.having(None) if x in table.schema.loaded and names_a_verdict(x)]
    return [name for name in names if rows.values(name, _MAX_ANSWERS) is not None]
