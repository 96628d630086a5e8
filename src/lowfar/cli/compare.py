"""``lowfar compare``."""

from typing import Any

from lowfar.cli import options
from lowfar.cli.printing import check_outputs, checked, deliver
from lowfar.options.calls import CompareOptions


@options.command
@options.files_argument
@options.declared(CompareOptions)
@options.outputs_option
@options.json_option
def compare(
    files: tuple[str, ...], outputs: tuple[str, ...] | None, as_json: bool, **asked: Any
) -> None:
    """Test whether systems differ, on the same trials.

    lowfar compare old.txt new.txt --key trials.txt
    lowfar compare scores.csv --score ws --score spa -m tpr@1%
    """
    from lowfar.api import calls

    check_outputs(outputs or (), files, checked(CompareOptions, asked))
    deliver(calls.compare(*files, **asked), outputs or (), as_json=as_json)
