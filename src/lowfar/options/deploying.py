"""The options of the calls that make a threshold or a calibration, and put it to work."""

from lowfar.core.files import FilePath
from lowfar.options.declaration import Columns, LanguageOptions, Options, Rate, option
from lowfar.options.gallery import GalleryOptions
from lowfar.options.inputs import InputOptions
from lowfar.options.results import CalibrationOptions, CapOptions, MetricOptions, UncertaintyOptions
from lowfar.options.validity import ValidityOptions
from lowfar.wording.language import later

#: The input options that mean nothing for one pass over scores without labels.
_ABOUT_LABELS = (
    *("label", "prediction", "positive", "negative", "positives", "negatives"),
    *("weight", "count", "block", "split", "validation", "over", "stream", "scheduler"),
)


class ThresholdOptions(
    CapOptions,
    ValidityOptions,
    CalibrationOptions,
    UncertaintyOptions,
    LanguageOptions,
    InputOptions,
    GalleryOptions,
):
    heading = CapOptions.heading
    absent = ("prediction",)

    by: Columns = option("Choose a threshold for each group.", "COL", many=True)
    value: float | str | None = option(
        "Save this threshold of your own instead, with no promise.", "VALUE"
    )
    preset: str | None = option("Read wekws's score.txt and data.list.", choices=("wekws",))

    def __post_init__(self) -> None:
        super().__post_init__()
        self.refuse("rule", "by", "max_reviews", "confidence", "seed", beside="value")
        if str(self.rule).strip().casefold() not in ("certified", "estimated"):
            self.refuse("confidence", beside="rule")
        self.refuse_alone("volume", "prevalence", needs=["max_reviews"])


class CalibrateOptions(LanguageOptions, InputOptions):
    heading = MetricOptions.heading
    absent = ("prediction", "hop", "refractory", "block", "scheduler")

    prior: Rate = option("The weight of the positives. The default is 0.5.", "RATE", default=0.5)


class ApplyOptions(CalibrationOptions, LanguageOptions, InputOptions):
    heading = later("What to list and report")
    absent = (*_ABOUT_LABELS, "identity")

    top: int | None = option("List only this many of the most suspicious trials.", "N")
    sample: int | None = option(
        "List only this many flagged trials, drawn at random.", "N", least=1
    )
    audit: int | None = option("Add this many unflagged trials, drawn at random.", "N")
    seed: int = option("The seed of any random draw. The default is 0.", "N", default=0)
    all: bool = option("List every trial, in the file's order.", default=False)
    by: Columns = option("Count the alarms and look for drift in each group.", "COL", many=True)
    prevalence: Rate | None = option(
        "The most positives to expect. More than that is taken for drift.", "RATE"
    )
    require: str | None = option("Exit with 1 on drift.", choices=("no-drift",))

    def __post_init__(self) -> None:
        super().__post_init__()
        self.refuse("top", "sample", "audit", beside="all")
        self.refuse("top", beside="sample")
        self.refuse_alone("seed", needs=["sample", "audit"])


class _FilledListOptions(Options):
    heading = later("Reading the lists")

    positive: object = option("The reviewers' word for a real positive.", "WORD")
    negative: object = option(
        "Their word for a negative. With both named, any other word is no verdict.", "WORD"
    )
    sheet: str | None = option("The sheet of a workbook to read.", "NAME")
    encoding: str | None = option("The text encoding, if it is misjudged.", "NAME")


class ReviewOptions(UncertaintyOptions, _FilledListOptions, LanguageOptions):
    heading = MetricOptions.heading

    max_fpr: Rate | None = option(
        "The cap to judge. The default is the saved threshold's.",
        "RATE",
        flags=("--max-fpr", "--max-far"),
    )
    prevalence: Rate = option(
        "The most positives to assume where there is no audit. The default is 10%.",
        "RATE",
        default=0.1,
    )
    by: Columns = option("Count the false alarms by a column of the lists.", "COL", many=True)
    update: FilePath | None = option(
        "Save the threshold, tightened where it broke its cap.", "PATH"
    )
