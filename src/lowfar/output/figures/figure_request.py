"""What is asked of one figure, checked before any score is read."""

import math
from dataclasses import dataclass
from typing import Self

from lowfar.core.errors import InputError
from lowfar.core.rates import scaled_number
from lowfar.options.declaration import several
from lowfar.options.figures import Ends, FigureOptions
from lowfar.output.figures.canvas import Limits
from lowfar.output.figures.registry import Kind, kind_named
from lowfar.output.figures.ticks import Axis
from lowfar.wording.language import Flag

_COLUMN, _NARROWEST, _WIDEST = 3.5, 2.5, 20


@dataclass(frozen=True, kw_only=True)
class Request:
    kind: Kind
    #: In inches.
    width: float
    limits: Limits
    bands: str

    @classmethod
    def checked(cls, options: FigureOptions) -> Self:
        width = _COLUMN if options.width is None else scaled_number(options.width, {})
        if not _NARROWEST <= width <= _WIDEST:
            raise InputError(
                "bad_width",
                "{--width} must be {least} to {most} inches, not {width!r}.",
                least=_NARROWEST,
                most=_WIDEST,
                width=options.width,
            )
        ends: dict[Axis, Ends | None] = {"x": options.xlim, "y": options.ylim}
        return cls(
            kind=kind_named(options.kind),
            width=width,
            limits={axis: _limits(axis, one) for axis, one in ends.items() if one is not None},
            bands=options.bands,
        )


def _limits(axis: Axis, ends: Ends) -> tuple[float, float]:
    written = ends.replace("，", ",").split(",") if isinstance(ends, str) else several(ends)
    values = list(map(scaled_number, written))
    if len(values) != 2 or not -math.inf < values[0] < values[1] < math.inf:
        raise InputError(
            "bad_limits",
            "{option} takes the low end and then the high end, as in {example}, not {ends!r}.",
            option=Flag(f"--{axis}lim"),
            example=Flag(f"--{axis}lim", "0.1%,20%"),
            ends=ends,
        )
    return values[0], values[1]
