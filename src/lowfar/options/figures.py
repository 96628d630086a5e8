"""The options that shape one figure."""

import math
from collections.abc import Sequence
from typing import TypeAlias

from lowfar.core.errors import must_be
from lowfar.core.rates import scaled_number
from lowfar.options.declaration import Options, Texts, option, several
from lowfar.options.evaluating import EvaluateOptions
from lowfar.options.gallery import GalleryOptions
from lowfar.options.results import (
    VerdictOptions,
)
from lowfar.wording.language import Flag, later

#: Written ``"0.1%,20%"`` or ``(0.001, 0.2)``.
Ends: TypeAlias = str | Sequence[float | str]


class FigureOptions(Options):
    heading = later("The figure")

    kind: str = option(
        "Of all systems: roc, det, pr, prevalence, bayes, cmc, validity, systems, versus. Of one: "
        "decision, errors, distributions, heatmap, rate, groups, sources. The default is roc.",
        "NAME",
        default="roc",
        flags=("--kind", "-k"),
    )
    system: str | None = option("Draw only this system.", "NAME")
    name: Texts = option("A system's name, in the order of the systems.", "NAME", many=True)
    xlim: Ends | None = option("The ends of the axis across, such as 0.1%,20%.", "LOW,HIGH")
    ylim: Ends | None = option("The ends of the axis up.", "LOW,HIGH")
    bands: str = option(
        "Whose interval is drawn around its curve. The default is the best system's alone.",
        default="best",
        choices=("best", "all", "none"),
    )
    width: float | str = option("The width. The default is 3.5, one column.", "INCHES", default=3.5)

    def __post_init__(self) -> None:
        """The width and the ends of the axes become numbers."""
        super().__post_init__()
        if not 2.5 <= (width := scaled_number(self.width, {})) <= 20:
            raise must_be("bad_width", self.flag("width"), "2.5 to 20 inches", self.width)
        vars(self).update(width=width, xlim=_ends("x", self.xlim), ylim=_ends("y", self.ylim))


def _ends(axis: str, ends: Ends | None) -> tuple[float, float] | None:
    if ends is None:
        return None
    written = ends.replace("，", ",").split(",") if isinstance(ends, str) else several(ends)
    values = list(map(scaled_number, written))
    if len(values) != 2 or not -math.inf < values[0] < values[1] < math.inf:
        raise must_be("bad_limits", Flag(f"--{axis}lim"), "two rising ends, as in 0.1%,20%", ends)
    return values[0], values[1]


class PlotOptions(FigureOptions, EvaluateOptions):
    absent = (
        *("rows", "columns", "margins", "title", "verbose"),
        *VerdictOptions.declared(),
        *GalleryOptions.declared(),
    )
