"""``lowfar apply``."""

import lowfar
from lowfar.cli.flags import JSON, command, output_option
from lowfar.cli.invocation import Invocation
from lowfar.options.deploying import ApplyOptions
from lowfar.output.blocks import Paragraph
from lowfar.wording.language import _

_OUTPUT = output_option("Write the list to review (.csv, .xlsx, .parquet).", many=True)


@command(ApplyOptions, "SAVED FILE...", output=_OUTPUT, as_json=JSON)
def apply(typed: Invocation) -> None:
    """Flag new scores with a saved threshold, and notice drift.

    lowfar apply threshold.json today.csv -o review.csv
    lowfar apply threshold.json today.csv --sample 200 --audit 500 -o review.xlsx
    lowfar apply calibration.json today.csv -o ratios.parquet
    """
    from lowfar.output.text.applied import how_to_fill_in, list_table
    from lowfar.output.writers.list_formats import list_writer

    typed.check_outputs(list_writer)
    given, outputs = typed.options, typed.outputs
    prints_list = bool(given.top or given.sample or given.audit) and not (outputs or typed.as_json)
    # A list that nobody sees is not gathered.
    no_list = dict.fromkeys(["all", "sample", "audit", "seed"]) | {"top": 0}
    applied = typed.run(lowfar.apply, **({} if outputs or prints_list else no_list))
    with applied.worded():
        blocks = list(applied.blocks())
        if prints_list and (given.audit or applied.flagged != 0):
            blocks.append(list_table(applied.to_polars()))
        elif not (outputs or prints_list):
            blocks.append(Paragraph(_("To get the list, add -o list.csv (or .xlsx, .parquet).")))
        elif outputs and applied.saved.deployed and not given.all:
            blocks.append(how_to_fill_in(outputs, applied.saved.deployed.common))
        typed.print(applied, blocks)
