"""The options that ``evaluate`` and ``compare`` take, in the order of their help."""

from lowfar.options.gallery import GalleryOptions
from lowfar.options.inputs import InputOptions
from lowfar.options.paper import PaperOptions
from lowfar.options.protocols import ProtocolOptions
from lowfar.options.results import (
    CalibrationOptions,
    CapOptions,
    MetricOptions,
    PrintingOptions,
    UncertaintyOptions,
    VerdictOptions,
)
from lowfar.options.validity import ValidityOptions


class EvaluateOptions(
    MetricOptions,
    ValidityOptions,
    CalibrationOptions,
    UncertaintyOptions,
    CapOptions,
    VerdictOptions,
    PrintingOptions,
    PaperOptions,
    ProtocolOptions,
    InputOptions,
    GalleryOptions,
):
    pass


class CompareOptions(EvaluateOptions):
    absent = ("prevalence", "volume", "max_reviews", "threshold_by", "outcomes")
