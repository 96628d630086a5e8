"""The options of the calls that make a threshold or a calibration, and put it to work."""

from collections.abc import Mapping

from lowfar.core.errors import InputError
from lowfar.options.declaration import Columns, LanguageOptions, Option, Rate, option
from lowfar.options.inputs import InputOptions
from lowfar.options.pairs import PairOptions
from lowfar.options.results import CalibrationOptions, CapOptions, MetricOptions, UncertaintyOptions
from lowfar.wording.language import later

#: The input options that mean nothing for one pass over scores without labels.
_ABOUT_LABELS = (
    *("label", "prediction", "positive", "negative", "positives", "negatives"),
    *("weight", "split", "validation", "over", "stream", "scheduler"),
)


class ThresholdOptions(
    CapOptions, CalibrationOptions, UncertaintyOptions, LanguageOptions, InputOptions
):
    by: Columns = option("Choose a threshold for each group.", "COL", many=True)


class CalibrateOptions(LanguageOptions, InputOptions):
    heading = MetricOptions.heading

    prior: Rate = option("The weight of the positives. The default is 0.5.", "RATE", default=0.5)


class ApplyOptions(CalibrationOptions, LanguageOptions, InputOptions):
    heading = later("What to list and report")

    top: int | None = option("List only this many of the most suspicious trials.", "N")
    all: bool = option("List every trial, in the file's order.", default=False)
    by: Columns = option("Count the alarms and look for drift in each group.", "COL", many=True)
    prevalence: Rate | None = option(
        "The most positives to expect. More than that is taken for drift.", "RATE"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.all and self.top is not None:
            raise InputError("all_and_top", "Give {--all} or {--top}, not both.")

    @classmethod
    def declared(cls) -> Mapping[str, Option]:
        unused = {*_ABOUT_LABELS, *PairOptions.declared()}
        return {name: one for name, one in super().declared().items() if name not in unused}
