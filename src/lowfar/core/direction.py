"""Between the user's scores and ranked scores, in which higher always means more positive."""

import math
import re
from contextlib import suppress
from typing import Any, Literal, TypeAlias

import numpy as np

from lowfar.core.errors import must_be
from lowfar.core.sorted_values import SortedValues
from lowfar.wording.language import Flag, Phrase

Direction: TypeAlias = Literal["positive", "negative"]
#: A threshold in the user's units. ``None`` flags nothing, not even an infinite score.
Cutoff: TypeAlias = float | int | None


def orient(scores: Any, higher_means: Direction) -> Any:
    """Reverse the order of an array or NumPy scalar if need be. Exact, and its own inverse."""
    if higher_means == "positive":
        return scores
    if higher_means != "negative":
        flag = Flag("--higher-means")
        raise must_be("unknown_direction", flag, "positive or negative", higher_means)
    # Negating the lowest integer overflows; inverting its bits does not.
    return -scores if scores.dtype.kind == "f" else ~scores


def names_p_values(column: str | None) -> bool:
    """Whether a column's name says that it holds p-values, and not their logarithms."""
    name = (column or "").casefold()
    is_transformed = re.search(r"log|minus|对数|(?<![a-z])(ln|lg|neg)(?![a-z])", name)
    return (
        bool(re.search(r"(?<![a-z])p[\W_]?(val(ue)?s?(?![a-z])|值)", name)) and not is_transformed
    )


def least_suspicious(higher_means: Direction) -> float:
    """The score that no finite threshold flags. ``--missing reject`` gives it to a trial."""
    return -math.inf if higher_means == "positive" else math.inf


def parse_cutoff(threshold: Any) -> Cutoff:
    """A number, or its text; ``None`` or ``"none"`` flags nothing. Integers stay exact."""
    if threshold is None:
        return None
    value = threshold.item() if hasattr(threshold, "item") else threshold
    with suppress(TypeError, ValueError, OverflowError):
        if isinstance(value, str):
            text = value.strip().casefold()
            if text == "none":
                return None
            value = int(text) if text.lstrip("+-").isdecimal() else float(text)
        if not math.isnan(value):
            return value if isinstance(value, int | np.longdouble) else float(value)  # type: ignore[return-value]
    raise must_be("bad_threshold", Phrase("A threshold"), "a number, inf or none", threshold)


def lowest_flagged(threshold: Cutoff, like: SortedValues, higher_means: Direction) -> Any:
    """The lowest ranked score of ``like``'s type that ``threshold`` flags, or ``None``.

    The comparison is exact: the threshold is never rounded to the scores' type.
    """
    if threshold is None:
        return None
    scalar = like.dtype.type
    upward = higher_means == "positive"
    if like.dtype.kind == "f":
        with np.errstate(over="ignore"):
            nearest = scalar(threshold)
            if nearest.item() < threshold if upward else nearest.item() > threshold:
                nearest = np.nextafter(nearest, scalar(math.inf if upward else -math.inf))
        return orient(nearest, higher_means)
    limits = np.iinfo(like.dtype)
    if threshold > limits.max if upward else threshold < limits.min:
        return None
    clipped = min(max(threshold, limits.min), limits.max)
    return orient(scalar(math.ceil(clipped) if upward else math.floor(clipped)), higher_means)


def next_above(score: Any) -> Any:
    """The next value of a NumPy scalar's own type, or ``None`` at the top of its range."""
    if score.dtype.kind != "f":
        return None if score == np.iinfo(score.dtype).max else score + 1
    with np.errstate(over="ignore"):
        return None if score == math.inf else np.nextafter(score, score.dtype.type(math.inf))
