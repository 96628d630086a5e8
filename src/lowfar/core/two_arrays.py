"""Public functions take labels and scores, in scikit-learn's order, as well as ``Scores``."""

import math
import warnings
from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any, Concatenate, ParamSpec, Protocol, SupportsFloat, TypeVar, overload

from numpy.typing import ArrayLike

from lowfar.core.errors import InputError, UndefinedError
from lowfar.core.scores import Scores

Found = TypeVar("Found", covariant=True)
Options = ParamSpec("Options")
_ARRAYS = ("y_true", "y_score")
_KEYWORDS = ("positive", "negative", "weights", "clusters", "higher_means")
_DOCUMENTED = "scores : Scores, or y_true, y_score and the keywords of Scores.from_labels"


class LoopScores(Scores):
    """Scores from a training loop, which a class that is absent by chance must not stop."""


class OfScores(Protocol[Options, Found]):
    @overload
    def __call__(self, scores: Scores, *more: Options.args, **options: Options.kwargs) -> Found: ...
    @overload
    def __call__(
        self, y_true: ArrayLike, y_score: ArrayLike, *more: Any, **options: Any
    ) -> Found: ...


def takes_scores(
    function: Callable[Concatenate[Any, Options], Found], undefined: object = None
) -> OfScores[Options, Found]:
    """``undefined``, if given, is the answer for a batch that lacks a class."""
    accepted = function.__annotations__["scores"]

    @wraps(function)
    def called(*arguments: Any, **options: Any) -> Any:
        given = [options.pop("scores")] if "scores" in options else list(arguments)
        if given and isinstance(given[0], accepted):
            scores, *more = given
        else:
            given += [options.pop(name) for name in _ARRAYS[len(given) :] if name in options]
            scores, more = _from_arrays(function.__name__, given[:2], options), given[2:]
        try:
            found: Any = function(scores, *more, **options)
            return float(found) if undefined is math.nan else found
        except UndefinedError as error:
            if undefined is None or not isinstance(scores, LoopScores):
                raise
            warnings.warn(str(error), stacklevel=2)
            return undefined

    called.__doc__ = (function.__doc__ or "").replace("scores : Scores\n", f"{_DOCUMENTED}\n")
    return called


def metric_function(
    function: Callable[Concatenate[Any, Options], SupportsFloat],
) -> OfScores[Options, float]:
    """A metric's definition as a public function, which gives only its value."""
    public: Any = takes_scores(function, undefined=math.nan)
    public.__signature__ = signature(function).replace(return_annotation=float)
    return public  # type: ignore[no-any-return]


def _from_arrays(function: str, arrays: list[Any], options: dict[str, Any]) -> LoopScores:
    """Takes its keywords out of ``options``."""
    if len(arrays) < 2 or isinstance(arrays[1], str):
        raise InputError(
            "needs_scores",
            "{function} takes the labels and then the scores, as two arrays, or one lowfar.Scores.",
            function=function,
        )
    keywords = {name: options.pop(name) for name in _KEYWORDS if name in options}
    return LoopScores.from_labels(*arrays, **keywords)
