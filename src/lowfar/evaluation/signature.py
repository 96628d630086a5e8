"""The signature: the conventions that an evaluation's figures depend on, in one line."""

from collections.abc import Sequence

from lowfar.core.interval_method import METHOD_VERSION, SOURCE_MODEL
from lowfar.core.rates import percent
from lowfar.core.version import __version__
from lowfar.evaluation.request.settings import Settings
from lowfar.evaluation.results import SystemResults
from lowfar.evaluation.runs.run_cells import Runs
from lowfar.metrics.spoofing import STAKES
from lowfar.reading.trials.table import Trials


def signature(
    settings: Settings, trials: Trials, systems: Sequence[SystemResults], runs: Runs
) -> str:
    flags = ("score>=t" if x.higher_means == "positive" else "score<=t" for x in systems)
    eer = settings.protocol.parse_metric("eer").spelling
    methods = {found.estimate.method for x in systems for row in x.totals for found in row.results}
    # A bare min_adcf does not show which of the usual priors and costs it has.
    stakes = [x.spelling for x in systems[0].metrics if x.definition.takes is STAKES]
    fields = {
        "lowfar": __version__,
        "positive": trials.positive,
        "flag": ",".join(dict.fromkeys(flags)),
        "unit": trials.account.unit,
        "ties": "together",
        "caps": "exact",
        "eer": "interpolated" if eer == "eer" else eer,
        "dcf": "normalised",
        "adcf": ",".join(stakes) or None,
        "weights": "no" if trials.weights is None else "yes",
        "ci": percent(settings.confidence),
        "intervals": "+".join(sorted(methods - {"none"})) or "none",
        "method": METHOD_VERSION,
        "clusters": "+".join(trials.sources.columns) if trials.sources else "none",
        "sources": trials.sources and SOURCE_MODEL,
        "seed": settings.seed,
        "runs": f"{len(runs.names)}({runs.column})" if runs.column else None,
        "thresholds": "cross-validated" if settings.options.cross_validate else None,
        "covers": "paired" if settings.options.paired else None,
        "preset": settings.options.preset,
        "equalised": "+".join(trials.equalised) or None,
        "calibration": settings.calibration and settings.calibration.fingerprint,
    }
    line = "|".join(f"{name}:{value}" for name, value in fields.items() if value is not None)
    return " ".join(line.split())
