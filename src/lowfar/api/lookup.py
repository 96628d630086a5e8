"""One result of an evaluation, by name."""

from lowfar.core.errors import InputError
from lowfar.inference.estimate import Estimate
from lowfar.metrics.names import parse_metric
from lowfar.output.view import View


class NoResultError(InputError, KeyError):
    pass


def pooled_estimate(view: View, key: str | tuple[str, str]) -> Estimate:
    *named, name = key if isinstance(key, tuple) else (key,)
    rows = [whole.pooled for whole in view.wholes if named in ([], [whole.name])]
    if len(rows) != 1:
        raise NoResultError(
            "which_system",
            "Name one of {names!r} first, as in evaluation[{first!r}, {metric!r}].",
            names=[whole.name for whole in view.wholes],
            first=view.wholes[0].name,
            metric=name,
        )
    (row,) = rows
    # As typed first, since a preset may give a name its own meaning.
    found = [x for x in row.results if x.metric.name.casefold() == str(name).casefold()]
    try:
        found = found or [row.result(parse_metric(name))]
    except (InputError, StopIteration):
        raise NoResultError(
            "not_measured",
            "{metric!r} was not measured. Choose one of {measured}, or add it to {--metric}.",
            metric=name,
            measured=[result.metric.name for result in row.results],
        ) from None
    return found[0].estimate
