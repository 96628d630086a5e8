"""A system's decisions at the threshold that meets a cap on other trials, as LFW's TAR is found."""

import numpy as np

from lowfar.core.arrays import SCORES, as_numbers
from lowfar.core.errors import InputError
from lowfar.decisions.threshold import flagged_by
from lowfar.evaluation.measuring.ranking import CellTrials, Ranking
from lowfar.reading.trials.table import System


def decisions_within(test: Ranking, cap: float, validation: CellTrials | None) -> Ranking:
    """Whatever outscores the first validation negative that the cap has no room for is flagged."""
    if validation is None:
        raise InputError(
            "needs_other_trials",
            "A held-out {@TPR} takes its threshold from other trials. Give {--validation}, "
            "{--split} or {--cross-validate}.",
        )
    _, negatives = validation.scores.both_classes()
    scores, allowed = as_numbers(test.system.values, SCORES), negatives.rows_within(cap)
    flagged = np.ones(len(scores), dtype=bool)
    if allowed < len(negatives):
        limit = validation.scores.point_from(negatives.values[-1 - allowed]).threshold
        is_rising = test.higher_means == "positive"
        flagged = ~flagged_by(limit, scores, "negative" if is_rising else "positive")
    system = System(test.system.name, flagged, is_decision=True, scored=test.system.scored)
    return Ranking(test.trials, system, paired=test.is_paired)
