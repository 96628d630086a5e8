"""The options that say what to measure, and at which threshold."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

from lowfar.core.files import FilePath
from lowfar.options.declaration import (
    Columns,
    LanguageOptions,
    Options,
    Rate,
    Rates,
    Table,
    Texts,
    option,
)
from lowfar.wording.language import later

if TYPE_CHECKING:
    from lowfar.decisions.calibration import Calibration
    from lowfar.decisions.deployed import DeployedThreshold
    from lowfar.decisions.threshold import Threshold

    AnyThreshold: TypeAlias = float | FilePath | Threshold | DeployedThreshold


class MetricOptions(Options):
    heading = later("What to measure")

    metrics: Texts = option(
        "A metric, such as tpr@0.1%, fpr@90%, eer, auc, ap, pe or min_dcf@0.01.",
        "NAME",
        many=True,
        flags=("--metric", "-m"),
    )
    by: Columns = option(
        "Give results for each group. Two columns make a matrix, and rate:0,0.1,0.2 makes bands.",
        "COL|none",
        many=True,
    )
    attributes: Table | None = option(
        "A table of the sources, such as speakers with their nationality, to audit by group.",
        "FILE",
    )
    threshold: "AnyThreshold | Sequence[AnyThreshold]" = option(
        "A threshold to judge, or a file saved by lowfar threshold. Give one for all systems, or "
        "one for each.",
        "VALUE|FILE",
        many=True,
    )


class CalibrationOptions(Options):
    heading = MetricOptions.heading

    calibration: "FilePath | Calibration | None" = option(
        "A file saved by lowfar calibrate, to apply to the scores.", "FILE"
    )


class UncertaintyOptions(Options):
    heading = MetricOptions.heading

    confidence: Rate = option(
        "How sure intervals and guarantees are. The default is 95%.", "RATE", default=0.95
    )
    seed: int = option("The seed of any random draw. The default is 0.", "N", default=0)


class CapOptions(Options):
    heading = later("Thresholds and their cost")

    max_fpr: Rates = option(
        "A cap on the false-alarm rate, such as 0.1%. The default is 1%.",
        "RATE",
        many=True,
        flags=("--max-fpr", "--max-far"),
    )
    max_fnr: Rates = option(
        "A cap on the miss rate.", "RATE", many=True, flags=("--max-fnr", "--max-frr")
    )
    rule: str | None = option(
        "How the threshold is chosen: certified, estimated, empirical, youden, eer, accuracy or "
        "min_dcf@P. The default is certified if the data allows it, and else estimated.",
        "RULE",
    )
    prevalence: Rates = option("The share of positives in real use.", "RATE", many=True)
    volume: float | str | None = option("Trials a day, for the daily cost.", "AMOUNT")
    max_reviews: float | str | None = option(
        "A cap on reviews a day. It needs {--volume} and {--prevalence}.", "AMOUNT"
    )


class VerdictOptions(Options):
    heading = CapOptions.heading

    require: Texts = option(
        'A release gate, such as "tpr@0.1%>=0.8", or in a comparison "tpr@1%>=baseline-2%". The '
        "command exits with 1 unless it surely holds.",
        "CONDITION",
        many=True,
    )
    accept_provisional: bool = option("Let a provisional verdict meet a gate.", default=False)
    threshold_by: Columns = option("Choose a threshold for each group.", "COL", many=True)
    outcomes: FilePath | None = option(
        "Write each trial as TP, FP, FN or TN to a CSV file.", "PATH"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.refuse_alone("accept_provisional", needs=["require"])
        self.refuse("rule", "threshold_by", beside="threshold")


class PrintingOptions(LanguageOptions):
    title: str | None = option("A heading of your own, for the report.", "TEXT")
    verbose: bool = option(
        "Print what the short output leaves out.", default=False, flags=("--verbose", "-v")
    )
