"""Axes with lowfar's colours, scales and legend. Every style is set on the artist itself."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from rich.cells import cell_len

from lowfar.core.errors import InputError, must_be
from lowfar.core.rates import percent
from lowfar.output.blocks import visible
from lowfar.output.figures.ticks import Axis, linear_ticks, rate_ticks
from lowfar.output.shortening import told_apart
from lowfar.wording.language import Flag

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Limits: TypeAlias = Mapping[Axis, tuple[float, float]]

INK, MUTED, FAINT, SHADE = "#1c2733", "#5b6773", "#e2e6ea", "#eceef0"
#: Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE = "#0072b2", "#d55e00"
_COLOURS = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#7f7f7f")
# Dashes and markers carry the same distinction in greyscale.
_DASHES = ((), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (2.2, 1.2), (8, 2), (3, 1, 1, 1, 1, 1), (1, 3))
MARKERS = "osD^vPX*"
#: In characters: a name in the legend, and one beside the axes.
LONGEST_NAME, LONGEST_ROW = 40, 26
#: Characters that fit side by side across a figure.
_ROOM_ACROSS = 42


def colour(at: int) -> str:
    return _COLOURS[at % len(_COLOURS)]


def line_style(at: int) -> dict[str, Any]:
    dashes = _DASHES[(at + at // len(_DASHES)) % len(_DASHES)]
    return {"color": colour(at), "linestyle": (0, dashes) if dashes else "-", "linewidth": 1.4}


@dataclass
class Canvas:
    ax: "Axes"
    #: The ends of the axes that the user set.
    limits: Limits = field(default_factory=dict)
    #: The legend's entries: a label and what it stands for.
    keys: list[tuple[str, Any]] = field(default_factory=list)
    #: Lines above the legend's entries, such as what a mark means.
    remarks: list[str] = field(default_factory=list)
    #: The label of each name that had to be shortened.
    abbreviations: dict[str, str] = field(default_factory=dict)
    #: The height of the axes over their usual height.
    stretch: float = 1.0
    #: Its heading in a report.
    title: str = ""

    def key(self, label: str, handle: Any) -> None:
        self.keys.append((label, handle))

    def labels(self, names: Iterable[str], width: int = LONGEST_NAME) -> list[str]:
        """Users' names, as short as ``width`` needs. The figure's key gives them in full."""
        full = list(map(visible, names))
        labels = told_apart(full, width)
        self.abbreviations |= {x: y for x, y in zip(full, labels, strict=True) if x != y}
        return labels

    def curve(self, at: int, label: str, x: Any, y: Any, **style: Any) -> None:
        """In the colour and the dashes of its position."""
        (line,) = self.ax.plot(x, y, **line_style(at), **style)
        self.keys += [(label, line)] if label else []

    def label(self, name: str, width: int = LONGEST_NAME) -> str:
        return self.labels([name], width)[0]

    def ticks(self, axis: Axis, values: Sequence[float], labels: Sequence[str]) -> None:
        getattr(self.ax, f"set_{axis}ticks")(values, labels)
        getattr(self.ax, f"set_{axis}ticks")([], minor=True)

    def grid(self, axis: Axis | Literal["both"] = "both") -> None:
        self.ax.grid(visible=True, axis=axis, color=FAINT, linewidth=0.5)
        self.ax.set_axisbelow(True)

    def numbers(self, axis: Axis, label: str, ends: Sequence[float] | None = None) -> None:
        """An axis of plain numbers, which fits itself to the data unless it has ``ends``."""
        self.ax.set(**{f"{axis}label": label})
        if ends := self.limits.get(axis, ends):
            self.ax.set(**{f"{axis}lim": ends})
        self.ax.locator_params(axis=axis, nbins=6)

    def powers_of_ten(self, axis: Axis, label: str, ends: Sequence[float]) -> None:
        """A logarithmic axis of plain numbers. It cannot begin at 0, whatever the user asks."""
        low, high = self.limits.get(axis, ends)
        low, high = (low if low > 0 else ends[0]), (high if high > 0 else ends[1])
        self.ax.set(**{f"{axis}scale": "log", f"{axis}label": label})
        first, last = math.ceil(math.log10(low)), math.floor(math.log10(high))
        powers = range(last, first - 1, -((last - first) // 8 + 1))
        self.ticks(axis, [10.0**x for x in powers], [f"1e{x}" if x else "1" for x in powers])
        self.ax.set(**{f"{axis}lim": (low, high)})

    def _rate_limits(self, axis: Axis, low: float, high: float) -> tuple[float, float]:
        """The user's, or else these. A scale that never reaches 0 begins at ``low`` instead."""
        given_low, given_high = self.limits.get(axis, (low, high))
        if given_low < 0 or given_high > 1:
            flag, ends = Flag(f"--{axis}lim"), self.limits[axis]
            raise must_be("limits_not_rates", flag, "rates from 0 to 100%, as in 0.1%,20%", ends)
        return given_low or min(low, given_high / 10), given_high

    def _rates(self, axis: Axis, label: str, ticks: list[float], low: float, high: float) -> None:
        self.ticks(axis, ticks, list(map(percent, ticks)))
        self.ax.set(**{f"{axis}lim": (low, high), f"{axis}label": label})
        self.grid(axis)

    def linear_rates(self, axis: Axis, label: str, highest: float = 1) -> None:
        """From 0 to a round rate at or above ``highest``."""
        low, high = self._rate_limits(axis, 0, linear_ticks(0, min(highest or 1, 1))[-1])
        ticks = [tick for tick in linear_ticks(low, high) if low <= tick <= high]
        margin = 0 if axis in self.limits else 0.015 * high
        self._rates(axis, label, ticks, low - margin, high + margin)

    def log_rates(self, axis: Axis, label: str, lowest: float) -> None:
        """From the power of ten ``lowest`` to 100%."""
        low, high = self._rate_limits(axis, lowest, 1)
        self.ax.set(**{f"{axis}scale": "log"})
        self._rates(axis, label, rate_ticks(axis, math.log, low, high), low, high)

    def probit_rates(self, axis: Axis, label: str, lowest: float, highest: float) -> None:
        from scipy.special import ndtr, ndtri

        low, high = self._rate_limits(axis, lowest, highest)
        high = high if high < 1 else max(0.999, (1 + low) / 2)  # 100% lies at infinity.
        functions = (lambda rate: ndtri(np.clip(rate, 1e-15, 1 - 1e-15)), ndtr)
        (self.ax.set_xscale if axis == "x" else self.ax.set_yscale)("function", functions=functions)
        self._rates(axis, label, rate_ticks(axis, ndtri, low, high), low, high)

    def zero_at_left_edge(self, lowest: float) -> None:
        """Say that a tick at ``lowest`` stands for all below it, as no such scale reaches 0."""
        ticks = self.ax.get_xticks().tolist()
        labels = [f"≤{percent(tick)}" if tick <= lowest else percent(tick) for tick in ticks]
        self.ticks("x", ticks, labels)

    def _names(self, axis: Axis, names: Sequence[str]) -> None:
        if axis in self.limits:
            template = "The {axis} axis of this figure shows names, so it takes no limits."
            raise InputError("limits_on_names", template, axis=axis)
        self.ticks(axis, range(len(names)), names)
        self.ax.tick_params(axis=axis, length=0)

    def rows(self, names: Sequence[str]) -> None:
        """A named row for each bar or interval, from the top down."""
        self._names("y", names)
        self.ax.set_ylim(len(names) - 0.4, -0.6)
        self.stretch = max(len(names) / 12, 0.45)

    def columns(self, names: Sequence[str]) -> None:
        """A named column for each cell. Names that would touch are set at a slant."""
        self._names("x", names)
        beside = max((cell_len(label.get_text()) for label in self.ax.get_yticklabels()), default=0)
        if (max(map(cell_len, names)) + 1) * len(names) > _ROOM_ACROSS - beside:
            for label in self.ax.get_xticklabels():
                label.set(rotation=40, rotation_mode="anchor", ha="right", va="center")

    def reference(self, x: Any, y: Any) -> Any:
        """A line to compare with, such as chance."""
        return self.ax.plot(x, y, color=MUTED, linewidth=0.7, linestyle=(0, (1, 2)))[0]

    def rule(self, axis: Axis, at: float, label: str) -> None:
        """A line across the figure, at one value of the axis."""
        draw = self.ax.axvline if axis == "x" else self.ax.axhline
        self.key(label, draw(at, color=INK, linewidth=0.8, linestyle=(0, (4, 2))))

    def mark(self, x: Any, y: Any, marker: str, edge: str, *, hollow: bool = False) -> Any:
        """Points that may lie on the frame, and so are clipped only by the user's limits."""
        (points,) = self.ax.plot(x, y, marker, color=edge, markersize=5, zorder=4, in_layout=False)
        points.set(markerfacecolor="white" if hollow else edge, clip_on=bool(self.limits))
        return points


#: Draws a figure, and returns the caption that says how to read it.
Drawing: TypeAlias = Callable[[Canvas], str]
