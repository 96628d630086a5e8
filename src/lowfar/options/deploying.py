"""The options of the calls that make a threshold or a calibration, and put it to work."""

from dataclasses import dataclass

from lowfar.options.declaration import Columns, LanguageOptions, Rate, option
from lowfar.options.inputs import InputOptions
from lowfar.options.results import CalibrationOptions, CapOptions, MetricOptions, UncertaintyOptions


@dataclass(frozen=True, kw_only=True)
class ThresholdOptions(
    CapOptions, CalibrationOptions, UncertaintyOptions, LanguageOptions, InputOptions
):
    by: Columns = option("Choose a threshold for each group.", "COL", many=True)


@dataclass(frozen=True, kw_only=True)
class CalibrateOptions(LanguageOptions, InputOptions):
    heading = MetricOptions.heading

    prior: Rate = option("The weight of the positives. The default is 0.5.", "RATE", default=0.5)
