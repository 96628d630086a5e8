"""The option that says what false-alarm rate the scores claim for themselves."""

from lowfar.options.declaration import Options, option, several
from lowfar.options.results import MetricOptions


class ValidityOptions(Options):
    heading = MetricOptions.heading

    claims: str | None = option(
        "The scores are p-values, or standard normal z-scores, whose claimed false-alarm rates "
        "are to be tested. A column named p_value implies p.",
        choices=("p", "z", "none"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.claims in ("p", "z"):
            self.refuse("calibration", beside="claims")
        if self.claims == "p":
            if "positive" in several(self.given().get("higher_means")):
                self.refuse("higher_means", beside="claims")
            object.__setattr__(self, "higher_means", "negative")
