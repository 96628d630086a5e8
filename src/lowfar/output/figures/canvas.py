"""Axes with lowfar's colours, scales and legend. Every style is set on the artist itself."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from lowfar.core.rates import percent
from lowfar.output.blocks import shortened, visible

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Axis: TypeAlias = Literal["x", "y"]

INK, MUTED, FAINT, SHADE = "#1c2733", "#5b6773", "#e2e6ea", "#eceef0"
#: Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE = "#0072b2", "#d55e00"
_COLOURS = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#7f7f7f")
# Dashes and markers carry the same distinction in greyscale.
_DASHES = ((), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (2.2, 1.2), (8, 2), (3, 1, 1, 1, 1, 1), (1, 3))
MARKERS = "osD^vPX*"
LONGEST_NAME = 28
_PROBIT_TICKS = (0.05, 0.2, 0.5, 0.8, 0.95)
_MOST_DECADES = {"x": 6, "y": 10}


def colour(at: int) -> str:
    return _COLOURS[at % len(_COLOURS)]


def line_style(at: int) -> dict[str, Any]:
    dashes = _DASHES[(at + at // len(_DASHES)) % len(_DASHES)]
    return {"color": colour(at), "linestyle": (0, dashes) if dashes else "-", "linewidth": 1.4}


def name_label(name: str, most: int = LONGEST_NAME) -> str:
    return shortened(visible(name), most)


def decade_below(rate: float) -> float:
    return float(f"1e{math.ceil(math.log10(rate)) - 1}")


@dataclass
class Canvas:
    ax: "Axes"
    #: The legend's entries, as they were asked for.
    keys: dict[str, Any] = field(default_factory=dict)
    #: Lines above the legend's entries, such as what a mark means.
    remarks: list[str] = field(default_factory=list)
    #: The height of the axes over their usual height.
    stretch: float = 1.0
    #: A heading for the report, where the data allows a better one than the kind's.
    title: str = ""

    def key(self, label: str, handle: Any) -> None:
        # Names that were shortened to the same text still get an entry each.
        while label in self.keys:
            label += " "
        self.keys[label] = handle

    def ticks(self, axis: Axis, values: Sequence[float], labels: Sequence[str]) -> None:
        self._axis(axis).set_ticks(values, labels)
        self._axis(axis).set_ticks([], minor=True)

    def _axis(self, axis: Axis) -> Any:
        return self.ax.xaxis if axis == "x" else self.ax.yaxis

    def _rates(self, axis: Axis, label: str, ticks: list[float], low: float, high: float) -> None:
        self.ticks(axis, ticks, list(map(percent, ticks)))
        self.ax.set(**{f"{axis}lim": (low, high), f"{axis}label": label})
        self._axis(axis).grid(visible=True, color=FAINT, linewidth=0.5)
        self.ax.set_axisbelow(True)

    def linear_rates(self, axis: Axis, label: str, most: float = 1) -> None:
        """From 0 to a round rate at or above ``most``."""
        steps = (float(f"{digit}e{power}") for power in range(-9, 0) for digit in (1, 2, 5))
        step = next(step for step in steps if 5 * step >= min(most or 1, 1))
        ticks = [round(step * at, 12) for at in range(math.ceil(min(most or 1, 1) / step) + 1)]
        self._rates(axis, label, ticks, -0.015 * ticks[-1], 1.015 * ticks[-1])

    def log_rates(self, axis: Axis, label: str, least: float) -> None:
        """From the power of ten ``least`` to 100%."""
        self.ax.set(**{f"{axis}scale": "log"})
        self._rates(axis, label, _decades(least, 1, axis), least, 1)

    def probit_rates(self, axis: Axis, label: str, least: float, most: float) -> None:
        from scipy.special import ndtr, ndtri

        functions = (lambda rate: ndtri(np.clip(rate, 1e-15, 1 - 1e-15)), ndtr)
        (self.ax.set_xscale if axis == "x" else self.ax.set_yscale)("function", functions=functions)
        # Labels lie closer on this scale the smaller they are, and are also longer.
        room = (ndtri(most) - ndtri(least)) / (44 if axis == "x" else 55)
        ticks: list[float] = []
        for rate in sorted({least, *_PROBIT_TICKS, *_decades(least, 0.01, "y")}):
            last = ticks[-1] if ticks else least
            needed = room * (len(percent(last)) + 2 if axis == "x" else 4)
            if least <= rate <= most and (not ticks or ndtri(rate) - ndtri(last) > needed):
                ticks.append(rate)
        self._rates(axis, label, ticks, least, most)

    def zero_at_left_edge(self) -> None:
        """Say that the first tick also stands for all below it, as no such scale reaches 0."""
        ticks = self.ax.get_xticks().tolist()
        labels = ["≤" * bool(tick <= self.ax.get_xlim()[0]) + percent(tick) for tick in ticks]
        self.ticks("x", ticks, labels)

    def rows(self, names: Sequence[str]) -> None:
        """A named row for each bar or interval, from the top down."""
        self.ticks("y", range(len(names)), names)
        self.ax.set_ylim(len(names) - 0.4, -0.6)
        self.ax.tick_params(axis="y", length=0)
        self.stretch = max(len(names) / 12, 0.45)

    def reference(self, x: Any, y: Any) -> Any:
        """A line to compare with, such as chance."""
        return self.ax.plot(x, y, color=MUTED, linewidth=0.7, linestyle=(0, (1, 2)))[0]

    def rule(self, axis: Axis, at: float, label: str) -> None:
        """A line across the figure, at one value of the axis."""
        draw = self.ax.axvline if axis == "x" else self.ax.axhline
        self.key(label, draw(at, color=INK, linewidth=0.8, linestyle=(0, (4, 2))))

    def band(self, x: Any, low: Any, high: Any, at: int, among: int) -> Any:
        """Its edges keep it distinct where several overlap."""
        fill, edge = (colour(at), 0.2 / among**0.5), (colour(at), 0.55)
        return self.ax.fill_between(x, low, high, facecolor=fill, edgecolor=edge, linewidth=0.4)

    def mark(self, x: Any, y: Any, marker: str, edge: str, *, hollow: bool = False) -> Any:
        """Points that may lie on the frame, and so are not clipped by it."""
        fill = "white" if hollow else edge
        style: dict[str, Any] = {
            "markersize": 5,
            "markerfacecolor": fill,
            "clip_on": False,
            "zorder": 4,
        }
        return self.ax.plot(
            x, y, linestyle="", marker=marker, color=edge, in_layout=False, **style
        )[0]


def _decades(least: float, most: float, axis: Axis) -> list[float]:
    powers = range(round(math.log10(most)), round(math.log10(least)) - 1, -1)
    # From the bottom up, so that the lowest is always among them.
    return [float(f"1e{power}") for power in powers[:: len(powers) // -_MOST_DECADES[axis] or -1]]
