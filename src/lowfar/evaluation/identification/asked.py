"""Whether a job judges searches of a gallery, and what it cannot ask for then."""

from collections.abc import Sequence
from dataclasses import replace

from lowfar.core.errors import InputError
from lowfar.decisions.deployed import DeployedThreshold
from lowfar.metrics.definition import Metric
from lowfar.options.embeddings import vector_inputs
from lowfar.options.evaluating import EvaluateOptions
from lowfar.wording.language import Flag

_OF_PAIRS = ("max_fpr", "max_fnr", "calibration", "preset", "equalise", "paired", "attributes")


def with_probes(options: EvaluateOptions) -> EvaluateOptions:
    """To the readers of vectors, the probes are the embeddings."""
    given = options.given().keys()
    if not given & {"gallery", "probes", "gallery_identity"}:
        return options
    if not given >= {"gallery", "probes", "identity"} or "embeddings" in given:
        raise InputError(
            "search_incomplete",
            "A search takes {--gallery}, {--probes} and their {--identity}, and no {--embeddings}.",
        )
    return replace(options, embeddings=options.probes, gallery=vector_inputs(options.gallery))


def check_searchable(
    options: EvaluateOptions, metrics: Sequence[Metric], saved: DeployedThreshold | None
) -> None:
    given = options.given()
    of_pairs = [options.flag(name) for name in _OF_PAIRS if name in given]
    if saved and saved.common.cap and not saved.common.gallery and "max_fpir" not in given:
        of_pairs.append(Flag("--threshold"))
    names = [x.name for x in metrics if not (x.identifies or x.definition.of_decisions)]
    if of_pairs or names:
        raise InputError(
            "not_for_searches",
            "Each probe's search of the gallery is one trial here, and {asked} {count:is|are} for "
            "single pairs. Use {--max-fpir} and metrics such as tpir@1% or rank@1, and evaluate "
            "the pairs in another run.",
            asked=[*of_pairs, *names],
            count=len(of_pairs) + len(names),
        )
