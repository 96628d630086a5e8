"""The options of ``lowfar plan``."""

from lowfar.options.declaration import LanguageOptions, Rate, option
from lowfar.wording.language import later


class PlanOptions(LanguageOptions):
    heading = later("The claim and the test set")

    max_fpr: Rate | None = option(
        "The false-alarm rate to be claimed, such as 0.1% or 0.5/h.",
        "RATE",
        flags=("--max-fpr", "--max-far"),
    )
    max_fnr: Rate | None = option(
        "The miss rate to be claimed.", "RATE", flags=("--max-fnr", "--max-frr")
    )
    negatives: int | None = option("Independent negatives at hand, or their sources.", "N")
    positives: int | None = option("Independent positives at hand, or their sources.", "N")
    hours: float | str | None = option("Hours of negative recordings at hand.", "AMOUNT")
    confidence: Rate = option(
        "How sure a claim is to be. The default is 95%.", "RATE", default=0.95
    )
