"""``lowfar compare``."""

from lowfar.cli.evaluate import OUTPUT, evaluate
from lowfar.cli.flags import JSON, command
from lowfar.cli.invocation import Invocation
from lowfar.options.evaluating import CompareOptions


@command(CompareOptions, output=OUTPUT, as_json=JSON)
def compare(typed: Invocation) -> None:
    """Test whether systems differ, on the same trials.

    lowfar compare old.txt new.txt --key trials.txt
    lowfar compare scores.csv --score ws --score spa -m tpr@1%
    lowfar compare old.csv new.csv --require "tpr@1%>=baseline-2%"
    """
    evaluate.function(typed)
